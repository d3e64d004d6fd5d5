//! What memory needs from the hub.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use patchbay_api::{Result, state::ServerState, time::now_ms};
use patchbay_config::Settings;
use serde_json::{Map, Value};
use tokio::sync::watch;

#[async_trait]
pub trait Host: Send + Sync {
    fn settings(&self) -> Arc<Settings>;
    /// The servers that are switched on.
    fn servers(&self) -> Vec<Server>;
    /// Fires when either of the above may give another answer.
    fn changes(&self) -> watch::Receiver<()>;
    /// Runs a tool at most once, and gives the MCP result. Dropping the future cancels the call.
    async fn call(&self, server: &str, tool: &str, arguments: Map<String, Value>, limit: Duration) -> Result<Value>;
}

/// Times are milliseconds since the Unix epoch.
#[derive(Clone, Debug)]
pub struct Server {
    pub name: String,
    /// The URL or command line, to guess by until the tools are known. Never shown.
    pub address: String,
    pub header_names: Vec<String>,
    /// MCP tool objects, as last listed.
    pub tools: Option<Arc<Vec<Value>>>,
    pub state: ServerState,
    pub connecting_since: Option<u64>,
    pub failure: Option<String>,
    /// When the server's last `Retry-After` ends.
    pub limited_until: Option<u64>,
}

impl Server {
    pub(crate) fn source_name(&self) -> String {
        source_name(&self.name)
    }

    pub(crate) fn tool(&self, name: &str) -> Option<&Value> {
        self.tools.as_ref()?.iter().find(|tool| tool["name"] == name)
    }

    pub(crate) fn offers(&self, names: &[&str]) -> bool {
        self.tools.as_ref().is_some_and(|tools| offers(tools, names))
    }

    /// The schema of one of a tool's arguments.
    pub(crate) fn argument(&self, tool: &str, name: &str) -> Option<&Value> {
        self.tool(tool)?["inputSchema"]["properties"].get(name)
    }
}

/// A server's name as a source. Notes go to `local` unless the user says otherwise, so no server may
/// stand in its place.
pub fn source_name(server: &str) -> String {
    let suffix = if server.eq_ignore_ascii_case(patchbay_api::memory::LOCAL) { " (server)" } else { "" };
    format!("{server}{suffix}")
}

pub(crate) fn offers(tools: &[Value], names: &[&str]) -> bool {
    names.iter().all(|name| tools.iter().any(|tool| tool["name"] == *name))
}

pub(crate) async fn sleep_until(moment: u64) {
    tokio::time::sleep(Duration::from_millis(moment.saturating_sub(now_ms()))).await;
}
