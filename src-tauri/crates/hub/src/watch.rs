//! Waiting for files to change, also ones that do not exist yet or whose links move.

use std::{path::PathBuf, sync::Arc};

use patchbay_config::FileWatcher;
use tokio::sync::Notify;

pub struct Watch {
    files: Vec<PathBuf>,
    changed: Arc<Notify>,
    watcher: Option<FileWatcher>,
}

impl Watch {
    pub fn start(files: Vec<PathBuf>) -> Self {
        let mut watch = Self { files, changed: Arc::default(), watcher: None };
        watch.renew();
        watch
    }

    /// Call this before each further reading of the files, so that no later change is missed.
    pub fn renew(&mut self) {
        while self.watcher.as_ref().is_none_or(FileWatcher::is_stale) {
            let changed = self.changed.clone();
            match FileWatcher::start(self.files.clone(), move || changed.notify_one()) {
                Ok(watcher) => self.watcher = Some(watcher),
                Err(error) => return tracing::warn!("outside edits will not show live: {error}"),
            }
        }
    }

    pub async fn changed(&self) {
        self.changed.notified().await;
    }
}
