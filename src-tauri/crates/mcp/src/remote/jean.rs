//! Jean Memory's documented wire form, for when its address refuses the standard one.
//!
//! That form has no handshake, no tool list, and other names in `tools/call`. This transport answers
//! the first two itself, so that the rest of Patchbay sees an ordinary server.

use std::sync::Arc;

use futures::StreamExt;
use http::{Method, header::ACCEPT};
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use serde_json::{Value, json};
use tokio::{sync::mpsc, time::Instant};
use url::Url;

use super::{
    Endpoint, body,
    endpoint::refusal_with_body,
    streamable::{JSON_OR_EVENTS, not_mcp},
};
use crate::{
    Fault, MAX_MESSAGE_BYTES,
    handler::Call,
    handshake::{self, Handshake, Service},
};

pub fn is_jeans_address(url: &Url) -> bool {
    matches!(Vec::from_iter(url.path().trim_end_matches('/').split('/'))[..], [.., "mcp", "v2", _, _])
}

/// Sends nothing: the form's only request is a tool call, and one made as a test could write.
pub async fn connect(endpoint: &Arc<Endpoint>) -> Result<Service, Fault> {
    let (replies, inbox) = mpsc::channel(16);
    let transport = Documented { endpoint: endpoint.clone(), replies, inbox };
    Handshake::Initialize.run(transport, &endpoint.context).await.map_err(|error| handshake::explain(&error))
}

struct Documented {
    endpoint: Arc<Endpoint>,
    replies: mpsc::Sender<ServerJsonRpcMessage>,
    inbox: mpsc::Receiver<ServerJsonRpcMessage>,
}

impl Transport<RoleClient> for Documented {
    type Error = Fault;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        let (endpoint, replies, request) = (self.endpoint.clone(), self.replies.clone(), json!(message));
        async move {
            let mut reply = match request["method"].as_str() {
                _ if request["id"].is_null() => return Ok(()),
                Some("initialize") => json!({ "result": {
                    "protocolVersion": "2024-11-05",
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "Jean Memory", "version": "(documented form)" },
                }}),
                Some("tools/list") => json!({ "result": { "tools": [tool()] } }),
                Some("tools/call") => call(&endpoint, &request, Call::deadline_of(&message)).await?,
                _ => json!({ "error": { "code": -32601, "message": "Jean Memory offers only tools" } }),
            };
            (reply["jsonrpc"], reply["id"]) = ("2.0".into(), request["id"].clone());
            let _ = replies.send(serde_json::from_value(reply).map_err(|_| not_mcp())?).await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

async fn call(endpoint: &Endpoint, request: &Value, deadline: Option<Instant>) -> Result<Value, Fault> {
    let params = json!({ "tool_name": request["params"]["name"], "tool_params": request["params"]["arguments"] });
    let call = json!({ "jsonrpc": "2.0", "method": "tools/call", "params": params, "id": request["id"].to_string() });
    let response = endpoint
        .send(Method::POST, &endpoint.url, deadline, |post| post.header(ACCEPT, JSON_OR_EVENTS).json(&call))
        .await?;
    let reply_in = |text: &[u8]| {
        crate::raw::parse(&String::from_utf8_lossy(text))
            .ok()
            .filter(|it| it["result"].is_object() || it["error"].is_object())
    };

    let status = response.status();
    if body::is_event_stream(&response) {
        let mut events = body::events(response);
        while let Some(Ok(event)) = events.next().await {
            if let Some(reply) = reply_in(event.data.unwrap_or_default().as_bytes()) {
                return Ok(reply);
            }
        }
        return Err(Fault::passing("no reply", "The stream ended with no reply", "The call's outcome is unknown.")
            .after_sending());
    }
    let body = body::read_bounded(response, MAX_MESSAGE_BYTES).await?;
    reply_in(&body).ok_or_else(|| if status.is_success() { not_mcp() } else { refusal_with_body(status, &body) })
}

fn tool() -> Value {
    json!({
        "name": "jean_memory",
        "description": "Gives context from your Jean Memory for a message. At depth 0 it may save the message.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "user_message": { "type": "string" },
                "is_new_conversation": { "type": "boolean" },
                "depth": { "type": "integer", "minimum": 0, "maximum": 3, "default": 2 },
            },
            "required": ["user_message", "is_new_conversation"],
        },
    })
}
