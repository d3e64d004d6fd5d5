//! Notes in Markdown files. The files are the truth; each folder has an index and a thread of its own.

mod changes;
mod files;
mod index;
mod indexer;
mod layout;
mod links;
mod note_file;
mod rank;
#[cfg(test)]
mod tests;
mod unindexed;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use changes::Inbox;
pub use indexer::Indexed;
use indexer::Indexer;
pub use layout::{Layout, is_markdown};
use patchbay_api::{Error, Result, memory::Note};
use patchbay_config::file::cannot;
use tantivy::Searcher;
use tokio::sync::watch;
pub use unindexed::search_stores;

use crate::{
    found::Found,
    text::{
        markdown::link_target,
        query::{Query, Scope},
    },
    version::version_of,
};

/// A folder whose notes are indexed and watched for as long as it is held.
pub struct Folder {
    pub layout: Layout,
    inbox: Arc<Inbox>,
    state: watch::Receiver<Indexed>,
}

/// Where the index of a folder lives among all `indexes`.
pub fn index_folder(indexes: &Path, layout: &Layout) -> PathBuf {
    let identity = version_of(&format!("{} {}", layout.is_jan, layout.root.display()));
    indexes.join(format!("{}-{}", index::FORMAT, &identity[..16]))
}

impl Folder {
    pub fn open(layout: Layout, indexes: &Path) -> Self {
        let inbox = Arc::<Inbox>::default();
        let (sender, state) = watch::channel(Indexed::default());
        let indexer = Indexer {
            folder: index_folder(indexes, &layout),
            layout: layout.clone(),
            inbox: inbox.clone(),
            state: sender,
        };
        std::thread::spawn(move || indexer.run());
        Self { layout, inbox, state }
    }

    /// Asks the index to take in every change made so far, and follows it from there.
    pub fn follow(&self) -> Following<'_> {
        let ticket = self.inbox.post(|mail| {
            mail.asked += 1;
            mail.asked
        });
        Following { folder: self, state: self.state.clone(), ticket, seen: None }
    }

    pub async fn read(&self, id: &str) -> Result<Note> {
        let path = self.find(id).await?.ok_or_else(|| self.layout.no_note(id))?;
        self.with_files(move |layout| layout.open(&path)).await
    }

    /// The path of the note with this id or, failing that, with this name or title.
    pub async fn find(&self, id: &str) -> Result<Option<PathBuf>> {
        if Path::new(id).is_absolute() {
            return Ok(self.layout.locate(id).map(Path::to_owned));
        }
        let mut following = self.follow();
        loop {
            let name = id.to_owned();
            // In a link, `#` and `|` end the name. A title may hold them.
            let look_up = move |searcher: &Searcher| match rank::named(searcher, &name)? {
                None => rank::named(searcher, link_target(&name)),
                whole => Ok(whole),
            };
            let (path, progress) = following.next(look_up).await?;
            if path.is_some() || progress.is_none() {
                return Ok(path.map(PathBuf::from));
            }
        }
    }

    pub async fn with_files<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Layout) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let layout = self.layout.clone();
        tokio::task::spawn_blocking(move || job(&layout)).await.map_err(cannot("use", &self.layout.root))?
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.inbox.post(|mail| mail.closed = true);
    }
}

pub struct Following<'a> {
    folder: &'a Folder,
    state: watch::Receiver<Indexed>,
    ticket: u64,
    seen: Option<u64>,
}

impl Following<'_> {
    /// The hits now, and at each later call once they may have changed. With them comes the
    /// percentage indexed, if the index has not yet caught up.
    pub async fn search(&mut self, source: &str, query: &Query, limit: usize) -> Result<(Vec<Found>, Option<usize>)> {
        let (layout, source, query) = (self.folder.layout.clone(), source.to_owned(), query.clone());
        let root = layout.root.clone();
        let outcome = self.next(move |searcher| match query.scope {
            Some(Scope::Trash) => Ok(search_trash(&layout, &source, &query, limit)),
            _ => rank::search(searcher, &layout, &source, &query, limit),
        });
        let outcome = outcome.await?;
        if !self.folder.layout.is_jan {
            std::fs::read_dir(&root).map_err(cannot("read", &root))?;
        }
        Ok(outcome)
    }

    async fn next<T: Send + 'static>(
        &mut self,
        ask: impl Fn(&Searcher) -> tantivy::Result<T> + Clone + Send + 'static,
    ) -> Result<(T, Option<usize>)> {
        let mut was_rebuilt = false;
        loop {
            let (ticket, seen) = (self.ticket, self.seen);
            let is_news = |state: &Indexed| {
                let has_outcome = state.searcher.is_some() || state.error.is_some();
                has_outcome && seen != Some(state.revision) && (state.answered >= ticket || state.progress.is_some())
            };
            let Ok(state) = self.state.wait_for(is_news).await.map(|state| state.clone()) else {
                return std::future::pending().await;
            };
            self.seen = Some(state.revision);
            let Some(searcher) = state.searcher else { return Err(Error::failed(state.error.unwrap_or_default())) };
            let ask = ask.clone();
            let error = match tokio::task::spawn_blocking(move || ask(&searcher)).await {
                Ok(Ok(answer)) => return Ok((answer, state.progress)),
                Ok(Err(error)) => error.to_string(),
                Err(panic) => panic.to_string(),
            };
            if std::mem::replace(&mut was_rebuilt, true) {
                return Err(cannot("search", &self.folder.layout.root)(error));
            }
            self.folder.inbox.post(|mail| mail.damaged = true);
        }
    }
}

/// The trash is not indexed: it is small, and seldom searched.
fn search_trash(layout: &Layout, source: &str, query: &Query, limit: usize) -> Vec<Found> {
    let judged = layout.trashed().map(|file| Found::judge(query, source, file.into_candidate()));
    let mut hits =
        Vec::from_iter(judged.filter(|found| found.matches(query) && found.passes_filters(query)).take(limit));
    hits.iter_mut().for_each(|found| found.hit.trashed = true);
    hits
}
