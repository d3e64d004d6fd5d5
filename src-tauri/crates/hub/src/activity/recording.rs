//! The one way from a client to a server's tools, prompts and resources, which records what passes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use patchbay_api::{
    ErrorCode, Result,
    activity::{CallDetails, CallKind, CallOutcome},
    gateway::Outcome,
    text::one_line,
    time::now_ms,
};
use patchbay_config::secrets::Redactor;
use patchbay_mcp::{Caller, Unattended};
use serde_json::{Map, Value, json};

use super::{Author, Entry, details::excerpt};
use crate::{hub::Hub, session::Session};

/// More than is shown of a name, and little enough to keep a thousand.
const NAME_BYTES: usize = 1_024;
const REASON_CHARS: usize = 600;

impl Session {
    /// Sends an MCP request at most once, whatever the policy says. A result that is a refusal in
    /// disguise comes back marked as an error.
    pub async fn send(&self, server: &str, method: &str, params: Value, caller: &impl Caller) -> Result<Outcome> {
        let limit = self.hub.model.lock().files.call_limit(server);
        let recording = Recording::begin(self, Some(server), method, &params, false);
        self.pass_on(recording, server, method, params, caller, limit).await
    }

    /// For the memory sources, which have time limits of their own and nobody to ask.
    pub async fn call_for_memory(
        &self,
        server: &str,
        tool: &str,
        arguments: Map<String, Value>,
        limit: Duration,
    ) -> Result<Value> {
        let (method, params) = ("tools/call", json!({ "name": tool, "arguments": arguments }));
        let recording = Recording::begin(self, Some(server), method, &params, true);
        self.pass_on(recording, server, method, params, &Unattended::new(None), limit).await?.into_result()
    }

    /// For a request that the hub answers by itself, or turns away.
    pub fn record(&self, server: Option<&str>, method: &str, params: &Value) -> Recording<'_> {
        Recording::begin(self, server, method, params, false)
    }

    #[expect(clippy::disallowed_methods, reason = "this is the place that records")]
    async fn pass_on(
        &self,
        recording: Recording<'_>,
        server: &str,
        method: &str,
        params: Value,
        caller: &impl Caller,
        limit: Duration,
    ) -> Result<Outcome> {
        let sent =
            async { self.hub.connection(server, &self.client).await?.request(method, params, caller, limit).await };
        let mut outcome = sent.await;
        if let (Ok(Outcome::Result(result)), "tools/call") = (&mut outcome, method) {
            let known = self.hub.model.lock().servers.get(server).and_then(|server| server.known.clone());
            let memory = known.as_ref().filter(|known| known.is_memory());
            patchbay_memory::mark_refusal(memory.map_or(&[], |known| &known.tools), result);
        }
        recording.end(&outcome);
        outcome
    }
}

/// A call under way. Dropping it records the call as cancelled.
pub struct Recording<'a> {
    hub: &'a Hub,
    /// None for a request that is no call, such as a completion, and once the call has ended.
    id: Option<u64>,
    began: Instant,
    /// Only while details are on.
    arguments: Option<Value>,
}

impl<'a> Recording<'a> {
    fn begin(session: &'a Session, server: Option<&str>, method: &str, params: &Value, for_memory: bool) -> Self {
        let Session { hub, client } = session;
        let mut recording = Self { hub, id: None, began: Instant::now(), arguments: None };
        let text = |key: &str| params[key].as_str().map_or("", |text| &text[..text.floor_char_boundary(NAME_BYTES)]);
        let (kind, name) = match method {
            "tools/call" => (CallKind::Tool, text("name").to_owned()),
            "prompts/get" => (CallKind::Prompt, text("name").to_owned()),
            "resources/read" => (CallKind::Resource, hub.secrets().redact_data(text("uri"))),
            _ => return recording,
        };
        // Stateless agents share a gateway's HTTP listener, and name themselves in each request.
        let author = match params["_meta"]["io.modelcontextprotocol/clientInfo"]["name"].as_str() {
            Some(name) if name != client.author.name => Arc::new(Author::named(client, name)),
            _ => client.author.clone(),
        };
        let (id, wants_details) = hub.activity.begin(Entry {
            id: 0,
            at: now_ms(),
            author,
            for_memory,
            server: server.map(|name| name[..name.floor_char_boundary(NAME_BYTES)].to_owned()),
            kind,
            name,
            outcome: CallOutcome::Running,
            duration: None,
            reason: None,
        });
        recording.id = Some(id);
        if wants_details {
            let arguments = excerpt(&params["arguments"], &hub.secrets());
            hub.keep(id, &CallDetails { arguments: arguments.clone(), result: Value::Null });
            recording.arguments = Some(arguments);
        }
        recording
    }

    pub fn end(mut self, outcome: &Result<Outcome>) {
        match outcome {
            Ok(Outcome::Result(result)) if result["isError"] == true => {
                self.close(CallOutcome::ToolError, None, result)
            }
            Ok(Outcome::Result(result)) => self.close(CallOutcome::Ok, None, result),
            // The server's own message may quote the arguments.
            Ok(Outcome::Error(error)) => {
                let reason = format!("The server answered with the JSON-RPC error {}.", error["code"]);
                self.close(CallOutcome::Failed, Some(&reason), error);
            }
            Err(error) if error.code == ErrorCode::OutcomeUnknown => {
                self.close(CallOutcome::Unknown, Some(&error.message), &Value::Null);
            }
            Err(error) => self.fail(&error.message),
        }
    }

    pub fn fail(mut self, reason: &str) {
        self.close(CallOutcome::Failed, Some(reason), &Value::Null);
    }

    pub fn refuse(mut self, reason: &str) {
        self.close(CallOutcome::Refused, Some(reason), &Value::Null);
    }

    fn close(&mut self, outcome: CallOutcome, reason: Option<&str>, result: &Value) {
        let Some(id) = self.id.take() else { return };
        let duration = self.began.elapsed();
        if let Some(arguments) = self.arguments.take() {
            // A server that this call started has told its secrets only since.
            let secrets = self.hub.secrets();
            let details = CallDetails { arguments: excerpt(&arguments, &secrets), result: excerpt(result, &secrets) };
            self.hub.keep(id, &details);
        }
        self.hub.activity.end(id, outcome, duration, reason.map(|reason| one_line(reason, REASON_CHARS)));
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        self.close(CallOutcome::Cancelled, None, &Value::Null);
    }
}

impl Hub {
    /// Those of all servers, since an agent may carry one server's secret to another.
    fn secrets(&self) -> Redactor {
        let mut secrets = Redactor::default();
        self.model.lock().servers.values().for_each(|server| server.log.share_secrets(&mut secrets));
        secrets
    }

    fn keep(&self, id: u64, details: &CallDetails) {
        if let Some(kept) = &mut self.activity.book.lock().details {
            kept.keep(id, details);
        }
    }
}
