//! Keeping sign-ins: in Jan's file or in the keychain, and in step with the servers' entries.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    path::PathBuf,
    sync::Arc,
};

use oauth2::CsrfToken;
use parking_lot::Mutex;
use patchbay_api::{Error, Result};
use patchbay_config::{Config, DataFolder, TokenStore, file};

use super::{
    ledger::{Ledger, Notes, Record, SetAside},
    now_seconds,
    tokens::Refreshing,
};
use crate::{context::off_thread, keychain::Keychain};

const SET_ASIDE_SECONDS: u64 = 7 * 24 * 3_600;

/// A data folder's sign-ins. The files are read at each use, since Jan writes one of them too.
pub struct SignIns {
    folder: DataFolder,
    /// An item is never written twice, so this cannot go stale.
    keychain_items: Mutex<HashMap<String, Record>>,
    refreshing: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Refreshing>>>>,
    /// The access token that this process last stored for each server.
    stored_here: Mutex<HashMap<String, String>>,
}

/// That a server has tokens.
#[derive(Clone, PartialEq)]
pub struct Held {
    pub place: TokenStore,
    /// The access token, if another program stored it: a new one is worth a new try.
    foreign_token: Option<String>,
}

impl Held {
    pub fn is_news_since(&self, before: Option<&Self>) -> bool {
        before.is_none_or(|before| self.foreign_token.is_some() && self.foreign_token != before.foreign_token)
    }
}

impl SignIns {
    pub fn new(folder: DataFolder) -> Self {
        Self { folder, keychain_items: Mutex::default(), refreshing: Mutex::default(), stored_here: Mutex::default() }
    }

    pub fn paths(&self) -> [PathBuf; 2] {
        Ledger::paths(&self.folder)
    }

    /// Hold this across an edit of the config and the matching change here, so that the hub never
    /// takes a renamed server for a vanished one.
    pub fn lock(&self) -> Result<Locked<'_>> {
        Locked::take(&self.folder)
    }

    /// The servers of `config` that have tokens.
    pub fn held(&self, config: &Config) -> Result<BTreeMap<String, Held>> {
        let (ledger, stored_here) = (self.read()?, self.stored_here.lock());
        let held = |name: &str, url: &str| match ledger.record(name).filter(|record| record.resource == url) {
            Some(record) => {
                let token = Some(record.access_token().to_owned()).filter(|token| stored_here.get(name) != Some(token));
                Some(Held { place: TokenStore::File, foreign_token: token })
            }
            None => {
                ledger.notes(name, url).keychain_item.map(|_| Held { place: TokenStore::Keychain, foreign_token: None })
            }
        };
        let remotes = config.entries.iter().filter_map(|(name, entry)| Some((name, entry.remote()?)));
        Ok(remotes.filter_map(|(name, remote)| Some((name.clone(), held(name, &remote.url)?))).collect())
    }

    /// Moves every server's tokens to `place`. If the keychain fails, what has not moved stays usable.
    pub async fn move_all(&self, place: TokenStore, config: &Config, keychain: &Keychain) -> Result<()> {
        if place == TokenStore::Keychain {
            keychain.get("availability").await?;
        }
        for (name, _) in self.held(config)?.into_iter().filter(|(_, held)| held.place != place) {
            if let Some((record, _)) = self.load(&name, &config.entries[&name].draft.url, keychain).await? {
                let token = record.access_token().to_owned();
                self.save(&name, record, place, keychain, Some(&token)).await?.map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }

    /// Deletes the keychain items that are no longer needed. Those that resist wait for next time.
    pub async fn purge(&self, keychain: &Keychain) {
        for item in self.read().map(|ledger| ledger.own.discarded_items).unwrap_or_default() {
            self.keychain_items.lock().remove(&item);
            if keychain.delete(&item).await.is_err() {
                return;
            }
            let _ = self.update(move |ledger| ledger.own.discarded_items.retain(|other| *other != item)).await;
        }
    }

    pub(super) fn read(&self) -> Result<Ledger> {
        Ledger::read(&self.folder)
    }

    pub(super) async fn check_room(&self) -> Result<()> {
        let folder = self.folder.clone();
        off_thread(move || Ledger::check_room(&folder)).await
    }

    /// Once begun it runs to its end, even if the caller stops waiting.
    async fn update(&self, change: impl FnOnce(&mut Ledger) + Send + 'static) -> Result<()> {
        let folder = self.folder.clone();
        off_thread(move || Locked::take(&folder)?.update(change)).await
    }

    pub(super) async fn update_notes(
        &self,
        name: &str,
        resource: &str,
        change: impl FnOnce(&mut Notes) + Send + 'static,
    ) -> Result<()> {
        let (name, resource) = (name.to_owned(), resource.to_owned());
        self.update(move |ledger| change(ledger.notes_mut(&name, &resource))).await
    }

    /// The turn to refresh a server's tokens, shared by all of its connections.
    pub(super) fn refreshing(&self, name: &str) -> Arc<tokio::sync::Mutex<Refreshing>> {
        self.refreshing.lock().entry(name.to_owned()).or_default().clone()
    }

    pub(super) async fn load(
        &self,
        name: &str,
        resource: &str,
        keychain: &Keychain,
    ) -> Result<Option<(Record, Notes)>> {
        let folder = self.folder.clone();
        let ledger = off_thread(move || Ledger::read_what_parses(&folder)).await;
        let notes = ledger.notes(name, resource);
        if let Some(record) = ledger.record(name).filter(|record| record.resource == resource) {
            return Ok(Some((record, Notes { keychain_item: None, ..notes })));
        }
        let Some(item) = notes.keychain_item.clone() else { return Ok(None) };
        if !self.keychain_items.lock().contains_key(&item) {
            let record = keychain.get(&item).await?.and_then(|text| serde_json::from_str(&text).ok());
            self.keychain_items.lock().extend(record.map(|record| (item.clone(), record)));
        }
        Ok(self.keychain_items.lock().get(&item).map(|record| (record.clone(), notes)))
    }

    /// Stores a record, unless the one with the access token `replacing` has meanwhile been replaced
    /// or cleared. If the keychain fails the record goes to the file, and the failure is returned.
    pub(super) async fn save(
        &self,
        name: &str,
        record: Record,
        place: TokenStore,
        keychain: &Keychain,
        replacing: Option<&str>,
    ) -> Result<Option<Error>> {
        let (mut item, mut keychain_failure) = (None, None);
        if place == TokenStore::Keychain {
            let new_item = format!("tokens/{}", CsrfToken::new_random().secret());
            keychain_failure = keychain.set(&new_item, &serde_json::to_string(&record)?).await.err();
            item = keychain_failure.is_none().then_some(new_item);
            self.keychain_items.lock().extend(item.clone().map(|item| (item, record.clone())));
        }
        self.stored_here.lock().insert(name.to_owned(), record.access_token().to_owned());
        let (name, replacing) = (name.to_owned(), replacing.map(str::to_owned));
        let keychain_items = self.keychain_items.lock().clone();
        self.update(move |ledger| {
            // The server may have been renamed while the provider answered.
            let holder = match &replacing {
                Some(token) => ledger.holder_of(token, &name, &record.resource, &keychain_items),
                None => Some(name),
            };
            let Some(name) = holder else { return ledger.own.discarded_items.extend(item) };
            ledger.drop_tokens(&name);
            if item.is_none() {
                ledger.shared.insert(name.clone(), serde_json::json!(record));
            }
            ledger.notes_mut(&name, &record.resource).keychain_item = item;
        })
        .await?;
        self.purge(keychain).await;
        Ok(keychain_failure)
    }
}

pub struct Locked<'a> {
    folder: &'a DataFolder,
    _lock: File,
}

impl<'a> Locked<'a> {
    fn take(folder: &'a DataFolder) -> Result<Self> {
        Ok(Self { folder, _lock: file::lock(&folder.lock_path("sign-ins"))? })
    }

    /// Forgets a server's tokens. Its registration stays, for the next sign-in.
    pub fn sign_out(&self, name: &str) -> Result<()> {
        self.update(|ledger| {
            ledger.drop_tokens(name);
            if let Some(notes) = ledger.own.servers.get_mut(name) {
                notes.scopes.clear();
            }
        })
    }

    /// Forgets all of a server's sign-in.
    pub fn forget(&self, name: &str) -> Result<()> {
        self.update(|ledger| {
            ledger.drop_tokens(name);
            ledger.own.servers.remove(name);
        })
    }

    pub fn rename(&self, old: &str, new: &str) -> Result<()> {
        self.update(|ledger| {
            let (record, notes) = (ledger.shared.remove(old), ledger.own.servers.remove(old));
            ledger.shared.extend(record.map(|record| (new.to_owned(), record)));
            ledger.own.servers.extend(notes.map(|notes| (new.to_owned(), notes)));
        })
    }

    /// Sets aside the sign-ins that no entry of `config` matches any more, and lets old ones go. Of
    /// Jan's own records, only those under a name in `seen` are touched.
    pub fn set_aside_strays(&self, config: &Config, seen: &[&str]) -> Result<()> {
        self.update(|ledger| {
            let names = ledger.own.servers.keys().cloned().chain(seen.iter().map(|&name| name.to_owned()));
            for name in BTreeSet::from_iter(names) {
                let entry = config.entries.get(&name);
                // A bad entry may be half typed, and says nothing yet about its URL.
                let is_stray =
                    |resource: &str| entry.is_none_or(|entry| entry.launch.is_ok() && entry.draft.url != resource);
                let resource = ledger.record(&name).map(|record| record.resource).filter(|it| is_stray(it));
                let record = resource.as_ref().and_then(|_| ledger.shared.remove(&name));
                let notes = ledger
                    .own
                    .servers
                    .extract_if(name.clone()..=name.clone(), |_, notes| is_stray(&notes.resource))
                    .next();
                let notes = notes
                    .map(|(_, notes)| notes)
                    .filter(|notes| resource.as_ref().is_none_or(|it| *it == notes.resource));
                let notes =
                    notes.unwrap_or_else(|| Notes { resource: resource.unwrap_or_default(), ..Notes::default() });
                if record.is_some() || notes.keychain_item.is_some() {
                    ledger.own.set_aside.push(SetAside { name, at: now_seconds(), record, notes });
                }
            }
            let expired = ledger.own.set_aside.extract_if(.., |kept| !is_recent(kept));
            ledger.own.discarded_items.extend(expired.filter_map(|kept| kept.notes.keychain_item));
        })
    }

    /// The URLs for which a sign-in of this name is set aside, newest first.
    pub fn set_aside_urls(&self, name: &str) -> Result<Vec<String>> {
        let kept = Ledger::read(self.folder)?.own.set_aside.into_iter().rev();
        Ok(kept.filter(|kept| kept.name == name && is_recent(kept)).map(|kept| kept.notes.resource).collect())
    }

    /// Brings back the newest sign-in that was set aside for this name and URL.
    pub fn revive(&self, name: &str, url: &str) -> Result<()> {
        self.update(|ledger| {
            let at = ledger.own.set_aside.iter().rposition(|kept| kept.name == name && kept.notes.resource == url);
            if let Some(SetAside { name, record, notes, .. }) = at.map(|at| ledger.own.set_aside.remove(at)) {
                ledger.drop_tokens(&name);
                ledger.shared.extend(record.map(|record| (name.clone(), record)));
                ledger.own.servers.insert(name, notes);
            }
        })
    }

    fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> Result<T> {
        let old = Ledger::read(self.folder)?;
        let mut new = old.clone();
        let outcome = change(&mut new);
        new.write(self.folder, &old).map(|()| outcome)
    }
}

fn is_recent(kept: &SetAside) -> bool {
    now_seconds().saturating_sub(kept.at) < SET_ASIDE_SECONDS
}
