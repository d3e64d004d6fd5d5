//! What a server said when it last connected, kept in `patchbay/known/` across restarts.
//!
//! It is only a cache: a file that cannot be read is as good as none.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use patchbay_api::time::now_ms;
use patchbay_config::{Config, DataFolder, Entry, Launch, file};
use patchbay_mcp::Connection;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::gateway::Names;

const MAX_BYTES: u64 = 128 << 20;

#[derive(Serialize, Deserialize)]
pub struct Known {
    /// When the tools were listed.
    pub at: u64,
    pub identity: Option<String>,
    pub protocol_version: String,
    pub dislikes_probe: bool,
    pub capabilities: Value,
    pub instructions: Option<String>,
    pub tools: Arc<Vec<Value>>,
    #[serde(skip)]
    names: OnceLock<Names>,
    #[serde(skip)]
    is_memory: OnceLock<bool>,
}

impl Known {
    pub(super) fn new(connection: &Connection, tools: Vec<Value>) -> Self {
        Self {
            at: now_ms(),
            identity: connection.identity(),
            protocol_version: connection.protocol_version(),
            dislikes_probe: connection.dislikes_probe,
            capabilities: connection.capabilities(),
            instructions: connection.instructions(),
            tools: tools.into(),
            names: OnceLock::new(),
            is_memory: OnceLock::new(),
        }
    }

    pub fn names(&self, server: &str) -> &Names {
        self.names.get_or_init(|| Names::new(server, &self.tools))
    }

    /// Every call asks this, and finding out reads every tool.
    pub fn is_memory(&self) -> bool {
        *self.is_memory.get_or_init(|| patchbay_memory::is_memory_server(&self.tools))
    }

    /// Named after the launch too, since another launch may be another server.
    pub(super) fn path(folder: &DataFolder, name: &str, launch: &Launch) -> PathBuf {
        let digest = Sha256::digest(format!("{name:?} {:?}", launch.clone().normalized()));
        directory(folder).join(format!("{digest:.16x}.json"))
    }

    fn path_of(folder: &DataFolder, entry: &Entry) -> Option<PathBuf> {
        Some(Self::path(folder, &entry.draft.name, entry.launch.as_ref().ok()?))
    }

    pub(super) fn load(folder: &DataFolder, entry: &Entry) -> Option<Arc<Self>> {
        serde_json::from_slice(&file::read(&Self::path_of(folder, entry)?, MAX_BYTES).ok()?).ok()
    }

    pub(super) fn save(&self, path: &Path) {
        if let Err(error) = serde_json::to_vec(self).map_err(Into::into).and_then(|bytes| file::replace(path, &bytes)) {
            tracing::warn!("could not write {}: {error}", path.display());
        }
    }

    /// Deletes the files of entries that are gone.
    pub(super) fn prune(folder: &DataFolder, config: &Config) {
        let wanted: HashSet<_> = config.entries.values().filter_map(|entry| Self::path_of(folder, entry)).collect();
        for path in std::fs::read_dir(directory(folder)).into_iter().flatten().flatten().map(|found| found.path()) {
            if path.extension().is_some_and(|extension| extension == "json") && !wanted.contains(&path) {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn directory(folder: &DataFolder) -> PathBuf {
    folder.own_dir().join("known")
}
