//! What a server says by itself, and whom that is for.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleClient,
    model::{
        ClientConfig, ClientJsonRpcMessage, ClientResult, CustomResult, ErrorCode, GetExtensions, GetMeta,
        Implementation, ProtocolVersion, ServerJsonRpcMessage, ServerNotification, ServerRequest,
    },
    service::{NotificationContext, RequestContext, Service},
    transport::Transport,
};
use serde_json::{Value, json};
use tokio::{
    sync::{Notify, broadcast, mpsc, oneshot, watch},
    time::Instant,
};

use crate::{Context, Log};

/// For the client to say what its roots are.
const ROOTS_WAIT: Duration = Duration::from_secs(5);

/// The kind of MCP App that the window shows.
pub const APP_VIEW_TYPE: &str = "text/html;profile=mcp-app";

/// Declared whoever asks, since a server has one list of tools for the window and all agents.
pub fn extensions() -> Value {
    json!({ "io.modelcontextprotocol/ui": { "mimeTypes": [APP_VIEW_TYPE] } })
}

/// A client's roots; `None` until it has told them.
pub type Roots = watch::Receiver<Option<Vec<Value>>>;

/// What reaches the caller of a request before its result.
pub enum Event {
    Notification(Value),
    /// An MCP request, and where its result goes. Dropping the sender declines it, and it closes if the
    /// server withdraws the request.
    Question(Value, oneshot::Sender<Value>),
}

/// A request under way.
pub struct Call {
    /// Calls with the same number come from one client.
    pub client: Option<u64>,
    pub events: mpsc::Sender<Event>,
    /// The token that rmcp drew for the request, which no other client's can collide with.
    pub progress_token: Mutex<Value>,
    /// It is not worth sending after this.
    pub deadline: Instant,
}

impl Call {
    pub fn deadline_of(message: &ClientJsonRpcMessage) -> Option<Instant> {
        let ClientJsonRpcMessage::Request(sent) = message else { return None };
        sent.request.extensions().get::<Arc<Self>>().map(|call| call.deadline)
    }
}

#[derive(Clone)]
pub struct Handler(pub Arc<Listeners>);

pub struct Listeners {
    pub calls: Mutex<Vec<Arc<Call>>>,
    pub tools_changed: Notify,
    /// Of prompts or resources.
    pub other_list_changed: Notify,
    pub resource_updates: broadcast::Sender<Value>,
    roots: Option<Roots>,
    log: Log,
}

impl Handler {
    pub fn new(context: &Context) -> Self {
        Self(Arc::new(Listeners {
            calls: Mutex::default(),
            tools_changed: Notify::new(),
            other_list_changed: Notify::new(),
            resource_updates: broadcast::Sender::new(64),
            roots: context.roots.clone(),
            log: context.log.clone(),
        }))
    }

    /// A server's request or log message does not name its call. It is a client's only if all the
    /// calls under way are that client's.
    fn sole_caller(&self) -> Option<Arc<Call>> {
        let calls = self.0.calls.lock();
        let (latest, others) = calls.split_last()?;
        others.iter().all(|other| other.client.is_some() && other.client == latest.client).then(|| latest.clone())
    }

    async fn elicit(&self, request: Value) -> Option<Value> {
        let (answer, answered) = oneshot::channel();
        self.sole_caller()?.events.try_send(Event::Question(request, answer)).ok()?;
        answered.await.ok()
    }

    /// A caller that is behind loses notifications rather than holding up the connection.
    fn deliver(&self, mut notification: Value) {
        let params = notification["params"].clone();
        let caller = match notification["method"].as_str().unwrap_or_default() {
            "notifications/progress" => {
                self.0.calls.lock().iter().find(|call| *call.progress_token.lock() == params["progressToken"]).cloned()
            }
            "notifications/message" => {
                self.0.log.note(format!("It logged: {}", params["data"]));
                self.sole_caller()
            }
            "notifications/tools/list_changed" => return self.0.tools_changed.notify_one(),
            "notifications/resources/updated" => return drop(self.0.resource_updates.send(params)),
            "notifications/prompts/list_changed" | "notifications/resources/list_changed" => {
                return self.0.other_list_changed.notify_one();
            }
            _ => None,
        };
        caller.inspect(|caller| drop(caller.events.try_send(Event::Notification(notification.take()))));
    }
}

impl Service<RoleClient> for Handler {
    fn get_info(&self) -> ClientConfig {
        // Roots are never invented: the filesystem server takes them in place of its own folders.
        let mut capabilities = json!({ "elicitation": { "form": {} }, "extensions": extensions() });
        if self.0.roots.is_some() {
            capabilities["roots"] = json!({ "listChanged": true });
        }
        let capabilities = serde_json::from_value(capabilities).unwrap_or_default();
        let mut info = ClientConfig::new(capabilities, Implementation::new("patchbay", env!("CARGO_PKG_VERSION")));
        // A server that echoes whatever version it is offered must not be taken for a stateless one.
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let mut request = json!(request);
        if !context.meta.is_empty() {
            request["params"]["_meta"] = json!(context.meta);
        }
        let result = match (request["method"].as_str(), self.0.roots.clone()) {
            (Some("ping"), _) => json!({}),
            (Some("elicitation/create"), _) => {
                let answer = context.ct.run_until_cancelled(self.elicit(request)).await;
                answer.flatten().unwrap_or_else(|| json!({ "action": "decline" }))
            }
            (Some("roots/list"), Some(mut roots)) => {
                let _ = tokio::time::timeout(ROOTS_WAIT, roots.wait_for(Option::is_some)).await;
                json!({ "roots": roots.borrow().clone().unwrap_or_default() })
            }
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None)),
        };
        Ok(ClientResult::CustomResult(CustomResult(result)))
    }

    /// [`Tap`] has already delivered it.
    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }
}

/// Sees messages in their order. rmcp hands each notification to a task of its own, so progress
/// could arrive shuffled, or after its result.
pub struct Tap<T>(pub T, pub Handler);

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let ClientJsonRpcMessage::Request(sent) = &message
            && let Some(call) = sent.request.extensions().get::<Arc<Call>>()
        {
            *call.progress_token.lock() = json!(sent.request.get_meta().get_progress_token());
        }
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.0.receive().await?;
        if let ServerJsonRpcMessage::Notification(received) = &message {
            self.1.deliver(json!(received.notification));
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.0.close().await
    }
}
