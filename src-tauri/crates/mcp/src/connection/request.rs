//! One request for one caller, with the progress and questions that belong to it.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use patchbay_api::{
    Error, ErrorCode, Result,
    gateway::{Agent, Outcome},
};
use rmcp::{
    ServiceError,
    model::{ClientRequest, CustomRequest, GetExtensions, RequestMetaObject, ServerResult},
    service::PeerRequestOptions,
};
use scopeguard::ScopeGuard;
use serde_json::{Map, Value, json};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
};

use super::{Caller, Connection};
use crate::{
    handler::{Call, Event, extensions},
    handshake::transport_fault,
    raw, remote,
};

const MAX_ROUNDS: usize = 10;
const UNREAD_EVENTS: usize = 256;
/// The time that a person has to answer a server's question. The call's own limit pauses meanwhile.
const ANSWER_LIMIT: Duration = Duration::from_secs(600);

impl Connection {
    /// Any MCP request; `params` is an object. For a caller that cannot take an `input_required`
    /// result, this asks it the questions and goes on.
    pub async fn request(
        &self,
        method: &str,
        mut params: Value,
        caller: &impl Caller,
        limit: Duration,
    ) -> Result<Outcome> {
        let _turn = match &self.turn {
            Some(turn) => Some(
                timeout(limit, turn.lock())
                    .await
                    .map_err(|_| Error::failed("The server is busy with other calls. Nothing ran."))?,
            ),
            None => None,
        };
        for _ in 0..MAX_ROUNDS {
            let mut result = match self.round(method, params.clone(), caller, limit).await? {
                Outcome::Result(result) if result["resultType"] == "input_required" => result,
                outcome => return Ok(outcome),
            };
            if self.context.is_shared && asks_for_roots(&result) {
                return Err(Error::failed(
                    "The server asks for roots, which a shared server is never given. Set its scope to project.",
                ));
            }
            if caller.agent().is_stateless {
                return Ok(Outcome::Result(result));
            }
            let mut responses = Map::new();
            for (key, request) in result["inputRequests"].as_object_mut().map(std::mem::take).unwrap_or_default() {
                let declined = (request["method"] == "elicitation/create").then(|| json!({ "action": "decline" }));
                let response = timeout(ANSWER_LIMIT, caller.ask(request)).await.ok().flatten().or(declined);
                responses.insert(
                    key,
                    response.ok_or_else(|| Error::failed("The server needs what this client cannot give."))?,
                );
            }
            let responses = Some(responses).filter(|responses| !responses.is_empty());
            (params["inputResponses"], params["requestState"]) = (json!(responses), result["requestState"].take());
            params.as_object_mut().into_iter().for_each(|params| params.retain(|_, value| !value.is_null()));
        }
        Err(Error::failed(format!("The server still asks for input after {MAX_ROUNDS} rounds.")))
    }

    async fn round(&self, method: &str, mut params: Value, caller: &impl Caller, limit: Duration) -> Result<Outcome> {
        let (meta, callers_token) = self.take_meta(&mut params, caller.agent());
        let (sender, mut events) = mpsc::channel(UNREAD_EVENTS);
        let mut deadline = Instant::now() + limit;
        let call = Arc::new(Call { client: caller.id(), events: sender, progress_token: Mutex::default(), deadline });
        let calls = &self.listeners().calls;
        calls.lock().push(call.clone());
        scopeguard::defer!(calls.lock().retain(|other| !Arc::ptr_eq(other, &call)));
        let mut request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        request.extensions_mut().insert(call.clone());

        let pass_on = async |mut notification: Value| {
            if notification["method"] == "notifications/progress" {
                let Some(token) = callers_token.clone() else { return };
                notification["params"]["progressToken"] = token;
            }
            caller.notify(notification).await;
        };
        let mut response = std::pin::pin!(self.send(request, Some(meta)));
        let response = loop {
            tokio::select! {
                biased;
                Some(event) = events.recv(), if Instant::now() < deadline => match event {
                    Event::Notification(notification) => pass_on(notification).await,
                    Event::Question(request, mut answer) => {
                        let result = tokio::select! {
                            result = timeout(ANSWER_LIMIT, caller.ask(request)) => result.ok().flatten(),
                            () = answer.closed() => None,
                            response = &mut response => break response,
                        };
                        let _ = result.map(|result| answer.send(result));
                        deadline = Instant::now() + limit;
                    }
                },
                response = &mut response => break response,
                () = sleep_until(deadline) => {
                    return Err(unknown(&format!("The request timed out after {} s (toolCallTimeoutSeconds)", limit.as_secs())));
                }
            }
        };
        while let Ok(Event::Notification(notification)) = events.try_recv() {
            pass_on(notification).await;
        }

        let name = &self.context.name;
        match response {
            Ok(result) => Ok(Outcome::Result(raw::result(result))),
            Err(ServiceError::McpError(error)) if remote::was_lost_with_session(&error) => {
                Err(unknown("The server's session ended before it answered"))
            }
            Err(ServiceError::McpError(mut error)) => {
                // The headers of a call follow from its tool's schema, which has changed unannounced.
                if error.code == rmcp::model::ErrorCode::HEADER_MISMATCH {
                    self.listeners().tools_changed.notify_one();
                }
                error.message = self.context.log.clean(&error.message).into();
                Ok(Outcome::Error(json!(error)))
            }
            Err(error) => Err(match transport_fault(&error) {
                Some(fault) if fault.may_have_run => {
                    Error { code: ErrorCode::OutcomeUnknown, ..self.context.cleaned(fault).to_error(name) }
                }
                Some(fault) => self.context.cleaned(fault).to_error(name),
                None => unknown(&self.explain(error, "answer").await.failure.reason),
            }),
        }
    }

    /// Dropping the future cancels the request, which rmcp does only for requests of its own types.
    pub(super) async fn send(
        &self,
        request: ClientRequest,
        meta: Option<RequestMetaObject>,
    ) -> Result<ServerResult, ServiceError> {
        let mut options = PeerRequestOptions::no_options();
        options.meta = meta;
        let handle = self.service.send_request_with_option(request, options).await?;
        let mut handle = scopeguard::guard(handle, |unanswered| drop(tokio::spawn(unanswered.cancel(None))));
        let response = (&mut handle.rx).await;
        ScopeGuard::into_inner(handle);
        response.unwrap_or(Err(ServiceError::TransportClosed))
    }

    /// The caller's `_meta` as this server should see it, and the caller's own progress token.
    fn take_meta(&self, params: &mut Value, agent: &Agent) -> (RequestMetaObject, Option<Value>) {
        let given = params.as_object_mut().and_then(|params| params.shift_remove("_meta"));
        let mut meta: Map<String, Value> = given.and_then(|meta| serde_json::from_value(meta).ok()).unwrap_or_default();
        let token = meta.shift_remove("progressToken");
        // These describe the caller's own connection.
        for key in ["protocolVersion", "clientInfo", "clientCapabilities"] {
            meta.shift_remove(&format!("io.modelcontextprotocol/{key}"));
        }
        if self.is_stateless() {
            let is_carried =
                |name: &str| matches!(name, "elicitation" | "sampling") || (name == "roots" && !self.context.is_shared);
            let capabilities =
                agent.capabilities.as_object().into_iter().flatten().filter(|(name, _)| is_carried(name));
            let mut capabilities = Map::from_iter(capabilities.map(|(name, value)| (name.clone(), value.clone())));
            capabilities.insert("extensions".into(), extensions());
            meta.insert("io.modelcontextprotocol/clientCapabilities".into(), Value::Object(capabilities));
        }
        (serde_json::from_value(meta.into()).unwrap_or_default(), token)
    }
}

fn asks_for_roots(result: &Value) -> bool {
    result["inputRequests"].as_object().is_some_and(|asked| asked.values().any(|it| it["method"] == "roots/list"))
}

fn unknown(what: &str) -> Error {
    Error::new(ErrorCode::OutcomeUnknown, format!("{what}, so the call's outcome is unknown. It was not sent again."))
}
