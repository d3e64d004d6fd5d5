//! The hub's servers, as the memory crate sees them.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use patchbay_api::{
    Result,
    state::{ServerState, Warning},
};
use patchbay_config::{DataFolder, Launch, Settings};
use patchbay_mcp::Outlook;
use patchbay_memory::Host;
use serde_json::{Map, Value};
use tokio::sync::watch;

use crate::{
    servers::{Phase, Server},
    session::Session,
};

const FILE_VARIABLE: &str = "MEMORY_FILE_PATH";

#[async_trait]
impl Host for Session {
    fn settings(&self) -> Arc<Settings> {
        self.hub.model.lock().files.settings.clone()
    }

    fn servers(&self) -> Vec<patchbay_memory::Server> {
        let model = self.hub.model.lock();
        model.servers.values().filter(|server| server.runnable_launch().is_ok()).map(Server::for_memory).collect()
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.hub.changes()
    }

    async fn call(&self, server: &str, tool: &str, arguments: Map<String, Value>, limit: Duration) -> Result<Value> {
        self.call_for_memory(server, tool, arguments, limit).await
    }
}

impl Server {
    pub fn tools(&self) -> &[Value] {
        self.known.as_ref().map_or(&[], |known| &known.tools)
    }

    fn for_memory(&self) -> patchbay_memory::Server {
        let (name, draft) = (self.name(), &self.entry.draft);
        let (state, connecting_since, failure) = match self.phase() {
            None => (ServerState::Connecting, None, None),
            Some(Phase::Connecting { since, .. }) => (ServerState::Connecting, Some(since), None),
            Some(Phase::Ready(_)) => (ServerState::Ready, None, None),
            Some(Phase::Failed(fault)) => {
                let state =
                    if fault.outlook == Outlook::NeedsSignIn { ServerState::NeedsSignIn } else { ServerState::Failed };
                (state, None, Some(fault.to_error(name).message))
            }
        };
        patchbay_memory::Server {
            name: name.to_owned(),
            address: self.entry.remote().map_or_else(|| draft.command_line(), |remote| remote.url.clone()),
            header_names: draft.headers.iter().map(|(name, _)| name.clone()).collect(),
            tools: self.known.as_ref().map(|known| known.tools.clone()),
            state,
            connecting_since,
            failure,
            limited_until: self.rate_limit.until(),
        }
    }

    /// Unless told where, the reference memory server saves beside its own script. Under npx that
    /// is a cache. Setting the path would open another store, so that is left to the user.
    pub fn memory_file_warning(&self, folder: &DataFolder) -> Option<Warning> {
        let Ok(Launch::Process(process)) = &self.entry.launch else { return None };
        let command = self.entry.draft.command_line();
        let is_placed = process.env.iter().any(|(name, _)| name == FILE_VARIABLE) || command.contains(FILE_VARIABLE);
        if is_placed || !command.contains("server-memory") {
            return None;
        }
        let path = folder.path().join(format!("{}.jsonl", self.name().replace(|it: char| !it.is_alphanumeric(), "-")));
        let message = format!(
            "“{}” saves its memories inside its own package, where an update can lose them. \
             Set its {FILE_VARIABLE} to {}, and move its memory.jsonl there if it has one.",
            self.name(),
            path.display()
        );
        Some(Warning { server: Some(self.name().to_owned()), message, repairable: false })
    }
}

/// Each reference memory server rewrites its whole file, so two on one file lose each other's writes.
/// This runs for every new state, so unlike the check of other apps it compares paths only as written.
pub fn shared_file_warnings<'a>(servers: impl Iterator<Item = &'a Server>) -> impl Iterator<Item = Warning> {
    let mut owners = HashMap::new();
    servers.filter_map(move |server| {
        let Ok(Launch::Process(process)) = server.runnable_launch() else { return None };
        // A relative path lies in the server's own package.
        let (_, file) =
            process.env.iter().find(|(name, file)| name == FILE_VARIABLE && Path::new(file).is_absolute())?;
        let (other, name) = (owners.insert(Path::new(file), server.name())?, server.name());
        let message = format!(
            "“{name}” and “{other}” have the same {FILE_VARIABLE}, and will lose each other's writes. Switch one off."
        );
        Some(Warning { server: Some(name.to_owned()), message, repairable: false })
    })
}
