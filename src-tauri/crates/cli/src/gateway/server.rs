//! The gateway as rmcp sees it: an MCP server for agents of both protocol generations.
#![expect(deprecated, reason = "agents of the older generation still subscribe and set log levels")]

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_api::gateway::{Agent, GetInstructions, Outcome};
use patchbay_mcp::List;
use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::{
    link::{Link, Target},
    lists,
    relay::{LOG_LEVEL, typed},
};

/// The handshake goes on without instructions rather than wait for a hub that is slow to start.
const INSTRUCTIONS_WAIT: Duration = Duration::from_millis(500);

type Answer<T> = Result<T, ErrorData>;
type Asked = RequestContext<RoleServer>;

pub struct Gateway {
    target: Arc<Target>,
    /// Set by `initialize`: each session is a client of its own to the hub.
    session: OnceLock<Arc<Link>>,
    /// Shared by all requests that come without a session.
    stateless: Arc<OnceLock<Arc<Link>>>,
    log_level: Mutex<Option<Value>>,
    subscriptions: Mutex<HashMap<String, AbortOnDropHandle<()>>>,
    list_changes: OnceLock<AbortOnDropHandle<()>>,
}

impl Gateway {
    pub fn new(target: Arc<Target>, stateless: Arc<OnceLock<Arc<Link>>>) -> Self {
        let (log_level, subscriptions) = Default::default();
        Self { target, session: OnceLock::new(), stateless, log_level, subscriptions, list_changes: OnceLock::new() }
    }

    fn link(&self, context: &Asked) -> &Arc<Link> {
        let name = || context.meta.client_info().map_or_else(|| "an agent".to_owned(), |client| client.name);
        self.session
            .get()
            .unwrap_or_else(|| self.stateless.get_or_init(|| Link::open(&self.target, &name(), false, true)))
    }

    async fn info_with_instructions(&self, context: &Asked) -> ServerConfig {
        let ask = async {
            self.link(context).hub.client().await?.ask(GetInstructions { server: self.target.server.clone() }).await
        };
        let mut info = ServerHandler::get_info(self);
        info.instructions = tokio::time::timeout(INSTRUCTIONS_WAIT, ask).await.ok().and_then(|it| it.ok().flatten());
        info
    }

    async fn relay(&self, method: &str, params: impl Serialize, context: &Asked) -> Answer<Value> {
        let mut params = json!(params);
        params["_meta"] = json!(context.meta);
        if let Some(level) = self.log_level.lock().clone() {
            params["_meta"][LOG_LEVEL] = level;
        }
        let is_stateless = context.protocol_version().is_some_and(|version| !version.has_initialize());
        let agent = Agent { capabilities: json!(context.client_capabilities()), is_stateless };
        // Boxed, since rmcp moves each request's future several times.
        let relayed = Box::pin(self.link(context).relay(method, params, agent, context));
        match context.ct.run_until_cancelled(relayed).await {
            Some(Ok(Outcome::Result(result))) => Ok(result),
            Some(Ok(Outcome::Error(error))) => Err(read(error)?),
            // A model reads a result, and so learns that it must not simply call again.
            Some(Err(error)) if method == "tools/call" => {
                Ok(json!({ "content": [{ "type": "text", "text": error.message }], "isError": true }))
            }
            Some(Err(error)) => Err(ErrorData::internal_error(error.message, None)),
            None => Err(ErrorData::internal_error("Cancelled", None)),
        }
    }

    /// For a request that may be answered with `input_required` in place of its result `T`.
    async fn relay_round<T: DeserializeOwned, R>(
        &self,
        method: &str,
        params: impl Serialize,
        context: &Asked,
    ) -> Answer<R>
    where
        R: From<T> + From<InputRequiredResult>,
    {
        let result = self.relay(method, params, context).await?;
        match result["resultType"] == "input_required" {
            true => read::<InputRequiredResult>(result).map(R::from),
            false => read::<T>(result).map(R::from),
        }
    }

    /// From the first listing on; before it, the agent has nothing that could be out of date.
    fn report_list_changes(&self, context: &Asked) {
        let Some(link) = self.session.get() else { return };
        self.list_changes.get_or_init(|| {
            let peer = context.peer.clone();
            AbortOnDropHandle::new(tokio::spawn(lists::each_change(link, move |change| notify(peer.clone(), change))))
        });
    }

    async fn list(&self, list: List, context: &Asked) -> Answer<Value> {
        self.report_list_changes(context);
        self.relay(list.method(), json!({}), context).await
    }

    async fn items<T: DeserializeOwned>(&self, list: List, context: &Asked) -> Answer<Vec<T>> {
        Ok(lists::items(list, &self.list(list, context).await?))
    }

    async fn fetch_roots(&self, peer: &Peer<RoleServer>) {
        let has_roots = peer.peer_info().is_some_and(|client| client.capabilities.roots.is_some());
        if let (Some(link), true) = (self.session.get(), has_roots) {
            let roots = peer.list_roots().await.map(|listed| listed.roots).unwrap_or_default();
            let _ = link.hub.set_roots(roots.iter().map(|root| json!(root)).collect()).await;
        }
    }
}

impl ServerHandler for Gateway {
    fn get_info(&self) -> ServerConfig {
        // Servers come and go, and capabilities cannot, so all are declared.
        let changing = json!({ "listChanged": true });
        let resources = json!({ "listChanged": true, "subscribe": true });
        let capabilities =
            json!({ "tools": changing, "prompts": changing, "resources": resources, "completions": {}, "logging": {} });
        ServerConfig::new(read(capabilities).unwrap_or_default())
            .with_server_info(Implementation::new("patchbay", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(&self, request: InitializeRequestParams, context: Asked) -> Answer<InitializeResult> {
        let (has_roots, announces) = (request.capabilities.roots.is_some(), self.stateless.get().is_none());
        self.session.get_or_init(|| Link::open(&self.target, &request.client_info.name, has_roots, announces));
        context.peer.set_peer_info(request.clone());
        let mut result = self.negotiate_initialize(&request)?;
        result.instructions = self.info_with_instructions(&context).await.instructions;
        Ok(result)
    }

    async fn discover(&self, context: Asked) -> Answer<DiscoverResult> {
        let versions = ServerHandler::supported_protocol_versions(self).into_owned();
        Ok(DiscoverResult::from_server_info(versions, self.info_with_instructions(&context).await))
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, context: Asked) -> Answer<ListToolsResult> {
        if self.session.get().is_some() {
            return self.list(List::Tools, &context).await.map(lists::tools_for_a_session);
        }
        let tools = self.items(List::Tools, &context).await?;
        self.link(&context).header_tools.remember(&tools);
        Ok(ListToolsResult::with_all_items(tools))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.stateless.get()?.header_tools.get(name)
    }

    async fn list_prompts(&self, _: Option<PaginatedRequestParams>, context: Asked) -> Answer<ListPromptsResult> {
        self.items(List::Prompts, &context).await.map(ListPromptsResult::with_all_items)
    }

    async fn list_resources(&self, _: Option<PaginatedRequestParams>, context: Asked) -> Answer<ListResourcesResult> {
        self.items(List::Resources, &context).await.map(ListResourcesResult::with_all_items)
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Asked,
    ) -> Answer<ListResourceTemplatesResult> {
        self.items(List::Templates, &context).await.map(ListResourceTemplatesResult::with_all_items)
    }

    async fn call_tool(&self, params: CallToolRequestParams, context: Asked) -> Answer<CallToolResponse> {
        self.relay_round::<CallToolResult, _>("tools/call", params, &context).await
    }

    async fn get_prompt(&self, params: GetPromptRequestParams, context: Asked) -> Answer<GetPromptResponse> {
        self.relay_round::<GetPromptResult, _>("prompts/get", params, &context).await
    }

    async fn read_resource(&self, params: ReadResourceRequestParams, context: Asked) -> Answer<ReadResourceResponse> {
        self.relay_round::<ReadResourceResult, _>("resources/read", params, &context).await
    }

    async fn complete(&self, params: CompleteRequestParams, context: Asked) -> Answer<CompleteResult> {
        read(self.relay("completion/complete", params, &context).await?)
    }

    async fn set_level(&self, params: SetLevelRequestParams, _: Asked) -> Answer<()> {
        *self.log_level.lock() = Some(json!(params.level));
        Ok(())
    }

    async fn subscribe(&self, params: SubscribeRequestParams, context: Asked) -> Answer<()> {
        let (hub, peer) = (self.link(&context).hub.clone(), context.peer.clone());
        let watch =
            hub.watch_resource(params.uri.clone(), move |params| notify(peer.clone(), resource_updated(params))).await;
        self.subscriptions
            .lock()
            .insert(params.uri, watch.map_err(|error| ErrorData::invalid_params(error.message, None))?);
        Ok(())
    }

    async fn unsubscribe(&self, params: UnsubscribeRequestParams, _: Asked) -> Answer<()> {
        self.subscriptions.lock().remove(&params.uri);
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, listener: SubscriptionContext) -> Answer<()> {
        let (link, sink) = (self.link(listener.request_context()), listener.sink().clone());
        // The sink refuses what the agent did not ask for.
        let send = move |notification| {
            let sink = sink.clone();
            async move { sink.send(notification).await.unwrap_or_default() }
        };
        let changes = lists::each_change(link, send.clone());
        let resources = listener.accepted().resource_subscriptions.iter().flatten().map(|uri| {
            let send = send.clone();
            link.hub.clone().watch_resource(uri.clone(), move |params| send(resource_updated(params)))
        });
        let watching = async { tokio::join!(changes, futures::future::join_all(resources)) };
        tokio::select! { _ = watching => {}, () = listener.cancelled() => {} }
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.fetch_roots(&context.peer).await;
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.fetch_roots(&context.peer).await;
    }
}

fn read<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value)
        .map_err(|error| ErrorData::internal_error(format!("The server's answer is malformed: {error}"), None))
}

fn resource_updated(params: Value) -> ServerNotification {
    typed(json!({ "method": "notifications/resources/updated", "params": params }))
}

async fn notify(peer: Peer<RoleServer>, notification: ServerNotification) {
    let _ = peer.send_notification(notification).await;
}
