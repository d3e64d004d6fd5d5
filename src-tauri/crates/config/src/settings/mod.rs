//! Patchbay's own settings, in `patchbay/settings.json`.

mod rows;
mod table;

use std::collections::BTreeMap;

use patchbay_api::Result;
pub use rows::{Change, existing_folder, rows, server_rows, unknown_setting};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{DataFolder, file};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub start_timeout_seconds: u64,
    pub idle_seconds: u64,
    pub gateway_wait_seconds: u64,
    pub token_store: TokenStore,
    pub client_metadata_url: String,
    pub ca_file: String,
    pub memory_folders: Vec<String>,
    pub memory_excluded: Vec<String>,
    pub searxng_url: String,
    pub exa_url: String,
    pub private_hosts: Vec<String>,
    pub activity_details: Switch,
    pub servers: BTreeMap<String, ServerOptions>,
    /// Keys of a later release, kept for it.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenStore {
    #[default]
    File,
    Keychain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Off,
    On,
}

/// Who shares one instance of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// `Shared` for remote servers and memory servers, and otherwise `Project`.
    #[default]
    Auto,
    /// A process has one working folder, and would act on the wrong project if it were shared.
    Project,
    Shared,
    Client,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerOptions {
    pub scope: Scope,
    pub disabled_tools: Vec<String>,
    /// 0 for the limit that all servers have.
    pub call_timeout_seconds: u64,
    pub client_id: String,
    pub client_secret: String,
    /// 0 for any free port.
    pub callback_port: u16,
    pub search_tool: String,
    pub search_argument: String,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            start_timeout_seconds: 120,
            idle_seconds: 300,
            gateway_wait_seconds: 8,
            token_store: TokenStore::File,
            client_metadata_url: String::new(),
            ca_file: String::new(),
            memory_folders: Vec::new(),
            memory_excluded: Vec::new(),
            searxng_url: String::new(),
            exa_url: "https://mcp.exa.ai/mcp".into(),
            private_hosts: Vec::new(),
            activity_details: Switch::Off,
            servers: BTreeMap::new(),
            unknown: Map::new(),
        }
    }
}

impl Settings {
    pub fn load(folder: &DataFolder) -> Result<Self> {
        let path = folder.settings_path();
        let text = file::if_present(file::read_text(&path, file::MAX_BYTES)).map_err(file::cannot("read", &path))?;
        let Some(text) = text.filter(|text| !text.trim().is_empty()) else { return Ok(Self::default()) };
        let tree = crate::servers::parse_json(&text).map_err(file::cannot("read", &path))?;
        let value = tree.to_serde_value().unwrap_or_default();
        if value["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(file::cannot("read", &path)("a newer Patchbay wrote it; upgrade this one"));
        }
        serde_path_to_error::deserialize(value).map_err(file::cannot("read", &path))
    }

    /// Locks, reads again, applies `change` and saves, if it changed anything.
    pub fn update<T>(folder: &DataFolder, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = file::lock(&folder.lock_path("settings"))?;
        let old = Self::load(folder)?;
        let mut new = old.clone();
        let outcome = change(&mut new)?;
        new.servers.retain(|_, options| *options != ServerOptions::default());
        if new != old {
            let (path, text) = (folder.settings_path(), serde_json::to_string_pretty(&new)? + "\n");
            file::replace_private(&path, text.as_bytes()).map_err(file::cannot("write", &path))?;
        }
        Ok(outcome)
    }

    pub fn options(&self, server: &str) -> ServerOptions {
        self.servers.get(server).cloned().unwrap_or_default()
    }
}
