//! One connection to an MCP server: launch, transports, negotiation and sign-in.
//!
//! This crate knows nothing of other servers, of retrying, or of front ends. Dropping anything here
//! ends the work that it stands for.

mod connection;
mod context;
mod environment;
mod fault;
mod handler;
mod handshake;
pub mod keychain;
mod lines;
mod local;
mod log;
pub mod oauth;
mod rate_limit;
mod raw;
mod remote;
mod schema;
pub mod serve;

pub use connection::{Caller, Connection, List, ResourceUpdates, ToolCall, Unattended};
pub use context::Context;
pub use environment::{Environment, read_login_shell};
pub use fault::{Fault, Outlook};
pub use handler::{APP_VIEW_TYPE, Roots};
pub use local::{
    memory_use,
    tree::{Guard, Tree, run_guard},
};
pub use log::Log;
pub use patchbay_api::time::now_ms;
pub use rate_limit::RateLimit;
pub use schema::unknown_type;

/// The size limit of one message from a server or an agent.
const MAX_MESSAGE_BYTES: usize = 16 << 20;
