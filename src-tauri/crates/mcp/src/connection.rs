//! A server that has answered its handshake.

use std::{collections::HashSet, sync::Arc, time::Duration};

use indexmap::IndexMap;
use patchbay_api::{Error, Result, state::Action, text::one_line};
use patchbay_config::Launch;
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, ClientRequest, ListToolsRequest, PaginatedRequestParams, SubscriptionFilter, Tool},
    service::ClientCacheConfig,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Context, Fault,
    handshake::{Service, transport_fault},
    local::{self, Child},
    remote::{self, Endpoint},
};

const MAX_TOOLS: usize = 20_000;
const MAX_LIST_BYTES: usize = 64 << 20;

pub struct Connection {
    service: Service,
    link: Link,
    context: Context,
    /// The discovery probe cost this server a restart or a long wait, and is best skipped next time.
    pub dislikes_probe: bool,
    _subscription: Option<AbortOnDropHandle<()>>,
}

enum Link {
    Local(Child),
    Remote(Arc<Endpoint>),
}

pub struct ToolCall {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// Values for any form that the server asks to have filled in; `None` declines.
    pub answers: Option<Map<String, Value>>,
    pub limit: Duration,
}

impl Connection {
    /// Connects, and lists the tools: a server is ready only when they are known.
    pub async fn open(context: Context, skip_probe: bool) -> Result<(Self, Vec<Value>), Fault> {
        let (seconds, first_line) = (context.settings.start_timeout_seconds, context.log.last_number());
        let opening = async {
            let connection = Self::connect(context.clone(), skip_probe).await?;
            let tools = connection.list_tools().await?;
            Ok((connection, tools))
        };
        let outcome = tokio::time::timeout(Duration::from_secs(seconds), opening).await.unwrap_or_else(|_| {
            let fault = match context.launch {
                Launch::Process(_) => Fault::lasting,
                Launch::Remote(_) => Fault::passing,
            };
            let reason = format!("The server did not answer within {seconds} s");
            let advice = "Check that it is an MCP server. If it is only slow, raise the start limit in Settings.";
            Err(fault("no answer", reason, advice).with_evidence(context.log.evidence_after(first_line)))
        });
        outcome.map_err(|fault| context.cleaned(fault))
    }

    async fn connect(context: Context, skip_probe: bool) -> Result<Self, Fault> {
        let (service, link, dislikes_probe) = match context.expanded_launch().await? {
            Launch::Process(process) => {
                let (service, child, dislikes_probe) = local::connect(&process, &context, skip_probe).await?;
                (service, Link::Local(child), dislikes_probe)
            }
            Launch::Remote(remote) => {
                let (service, endpoint) = remote::connect(&remote, &context).await?;
                (service, Link::Remote(endpoint), false)
            }
        };
        // rmcp's cache answers for a server that has died.
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let subscription = subscribe(&service);
        Ok(Self { service, link, context, dislikes_probe, _subscription: subscription })
    }

    /// The name and version that the server reported, if it did.
    pub fn identity(&self) -> Option<String> {
        let server = self.service.peer_info()?.server_info.clone()?;
        Some(one_line(&self.context.log.clean(&format!("{} {}", server.name, server.version)), 120))
    }

    pub fn protocol_version(&self) -> String {
        self.service.peer_info().map(|info| info.protocol_version.to_string()).unwrap_or_default()
    }

    /// Every tool, each once. A malformed tool is left out and named in the log.
    pub async fn list_tools(&self) -> Result<Vec<Value>, Fault> {
        let is_declared = self.service.peer_info().is_some_and(|info| info.capabilities.tools.is_some());
        let (mut tools, mut cursors, mut cursor, mut bytes) = (IndexMap::new(), HashSet::new(), None, 0);
        loop {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let mut page = match self.service.send_request(ClientRequest::ListToolsRequest(request)).await {
                Ok(page) => json!(page),
                // Some servers have tools without declaring them, so all are asked.
                Err(ServiceError::McpError(_)) if !is_declared => break,
                Err(error) => return Err(self.explain(error, "list its tools").await),
            };
            bytes += page.to_string().len();
            for tool in page["tools"].as_array_mut().map(std::mem::take).unwrap_or_default() {
                match Tool::deserialize(&tool) {
                    Ok(checked) => drop(tools.entry(checked.name).or_insert(tool)),
                    Err(error) => {
                        self.context.log.note(format!("Left out the malformed tool {}: {error}", tool["name"]))
                    }
                }
            }
            if tools.len().max(cursors.len()) > MAX_TOOLS || bytes > MAX_LIST_BYTES {
                let reason = format!("The server's tool list goes on past {MAX_TOOLS} tools or pages, or 64 MiB");
                return Err(Fault::lasting("endless tool list", reason, "Report this to the server's authors."));
            }
            // A cursor that comes round again would never end the list.
            cursor = page["nextCursor"].as_str().map(str::to_owned).filter(|next| cursors.insert(next.clone()));
            if cursor.is_none() {
                break;
            }
        }
        Ok(tools.into_values().collect())
    }

    /// Sends the call once, and returns the MCP result. Dropping the future cancels the call.
    pub async fn call_tool(&self, call: ToolCall) -> Result<Value> {
        let _under_way = self.service.service().enter(Arc::new(call.answers));
        let params = CallToolRequestParams::new(call.tool).with_arguments(call.arguments);
        let Context { name, rate_limit, log, .. } = &self.context;
        let outcome = tokio::select! {
            biased;
            () = rate_limit.outlasts(call.limit) => return Err(remote::rate_limited(rate_limit).to_error(name)),
            outcome = tokio::time::timeout(call.limit, self.service.call_tool(params)) => outcome,
        };
        let unknown =
            |what: String| Error::failed(format!("{what}, so the call's outcome is unknown. It was not sent again."));
        match outcome {
            Ok(Ok(result)) => Ok(json!(result)),
            Ok(Err(ServiceError::McpError(error))) => Err(Error::failed(format!(
                "The server refused the call: {}",
                one_line(&log.clean(&error.message), 2_000)
            ))),
            Ok(Err(error)) => Err(match transport_fault(&error) {
                Some(fault) => self.context.cleaned(fault).to_error(name),
                None => unknown(self.explain(error, "answer").await.failure.reason),
            }),
            Err(_) => {
                Err(unknown(format!("The tool timed out after {} s (toolCallTimeoutSeconds)", call.limit.as_secs())))
            }
        }
    }

    pub async fn tools_changed(&self) {
        self.service.service().tools_changed.notified().await;
    }

    /// Resolves when the connection can no longer be used.
    pub async fn lost(&self) -> Fault {
        self.context.cleaned(match &self.link {
            Link::Local(child) => child.ended().await,
            Link::Remote(endpoint) => endpoint.lost().await,
        })
    }

    /// Ends the connection, and with it the calls that are under way.
    pub fn close(&self) {
        self.service.cancellation_token().cancel();
        if let Link::Local(child) = &self.link {
            child.stop();
        }
    }

    async fn explain(&self, error: ServiceError, task: &str) -> Fault {
        let failed = |cause: String| {
            Fault::lasting(format!("failed to {task}"), format!("The server failed to {task}: {cause}"), "See its log.")
                .fixed_by(Action::Reconnect)
        };
        self.context.cleaned(match (transport_fault(&error), error, &self.link) {
            (Some(fault), ..) => fault,
            (_, ServiceError::McpError(error), _) => failed(error.message.into_owned()),
            (_, ServiceError::TransportClosed | ServiceError::TransportSend(_), Link::Local(child)) => {
                child.ended().await
            }
            (_, ServiceError::TransportClosed, _) => {
                Fault::passing("connection closed", "The connection closed", "Try again.")
            }
            (_, error, _) => failed(crate::fault::root_cause(&error)),
        })
    }
}

/// A stateless server reports changes only to a client that listens for them.
fn subscribe(service: &Service) -> Option<AbortOnDropHandle<()>> {
    let info = service.peer_info()?;
    if info.protocol_version.has_initialize() || info.capabilities.tools.as_ref()?.list_changed != Some(true) {
        return None;
    }
    let (peer, tools_changed) = (service.peer().clone(), service.service().tools_changed.clone());
    Some(AbortOnDropHandle::new(tokio::spawn(async move {
        const PAUSE: Duration = Duration::from_secs(5);
        while let Ok(mut changes) = peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await {
            while let Ok(Some(_)) = changes.next().await {
                tools_changed.notify_one();
            }
            // Proxies cut streams that are quiet, and a change may come before the next one opens.
            tokio::time::sleep(PAUSE).await;
            tools_changed.notify_one();
        }
    })))
}
