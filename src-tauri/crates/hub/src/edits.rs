//! Changes to a server, with what they mean for its sign-in and options.
//!
//! Commands call these directly and need no hub; a hub that runs learns of them from the files.
//! Each blocks while it waits for a lock.

use std::path::PathBuf;

use patchbay_api::{
    Error, Result,
    history::listed,
    servers::{Draft, Transport},
};
use patchbay_config::{ConfigFile, DataFolder, Entry, Removed, ServerOptions, Settings, settings::Change};
use patchbay_mcp::{keychain::Keychain, oauth::SignIns};

use crate::renames;

pub struct Edits {
    pub(crate) folder: DataFolder,
    pub(crate) sign_ins: SignIns,
}

impl Edits {
    pub fn new(folder: &DataFolder) -> Self {
        Self { folder: folder.clone(), sign_ins: SignIns::new(folder.clone()) }
    }

    fn config(&self) -> ConfigFile<'_> {
        ConfigFile(&self.folder)
    }

    pub fn add(&self, draft: Draft, active: bool) -> Result<()> {
        let (sign_ins, name, before) = (self.sign_ins.lock()?, draft.name.trim().to_owned(), self.config().load()?);
        self.config().add(draft, active)?;
        // A new server inherits nothing from one of the same name that another program removed.
        follow_up(sign_ins.set_aside_strays(&before, &[&name]));
        follow_up(self.replace_options(&name, ServerOptions::default()));
        Ok(())
    }

    /// Runs what may add servers from other apps. As with [`Self::add`], they inherit no sign-in.
    pub fn bring_in<T>(&self, add: impl FnOnce() -> Result<T>) -> Result<T> {
        let (sign_ins, before) = (self.sign_ins.lock()?, self.config().load());
        let outcome = add();
        if let (Ok(before), Ok(after)) = (before, self.config().load()) {
            let added = after.entries.keys().filter(|name| !before.entries.contains_key(*name));
            follow_up(sign_ins.set_aside_strays(&before, &Vec::from_iter(added.map(String::as_str))));
        }
        outcome
    }

    pub fn edit(&self, name: &str, revise: impl Fn(&Entry) -> (Draft, bool)) -> Result<()> {
        let (sign_ins, before) = (self.sign_ins.lock()?, self.config().load()?);
        let (old, new) = self.config().edit(name, revise)?;
        let (new_name, has_moved) = (&new.draft.name, old.draft.url != new.draft.url);
        if has_moved {
            follow_up(sign_ins.forget(name));
        }
        if new_name != name {
            follow_up(sign_ins.set_aside_strays(&before, &[new_name]).and_then(|()| sign_ins.rename(name, new_name)));
        }
        follow_up(Settings::update(&self.folder, |settings| {
            let mut options = settings.servers.remove(name).unwrap_or_default();
            // The client was registered with the old address's provider.
            if has_moved {
                (options.client_id, options.client_secret) = Default::default();
            }
            settings.servers.insert(new_name.clone(), options);
            if new_name != name {
                renames::hand_on_exclusion(settings, name, std::slice::from_ref(new_name));
            }
            Ok(())
        }));
        Ok(())
    }

    pub fn set_active(&self, name: &str, active: bool) -> Result<()> {
        self.config().set_active(name, active)
    }

    /// Returns what [`Self::undo_remove`] needs.
    pub fn remove(&self, name: &str) -> Result<(Removed, ServerOptions)> {
        let sign_ins = self.sign_ins.lock()?;
        let removed = self.config().remove(name)?;
        follow_up(sign_ins.forget(name));
        Ok((removed, self.replace_options(name, ServerOptions::default()).unwrap_or_default()))
    }

    pub(crate) fn undo_remove(&self, (removed, options): &(Removed, ServerOptions)) -> Result<()> {
        self.config().restore(removed)?;
        follow_up(self.replace_options(&removed.entry.draft.name, options.clone()));
        Ok(())
    }

    /// Revives a sign-in that was set aside. An entry that is back already must have the same URL,
    /// and one that the history lacks is made from the URL.
    pub(crate) fn restore_sign_in(&self, name: &str) -> Result<()> {
        let sign_ins = self.sign_ins.lock()?;
        let config = self.config().load()?;
        sign_ins.set_aside_strays(&config, &[name])?;
        let entry = config.entries.get(name);
        let url =
            sign_ins.set_aside_urls(name)?.into_iter().find(|url| entry.is_none_or(|entry| entry.draft.url == *url));
        let url = url.ok_or_else(|| {
            Error::invalid(format!(
                "No server named {} is gone from the config. No sign-in is set aside for that name and URL either. \
                 For an earlier form of an entry, give a version from `patchbay history` with --from.",
                listed(&[name])
            ))
        })?;
        if entry.is_none() {
            let transport = patchbay_config::guess_transport(&url);
            self.config()
                .add(Draft { name: name.to_owned(), transport, url: url.clone(), ..Draft::default() }, false)?;
        }
        sign_ins.revive(name, &url)
    }

    pub fn repair(&self) -> Result<PathBuf> {
        self.config().repair()
    }

    pub fn sign_out(&self, name: &str) -> Result<()> {
        if self.config().load()?.entry(name)?.draft.transport == Transport::Stdio {
            return Err(Error::invalid("A local server has no sign-in."));
        }
        self.sign_ins.lock()?.sign_out(name)
    }

    pub async fn set_setting(&self, key: &str, value: &str, keychain: &Keychain) -> Result<()> {
        let change = Change::parse(key, value)?;
        if let Some(place) = change.token_store() {
            self.sign_ins.move_all(place, &self.config().load()?, keychain).await?;
        }
        // No hub may be running: a renamed server must have its options before one of them changes,
        // and the launch of one that gains its first must be noted.
        let follow_renames = || self.config().load().map(|config| follow_up(renames::follow(&self.folder, &config)));
        let _ = follow_renames();
        change.save(&self.folder)?;
        let _ = follow_renames();
        Ok(())
    }

    /// Deletes from the keychain the tokens that an edit has cleared.
    pub async fn purge(&self, keychain: &Keychain) {
        self.sign_ins.purge(keychain).await;
    }

    fn replace_options(&self, name: &str, options: ServerOptions) -> Result<ServerOptions> {
        Settings::update(&self.folder, |settings| {
            Ok(settings.servers.insert(name.to_owned(), options).unwrap_or_default())
        })
    }
}

/// The edit itself has landed, and a damaged token or settings file is reported by the hub.
pub(crate) fn follow_up<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        tracing::warn!("{error}");
    }
}
