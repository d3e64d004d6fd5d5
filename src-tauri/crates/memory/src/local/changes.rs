//! Learning from the system which files changed.
//!
//! The system reports late. To be sure of having heard of every change made so far, the indexer
//! makes a change of its own, to a marker file, and waits until that is reported too.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::{Condvar, Mutex};

use super::layout::Layout;

/// Beyond this many changed paths, looking at every file is as cheap.
const MAX_PATHS: usize = 5000;
const MARKER_LIMIT: Duration = Duration::from_secs(1);
/// An editor saves in several steps.
const SETTLE: Duration = Duration::from_millis(100);

/// What the indexer has been told and has not yet dealt with.
#[derive(Default)]
pub struct Inbox {
    pub mail: Mutex<Mail>,
    pub bell: Condvar,
}

#[derive(Default)]
pub struct Mail {
    /// Relative to the root. The empty path stands for everything.
    changed: BTreeSet<PathBuf>,
    marker_seen: u64,
    /// Counts the searches that have asked for the index to catch up.
    pub asked: u64,
    pub damaged: bool,
    pub closed: bool,
}

impl Inbox {
    pub fn post<T>(&self, write: impl FnOnce(&mut Mail) -> T) -> T {
        let outcome = write(&mut self.mail.lock());
        self.bell.notify_all();
        outcome
    }

    /// Returns once a search after `answered` waits, or changes have settled; `None` when closed.
    pub fn wait(&self, answered: u64) -> Option<u64> {
        let is_calm = |mail: &mut Mail| mail.asked == answered && !mail.closed && !mail.damaged;
        let mut mail = self.mail.lock();
        self.bell.wait_while(&mut mail, |mail| is_calm(mail) && mail.changed.is_empty());
        self.bell.wait_while_for(&mut mail, is_calm, SETTLE);
        (!mail.closed).then_some(mail.asked)
    }
}

impl Mail {
    /// Forgets what the last index was told, and with `at_once` calls for a new one unasked.
    pub fn restart(&mut self, at_once: bool) {
        self.damaged = false;
        self.marker_seen = 0;
        self.changed = BTreeSet::from_iter(at_once.then(PathBuf::new));
    }

    fn note_change(&mut self, path: &Path) {
        if self.changed.len() >= MAX_PATHS {
            self.changed = BTreeSet::from([PathBuf::new()]);
        }
        self.changed.insert(path.to_owned());
    }
}

pub struct Changes {
    layout: Layout,
    inbox: Arc<Inbox>,
    markers: PathBuf,
    /// `None` if the system has no watches to spare. Each search then looks at every file.
    watcher: Option<RecommendedWatcher>,
    watched_trees: BTreeSet<PathBuf>,
}

impl Changes {
    pub fn watch(layout: &Layout, inbox: &Arc<Inbox>, markers: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&markers)?;
        inbox.post(|mail| mail.note_change(Path::new("")));
        let handler = {
            let (layout, inbox, markers) = (layout.clone(), inbox.clone(), markers.clone());
            move |event| receive(&layout, &inbox, &markers, event)
        };
        let watcher = RecommendedWatcher::new(handler, Config::default().with_event_kinds(EventKindMask::CORE))
            .and_then(|mut watcher| watcher.watch(&markers, RecursiveMode::NonRecursive).map(|()| watcher))
            .inspect_err(|error| tracing::warn!("cannot watch {}: {error}", layout.root.display()));
        Ok(Self {
            layout: layout.clone(),
            inbox: inbox.clone(),
            markers,
            watcher: watcher.ok(),
            watched_trees: BTreeSet::new(),
        })
    }

    /// Waits until every change made before this call has been reported.
    pub fn flush(&self, number: u64) -> io::Result<()> {
        if self.watcher.is_none() {
            return Ok(());
        }
        let marker = self.markers.join(number.to_string());
        fs::File::create(&marker)?;
        let mut mail = self.inbox.mail.lock();
        if self.inbox.bell.wait_while_for(&mut mail, |mail| mail.marker_seen < number, MARKER_LIMIT).timed_out() {
            mail.note_change(Path::new(""));
        }
        drop(mail);
        fs::remove_file(marker)
    }

    /// The paths to look at again, none of them under another.
    pub fn take(&mut self) -> Vec<PathBuf> {
        let mut changed = std::mem::take(&mut self.inbox.mail.lock().changed);
        for tree in self.layout.trees() {
            let path = self.layout.relative(&tree).unwrap_or(Path::new("")).to_owned();
            // The tree itself may have been removed or replaced, and its watch with it.
            if path.ancestors().any(|above| changed.contains(above)) && self.watched_trees.remove(&tree) {
                self.watcher.iter_mut().for_each(|watcher| drop(watcher.unwatch(&tree)));
            }
            if !self.watched_trees.contains(&tree) {
                self.watch_tree(tree);
                changed.insert(path);
            }
        }
        let mut paths = Vec::from_iter(changed);
        paths.dedup_by(|path, above| path.starts_with(above));
        paths
    }

    /// A tree that is not there yet is awaited from the nearest folder above it.
    fn watch_tree(&mut self, tree: PathBuf) {
        let Some(watcher) = &mut self.watcher else { return };
        if let Some(above) = tree.ancestors().skip(1).find(|above| above.is_dir()).filter(|_| !tree.is_dir()) {
            let _ = watcher.watch(above, RecursiveMode::NonRecursive);
        }
        if watcher.watch(&tree, RecursiveMode::Recursive).is_ok() {
            self.watched_trees.insert(tree);
        }
    }
}

fn receive(layout: &Layout, inbox: &Inbox, markers: &Path, event: notify::Result<Event>) {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return inbox.post(|mail| mail.note_change(Path::new("")));
    };
    for path in &event.paths {
        if let Some(number) = path.strip_prefix(markers).ok().and_then(|name| name.to_str()?.parse::<u64>().ok()) {
            inbox.post(|mail| mail.marker_seen = mail.marker_seen.max(number));
        } else if layout.root.starts_with(path) {
            inbox.post(|mail| mail.note_change(Path::new("")));
        } else if let Some(path) = layout.relative(path).filter(|path| layout.may_hold_notes(path)) {
            inbox.post(|mail| mail.note_change(path));
        }
    }
}
