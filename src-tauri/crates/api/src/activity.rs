//! Requests about the calls that clients have made, and what servers cost.
//!
//! Asking any of these starts no server.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::request::requests;

requests! {
    /// All the calls that are kept, then what has changed, a few times a second at most.
    WatchActivity {} streams Calls, -> ();
    /// Nothing unless details were on during the call, and are still kept.
    GetCallDetails { id: u64 } -> Option<CallDetails>;
    /// A summary of one server's calls, now and whenever it changes.
    WatchUsage { name: String } streams Usage, -> ();
    /// What a server's processes hold, if it has any. They are measured only while this is open.
    WatchMemoryUse { name: String } streams Option<MemoryUse>, -> ();
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Calls {
    /// Every call that is under way.
    pub running: Vec<Call>,
    /// Those that have ended since the last update, in that order.
    pub ended: Vec<Call>,
    /// How many ended calls the hub keeps. A watcher should forget as it does.
    pub kept: usize,
}

/// A call of a tool, or the reading of a prompt or a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Call {
    /// Counts up from 1 in each hub, as calls begin.
    pub id: u64,
    /// When it began, in milliseconds since the Unix epoch.
    pub at: u64,
    /// An agent's MCP client name, or words such as "the window".
    pub client: String,
    /// The client's folder, with `~` for the home folder.
    pub project: String,
    /// Patchbay made it on the client's behalf, to search or change a memory.
    pub for_memory: bool,
    /// None for the gateway's own tools, and for a name that no server has.
    pub server: Option<String>,
    pub kind: CallKind,
    /// The tool's or prompt's name, or the resource's URI.
    pub name: String,
    pub outcome: CallOutcome,
    /// Set once it has ended. It includes any wait for the server to connect.
    pub duration_ms: Option<f64>,
    /// Why it failed or was refused, in Patchbay's words. What a server answered is a detail.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Tool,
    Prompt,
    Resource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Running,
    Ok,
    /// The tool ran, and says that it failed or refused.
    ToolError,
    /// It could not be sent, or the server rejected it.
    Failed,
    /// The project's policy or a tool's switch kept it from the server.
    Refused,
    /// The client stopped waiting.
    Cancelled,
    /// It was sent, and no answer came.
    Unknown,
}

/// Both are cut short, and their secrets are masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct CallDetails {
    pub arguments: Value,
    /// The MCP result or JSON-RPC error, or null if none has come.
    pub result: Value,
}

/// Counts only the calls that the hub still keeps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Usage {
    pub calls: usize,
    /// Tool errors, failures and unknown outcomes.
    pub errors: usize,
    /// Both are of the calls that a tool answered, well or badly.
    pub median_ms: Option<f64>,
    pub slowest_ms: Option<f64>,
    /// The last few, newest first.
    pub recent: Vec<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct MemoryUse {
    /// Resident memory, summed over the processes of all its instances.
    pub bytes: u64,
    pub processes: usize,
}
