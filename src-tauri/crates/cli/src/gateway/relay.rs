//! One request on its way through the hub, with the progress and questions that come back.

use patchbay_api::{
    Result, Step,
    gateway::{Agent, Aside, Outcome, Relay},
};
use rmcp::{
    RoleServer,
    model::{CustomNotification, ServerNotification},
    service::RequestContext,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    link::Link,
    questions::{STATE_PREFIX, UnderWay},
};

pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

impl Link {
    pub async fn relay(
        &self,
        method: &str,
        params: Value,
        agent: Agent,
        context: &RequestContext<RoleServer>,
    ) -> Result<Outcome> {
        let (is_stateless, meta) = (agent.is_stateless, params["_meta"].clone());
        let mut call = match params["requestState"].as_str().filter(|state| state.starts_with(STATE_PREFIX)) {
            Some(state) => {
                // Sending it on as a new call would run the tool twice.
                let Some(parked) = self.parked.take(state) else {
                    return Ok(Outcome::Error(
                        json!({ "code": -32602, "message": "This requestState is unknown or used." }),
                    ));
                };
                parked.resume(&params["inputResponses"]).await?
            }
            None => {
                let (client, server) = (self.hub.client().await?, self.hub.target.server.clone());
                UnderWay::start(client, Relay { server, agent, method: method.to_owned(), params })?
            }
        };
        loop {
            match call.next().await? {
                Step::Reply(outcome) => return Ok(outcome),
                Step::Update(Aside::Notification(notification)) => notify(notification, &meta, context).await,
                Step::Update(Aside::Question { id, request }) if is_stateless => {
                    return self.parked.park(id, request, call);
                }
                // Boxed, or every call would carry room for a question.
                Step::Update(Aside::Question { id, request }) => Box::pin(call.ask(id, request, &context.peer)).await?,
            }
        }
    }
}

async fn notify(mut notification: Value, meta: &Value, context: &RequestContext<RoleServer>) {
    if notification["method"] == "notifications/progress" {
        // A parked call goes on under the token of the request that resumed it.
        let Some(token) = meta.get("progressToken") else { return };
        notification["params"]["progressToken"] = token.clone();
    } else {
        let rank = |level: &Value| LOG_LEVELS.iter().position(|known| level == known);
        if rank(&meta[LOG_LEVEL]).is_none_or(|wanted| rank(&notification["params"]["level"]) < Some(wanted)) {
            return;
        }
    }
    let _ = context.peer.send_notification(typed(notification)).await;
}

/// rmcp sends a notification on the right HTTP stream only if it can tell its kind.
pub fn typed(notification: Value) -> ServerNotification {
    ServerNotification::deserialize(&notification).unwrap_or_else(|_| {
        let (method, params) = parts(notification);
        ServerNotification::CustomNotification(CustomNotification::new(method, params))
    })
}

/// A message's method and parameters.
pub fn parts(mut message: Value) -> (String, Option<Value>) {
    (message["method"].as_str().unwrap_or_default().to_owned(), message.get_mut("params").map(Value::take))
}
