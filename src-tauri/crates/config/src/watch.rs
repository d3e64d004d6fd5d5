//! Noticing changes to files, whether they are made in place or by rename.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::file::follow_links;

/// Watches the files' folders, since a rename leaves a watch on the file itself behind.
pub struct FileWatcher {
    _watcher: RecommendedWatcher,
    files: Vec<PathBuf>,
    places: BTreeSet<PathBuf>,
}

impl FileWatcher {
    pub fn start(files: Vec<PathBuf>, on_change: impl Fn() + Send + 'static) -> notify::Result<Self> {
        let places = places_of(&files);
        let watched = places.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let concerns_us = |event: Event| {
                // Reading a file is an event too, and would make each reload cause the next.
                event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(|at| watched.contains(at)))
            };
            if event.map_or(true, concerns_us) {
                on_change();
            }
        })?;
        for folder in BTreeSet::from_iter(places.iter().filter_map(|place| place.parent())) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Self { _watcher: watcher, files, places })
    }

    /// Whether a link now leads elsewhere or a folder has appeared, so that a new watcher is needed.
    pub fn is_stale(&self) -> bool {
        places_of(&self.files) != self.places
    }
}

/// Each file, and what it links to, spelled as events spell them. The first missing folder on the way
/// to a file stands for it.
fn places_of(files: &[PathBuf]) -> BTreeSet<PathBuf> {
    let spelled = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let place = |path: &Path| path.ancestors().find_map(spelled);
    files.iter().flat_map(|file| [place(file), place(&follow_links(file))]).flatten().collect()
}
