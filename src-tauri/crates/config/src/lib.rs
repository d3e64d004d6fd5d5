//! What Patchbay keeps on disk: `mcp_config.json`, which it shares with Jan, and its own settings.
//!
//! Nothing here needs a hub. A file that does not parse is never written, and an edit changes only
//! the bytes that it must.

mod apps;
mod diff;
pub mod file;
mod folder;
mod history;
mod project;
pub mod secrets;
mod servers;
pub mod settings;
pub mod variables;
mod watch;

pub use apps::{APPS, App, Apps, MemoryClash};
pub use diff::diff;
pub use folder::{DataFolder, with_tilde};
pub use history::{Glance, History, Restoration};
pub use project::{Project, ToolPolicy};
pub use servers::{
    Config, ConfigFile, Entry, Launch, Process, Remote, Removed, Timing, guess_transport, read_pasted, unknown_server,
};
pub use settings::{Scope, ServerOptions, Settings, TokenStore};
pub use watch::FileWatcher;
