//! One request on its way through the hub, with the progress and questions that come back.

use std::collections::VecDeque;

use parking_lot::Mutex;
use patchbay_api::{
    Client, Pending, Result, Step,
    gateway::{Agent, AnswerQuestion, Aside, Outcome, Relay},
};
use rmcp::{
    RoleServer,
    model::{CustomNotification, CustomRequest, ServerNotification, ServerRequest},
    service::RequestContext,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::link::Link;

const MAX_PARKED: usize = 64;
const STATE_PREFIX: &str = "patchbay-parked:";
const QUESTION_KEY: &str = "question";
pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

struct UnderWay {
    client: Client,
    steps: Pending<Aside, Outcome>,
}

/// Calls to older servers that wait for a stateless agent to come back with an answer. Each is
/// kept under an unguessable `requestState`, with the id of its question.
#[derive(Default)]
pub struct Parked(Mutex<VecDeque<(String, u64, UnderWay)>>);

impl Parked {
    fn park(&self, question: u64, request: Value, call: UnderWay) -> Result<Outcome> {
        let token =
            patchbay_mcp::serve::random_token().map_err(|error| patchbay_api::Error::failed(error.to_string()))?;
        let state = format!("{STATE_PREFIX}{token}");
        let mut parked = self.0.lock();
        parked.push_front((state.clone(), question, call));
        parked.truncate(MAX_PARKED);
        Ok(Outcome::Result(
            json!({ "resultType": "input_required", "inputRequests": { QUESTION_KEY: request }, "requestState": state }),
        ))
    }

    fn take(&self, state: &str) -> Option<(u64, UnderWay)> {
        let mut parked = self.0.lock();
        let at = parked.iter().position(|(known, ..)| known == state)?;
        parked.remove(at).map(|(_, question, call)| (question, call))
    }
}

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
                let Some((id, call)) = self.parked.take(state) else {
                    return Ok(Outcome::Error(
                        json!({ "code": -32602, "message": "This requestState is unknown or used." }),
                    ));
                };
                call.client
                    .ask(AnswerQuestion { id, result: params["inputResponses"].get(QUESTION_KEY).cloned() })
                    .await?;
                call
            }
            None => {
                let (client, server) = (self.hub.client().await?, self.hub.target.server.clone());
                UnderWay { steps: client.start(Relay { server, agent, method: method.to_owned(), params })?, client }
            }
        };

        let mut step = call.steps.next().await?;
        loop {
            match step {
                Step::Reply(outcome) => return Ok(outcome),
                Step::Update(Aside::Notification(notification)) => notify(notification, &meta, context).await,
                Step::Update(Aside::Question { id, request }) if is_stateless => {
                    return self.parked.park(id, request, call);
                }
                Step::Update(Aside::Question { id, request }) => {
                    let (method, params) = parts(request);
                    let asked =
                        context.peer.send_request(ServerRequest::CustomRequest(CustomRequest::new(method, params)));
                    tokio::select! {
                        result = asked => call.client.ask(AnswerQuestion { id, result: result.ok().map(|it| json!(it)) }).await?,
                        // The server has stopped waiting.
                        next = call.steps.next() => {
                            step = next?;
                            continue;
                        }
                    }
                }
            }
            step = call.steps.next().await?;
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

fn parts(mut message: Value) -> (String, Option<Value>) {
    (message["method"].as_str().unwrap_or_default().to_owned(), message.get_mut("params").map(Value::take))
}
