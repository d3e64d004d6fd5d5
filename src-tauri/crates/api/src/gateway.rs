//! Requests of a gateway: the active servers as one MCP server, under the project's policy.
//!
//! With `server` set, a request is about that server alone, under its own names.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{Result, request::requests, text::one_line};

requests! {
    /// The instructions of the servers that have connected before, without waiting for any.
    GetInstructions { server: Option<String> } -> Option<String>;
    /// What an agent's user should be told, and which lists have changed.
    WatchGateway { server: Option<String> } streams News, -> ();
    /// Answers one of an agent's MCP requests.
    Relay { server: Option<String>, agent: Agent, method: String, params: Value } streams Aside, -> Outcome;
    /// The agent's result for an `Aside::Question`; without one the question is declined.
    AnswerQuestion { id: u64, result: Option<Value> } -> ();
    /// An update once the subscription stands, then the parameters of each notification.
    WatchResource { server: Option<String>, uri: String } streams Option<Value>, -> ();
    /// The client's MCP roots.
    SetRoots { roots: Vec<Value> } -> ();

    /// For each of a server's known tools: whether agents get it, and what it costs them.
    ListToolSwitches { name: String } -> Vec<ToolSwitch>;
    SetToolSwitch { name: String, tool: String, on: bool } -> ();
}

/// The MCP client behind a request.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Agent {
    pub capabilities: Value,
    /// It speaks 2026-07-28 or later, and so handles `input_required` results itself.
    pub is_stateless: bool,
}

/// What a server says while it works on a request.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Aside {
    Notification(Value),
    /// An MCP request. Any further aside, like the reply, means that the server no longer waits for it.
    Question {
        id: u64,
        request: Value,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Result(Value),
    /// A JSON-RPC error object.
    Error(Value),
}

impl Outcome {
    /// For a caller that speaks no JSON-RPC itself.
    pub fn into_result(self) -> Result<Value> {
        match self {
            Self::Result(result) => Ok(result),
            Self::Error(error) => {
                let message = one_line(error["message"].as_str().unwrap_or_default(), 2_000);
                Err(crate::Error::failed(format!("The server refused: {message}")))
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct News {
    /// Such as "MCP ready: a, b".
    pub announcements: Vec<String>,
    /// Each of `tools`, `prompts` and `resources` whose list has changed.
    pub changed: Vec<String>,
}

impl News {
    pub fn ready(servers: &[&str]) -> String {
        format!("MCP ready: {}", servers.join(", "))
    }

    pub fn failed(server: &str, reason: &str) -> String {
        format!("MCP: failed to connect to '{server}': {reason}")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ToolSwitch {
    pub name: String,
    pub on: bool,
    /// An estimate of the context tokens that its definition takes.
    pub tokens: usize,
}
