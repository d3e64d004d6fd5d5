//! Requests for MCP Apps: the page that a tool has for its results, and what that page asks.
//!
//! The window names the server in each; a view never does. A server's questions are declined.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::request::requests;

requests! {
    /// The `ui://` resource that the tool names.
    ReadAppView { name: String, tool: String } -> AppPage;
    /// Runs a tool that the server lets its views call, at most once; one with a warning only if `confirmed`.
    CallFromAppView { name: String, tool: String, arguments: Map<String, Value>, confirmed: bool } -> AppCall;
    /// The MCP result of reading one of the server's resources.
    ReadFromAppView { name: String, uri: String } -> Value;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct AppPage {
    pub html: String,
    /// The content security policy to serve it under.
    pub policy: String,
    /// The origins that the policy lets it reach.
    pub addresses: Vec<String>,
    /// What else it declared, each with the reason why it is not allowed.
    pub refused: Vec<String>,
    /// Patchbay's own, to greet the view with.
    pub host_version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub enum AppCall {
    /// The MCP result.
    Result(Value),
    /// Nothing ran. The user must agree to this first.
    Warning(String),
}
