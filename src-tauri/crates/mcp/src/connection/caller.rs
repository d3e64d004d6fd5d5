//! Who hears a request's progress, and answers the server's questions.

use std::time::Duration;

use futures::future::BoxFuture;
use patchbay_api::{Result, gateway::Agent};
use serde_json::{Map, Value, json};

use super::Connection;

/// Whoever a request is for.
pub trait Caller: Sync {
    fn agent(&self) -> &Agent;
    /// The same for all of one client's requests, if they can be told from other clients'.
    fn id(&self) -> Option<u64>;
    fn notify(&self, notification: Value) -> BoxFuture<'_, ()>;
    /// The result of a server's request; `None` declines it.
    fn ask(&self, request: Value) -> BoxFuture<'_, Option<Value>>;
}

/// A caller with nobody to ask. It fills in forms from `answers` and their defaults, or declines.
pub struct Unattended {
    agent: Agent,
    answers: Option<Map<String, Value>>,
}

impl Unattended {
    pub fn new(answers: Option<Map<String, Value>>) -> Self {
        Self { agent: Agent { capabilities: json!({ "elicitation": { "form": {} } }), is_stateless: false }, answers }
    }

    fn fill_in(&self, schema: &Value) -> Option<Value> {
        let (given, fields) = (self.answers.as_ref()?, schema["properties"].as_object()?);
        let value =
            |(name, field): (&String, &Value)| Some((name.clone(), given.get(name).or(field.get("default"))?.clone()));
        let content = Map::from_iter(fields.iter().filter_map(value));
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        required.all(|name| content.contains_key(name)).then(|| json!({ "action": "accept", "content": content }))
    }
}

impl Caller for Unattended {
    fn agent(&self) -> &Agent {
        &self.agent
    }

    fn id(&self) -> Option<u64> {
        None
    }

    fn notify(&self, _: Value) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn ask(&self, request: Value) -> BoxFuture<'_, Option<Value>> {
        Box::pin(async move { self.fill_in(&request["params"]["requestedSchema"]) })
    }
}

pub struct ToolCall {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// Values for any form that the server asks to have filled in; `None` declines.
    pub answers: Option<Map<String, Value>>,
    pub limit: Duration,
}

impl Connection {
    /// Sends the call once, and returns the MCP result. Dropping the future cancels the call.
    pub async fn call_tool(&self, ToolCall { tool, arguments, answers, limit }: ToolCall) -> Result<Value> {
        let params = json!({ "name": tool, "arguments": arguments });
        self.request("tools/call", params, &Unattended::new(answers), limit).await?.into_result()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use patchbay_api::wire::Greeting;
    use patchbay_config::{DataFolder, Launch, Remote};
    use rmcp::{
        ErrorData, RoleServer, ServerHandler,
        model::{CallToolRequestParams, CallToolResponse, CallToolResult},
        service::RequestContext,
    };

    use super::*;
    use crate::{Context, Environment, Guard, oauth::SignIns, serve::Loopback};

    struct Echo;

    impl ServerHandler for Echo {
        async fn call_tool(
            &self,
            call: CallToolRequestParams,
            _: RequestContext<RoleServer>,
        ) -> Result<CallToolResponse, ErrorData> {
            match call.name.as_ref() {
                "echo" => Ok(CallToolResult::structured(json!(call.arguments)).into()),
                _ => Err(ErrorData::invalid_params("no such tool", None)),
            }
        }
    }

    #[tokio::test]
    async fn a_tool_call_gives_the_result_or_the_servers_refusal() {
        let listener = Loopback::bind(0, None).await.unwrap();
        let headers = vec![("Authorization".to_owned(), format!("Bearer {}", listener.token))];
        let launch = Launch::Remote(Remote { url: listener.url(), headers, transport: None });
        tokio::spawn(listener.serve(|| Echo));
        // A server with a header of its own touches neither the data folder nor a project.
        let context = Context {
            name: "echo".into(),
            launch,
            project: "unused".into(),
            is_shared: true,
            roots: None,
            environment: Arc::new(Environment::new(&Greeting::new("unused".into()).env, &Default::default(), None)),
            settings: Arc::default(),
            sign_ins: Arc::new(SignIns::new(DataFolder::find(Some("unused".into())).unwrap())),
            guard: Arc::new(Guard::new("unused")),
            log: Default::default(),
            rate_limit: Default::default(),
            cleanup: Default::default(),
        };
        let (connection, _) = Connection::open(context, false).await.unwrap();

        let call = |tool: &str| {
            let arguments = Map::from_iter([("words".to_owned(), json!("hello"))]);
            connection.call_tool(ToolCall {
                tool: tool.into(),
                arguments,
                answers: None,
                limit: Duration::from_secs(90),
            })
        };
        assert_eq!(call("echo").await.unwrap()["structuredContent"], json!({ "words": "hello" }));
        assert_eq!(call("other").await.unwrap_err().message, "The server refused: no such tool");
    }
}
