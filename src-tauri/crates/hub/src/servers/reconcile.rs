//! Bringing the servers in line with the files.

use std::{collections::BTreeMap, sync::Arc};

use patchbay_config::{Config, Entry, Launch, ServerOptions, settings::Switch};
use patchbay_mcp::{Log, Outlook, RateLimit};

use super::{Instance, Known, Phase, Server};
use crate::{files::Files, hub::Hub};

impl Hub {
    /// Takes `files` as the truth, and touches only the servers that it changes.
    pub fn reconcile(self: &Arc<Self>, files: Files) {
        self.activity.keep_details(files.settings.activity_details == Switch::On);
        // The hub's thread waits while the model is locked, so no file is touched meanwhile.
        let mut new_launches = self.new_launches(&files.config);
        let mut model = self.model.lock();
        let old = std::mem::replace(&mut model.files, files.clone());
        // A server that is new may be one of these under another name.
        let gone = model.servers.extract_if(.., |name, _| !files.config.entries.contains_key(name));
        let ending = Vec::from_iter(gone.flat_map(|(_, server)| server.instances).map(Instance::stop));
        for (name, entry) in &files.config.entries {
            let server = model.servers.entry(name.clone()).or_insert_with(|| Server {
                entry: entry.clone(),
                placeholders: Vec::new(),
                options: ServerOptions::default(),
                lists_revision: 0,
                log: Log::default(),
                rate_limit: RateLimit::default(),
                known: None,
                instances: Vec::new(),
                ending: ending.clone(),
            });
            let before = std::mem::replace(&mut server.entry, entry.clone());
            server.placeholders = server.launch().map(Launch::placeholders).unwrap_or_default();
            let is_relaunched = launch_of(&before) != launch_of(entry);
            if let Some(known) = new_launches.remove(name) {
                (server.known, server.rate_limit) = (known, RateLimit::default());
            }
            let scope = std::mem::replace(&mut server.options, files.settings.options(name)).scope;
            if is_relaunched
                || scope != server.options.scope
                || before.active != entry.active
                || server.is_outdated(&old, &files)
            {
                server.restart(self, None);
            }
        }
        let is_new_config = !Arc::ptr_eq(&old.config, &files.config);
        if is_new_config {
            // Consent for a server that is gone, or has moved, must not leave tokens behind.
            let url = |files: &Files, name: &str| files.config.entries.get(name).map(|entry| entry.draft.url.clone());
            let outdated = model.sign_ins_waiting.extract_if(|name, _| url(&old, name) != url(&files, name));
            outdated.for_each(|(_, (_, ended))| ended.cancel());
        }
        self.start_missing(&mut model);
        drop(model);
        self.announce_change();
        if is_new_config {
            Known::prune(&self.folder, &files.config);
        }
    }

    /// The entries that are new or start otherwise now, each with what is stored of its tools.
    fn new_launches(&self, config: &Config) -> BTreeMap<String, Option<Arc<Known>>> {
        let old = self.model.lock().files.config.clone();
        let mut found = BTreeMap::new();
        for (name, entry) in &config.entries {
            if old.entries.get(name).map(launch_of) != Some(launch_of(entry)) {
                found.insert(name.clone(), Known::load(&self.folder, entry));
            }
        }
        found
    }
}

impl Server {
    /// Whether the connection was made with something that `new` no longer says.
    fn is_outdated(&self, old: &Files, new: &Files) -> bool {
        let (had, has) = (old.tokens.get(self.name()), new.tokens.get(self.name()));
        let awaits_sign_in =
            matches!(self.phase(), Some(Phase::Failed(fault)) if fault.outlook == Outlook::NeedsSignIn);
        let connects_otherwise = old.settings.ca_file != new.settings.ca_file
            || old.settings.start_timeout_seconds != new.settings.start_timeout_seconds;
        (had.is_some() && has.is_none())
            || (awaits_sign_in && (old.problems != new.problems || has.is_some_and(|has| has.is_news_since(had))))
            || (self.has_failed() && connects_otherwise)
    }
}

fn launch_of(entry: &Entry) -> Result<Launch, String> {
    entry.launch.clone().map(Launch::normalized)
}
