//! What the files say, or last said while they could be read.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use patchbay_api::Result;
use patchbay_config::{Config, ConfigFile, DataFolder, Glance, History, Settings, with_tilde};
use patchbay_mcp::oauth::{Held, SignIns};

/// Some editors save by moving the old file away and then writing the new one.
const MISSING_GRACE: Duration = Duration::from_millis(750);

#[derive(Clone, Default)]
pub struct Files {
    pub config: Arc<Config>,
    pub config_error: Option<String>,
    pub history: Glance,
    pub settings: Arc<Settings>,
    pub tokens: BTreeMap<String, Held>,
    /// Why the settings or the sign-ins cannot be read.
    pub problems: Vec<String>,
    /// What `config` was parsed from.
    config_bytes: Option<Arc<Vec<u8>>>,
}

impl Files {
    /// Blocks. Whatever cannot be read stays as it was.
    pub fn read_again(mut self, folder: &DataFolder, sign_ins: &SignIns) -> Self {
        self.config_error = self.read_config(folder, sign_ins).err().map(|error| error.message);
        self.history = History(folder).catch_up();
        let settings = match self.config_error {
            None => crate::renames::follow(folder, &self.config),
            Some(_) => Settings::load(folder),
        };
        let settings = settings.map(|settings| self.settings = Arc::new(settings));
        let tokens = sign_ins.held(&self.config).map(|tokens| self.tokens = tokens);
        self.problems = [settings, tokens].into_iter().filter_map(|outcome| Some(outcome.err()?.message)).collect();
        self
    }

    /// How long one of this server's tools may take.
    pub fn call_limit(&self, server: &str) -> Duration {
        match self.settings.servers.get(server).map_or(0, |options| options.call_timeout_seconds) {
            0 => self.config.timing.call_limit,
            // The file may have been edited by hand, and a longer time would overflow a deadline.
            seconds => Duration::from_secs(seconds.min(u32::MAX.into())),
        }
    }

    fn read_config(&mut self, folder: &DataFolder, sign_ins: &SignIns) -> Result<()> {
        let (file, has_servers) = (ConfigFile(folder), !self.config.entries.is_empty());
        match file.bytes()? {
            bytes if bytes.as_ref() == self.config_bytes.as_deref() => return Ok(()),
            None if has_servers => std::thread::sleep(MISSING_GRACE),
            _ => {}
        }

        // Read again under the lock, so that an edit of ours is seen whole, with its tokens.
        let locked = sign_ins.lock();
        let bytes = file.bytes()?;
        if has_servers && bytes.as_ref().is_some_and(|bytes| !bytes.contains(&b'{')) {
            let path = with_tilde(&folder.config_path());
            return Err(patchbay_api::Error::failed(format!("{path} is empty. Write {{}} in it to have no servers.")));
        }
        let config = file.parse(bytes.as_deref().unwrap_or_default())?;
        if bytes.as_ref().is_none_or(|bytes| !bytes.is_empty()) {
            let seen = Vec::from_iter(self.config.entries.keys().map(String::as_str));
            // Files that cannot be read are reported with the tokens.
            let _ = locked.and_then(|locked| locked.set_aside_strays(&config, &seen));
        }
        (self.config, self.config_bytes) = (Arc::new(config), bytes.map(Arc::new));
        Ok(())
    }
}
