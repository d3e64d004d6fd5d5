//! What Patchbay says when a server speaks first.

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::{
    ClientHandler, ErrorData, RoleClient,
    model::{
        ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationCapability,
        FormElicitationCapability, Implementation, ProtocolVersion,
    },
    service::{NotificationContext, RequestContext},
};
use serde_json::{Map, Value, json};
use tokio::sync::Notify;

/// What one caller replies if the server asks for input; `None` declines.
pub type Answers = Arc<Option<Map<String, Value>>>;

#[derive(Clone, Default)]
pub struct Handler {
    pub tools_changed: Arc<Notify>,
    callers: Arc<Mutex<Vec<Answers>>>,
}

impl Handler {
    /// Counts a call as under way until the returned value is dropped.
    pub fn enter(&self, answers: Answers) -> impl Drop {
        struct Call(Handler, Answers);
        impl Drop for Call {
            fn drop(&mut self) {
                self.0.callers.lock().retain(|answers| !Arc::ptr_eq(answers, &self.1));
            }
        }
        self.callers.lock().push(answers.clone());
        Call(self.clone(), answers)
    }

    /// A question does not name its call, so with several under way it is nobody's to answer.
    fn fill_in(&self, schema: &Value) -> Option<Map<String, Value>> {
        let callers = self.callers.lock();
        let [only] = callers.as_slice() else { return None };
        let given = only.as_ref().as_ref()?;
        let fields = schema["properties"].as_object()?.iter();
        let filled =
            fields.filter_map(|(name, field)| Some((name.clone(), given.get(name).or(field.get("default"))?.clone())));
        let filled = Map::from_iter(filled);
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        required.all(|name| filled.contains_key(name)).then_some(filled)
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        // No roots: the filesystem server would take them in place of the folders it was given.
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        let mut info = ClientConfig::new(capabilities, Implementation::new("patchbay", env!("CARGO_PKG_VERSION")));
        // A server that echoes whatever version it is offered must not be taken for a stateless one.
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let content = self.fill_in(&json!(request)["requestedSchema"]);
        let action = if content.is_some() { ElicitationAction::Accept } else { ElicitationAction::Decline };
        let mut result = ElicitResult::new(action);
        result.content = content.map(Value::Object);
        Ok(result)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}
