//! Opening and changing single notes, whatever their source.

use std::sync::Arc;

use patchbay_api::{
    Error, ErrorCode, Result,
    memory::{Note, NoteDraft, Revision},
    state::ServerState,
    text::{one_line, printable},
};

use crate::{
    host::Host,
    local::Folder,
    services::Link,
    sources::{Memory, Place},
    text::markdown::split_tags,
    version::changed_since_read,
};

/// A source that can be asked now.
pub(crate) enum Store<'a> {
    Folder(Arc<Folder>),
    Server(Link<'a>),
}

impl Store<'_> {
    pub async fn read(&self, id: &str) -> Result<Note> {
        let note = match self {
            Self::Folder(folder) => folder.read(id).await?,
            Self::Server(link) => link.adapter.read(link, id).await?,
        };
        Ok(Note { body: printable(&note.body), ..note })
    }
}

impl Memory {
    async fn store<'a>(&self, host: &'a dyn Host, source: &str, only_reads: bool) -> Result<Store<'a>> {
        let (server, adapter) = match self.source(host, source).await?.place {
            Place::Folder(layout) => return Ok(Store::Folder(self.folder(&layout))),
            Place::Server(server, adapter) => (server, adapter),
        };
        let reason = server.failure.clone().unwrap_or_else(|| format!("“{}” is still connecting.", server.name));
        match server.state {
            ServerState::Ready => Ok(Store::Server(Link { only_reads, ..self.link(host, server, adapter) })),
            ServerState::NeedsSignIn => Err(Error::new(ErrorCode::NeedsSignIn, reason)),
            _ => Err(Error::failed(reason)),
        }
    }

    /// With no source, the first folder that has such a note.
    pub async fn read(&self, host: &dyn Host, source: Option<&str>, id: &str) -> Result<Note> {
        if let Some(source) = source {
            return self.store(host, source, true).await?.read(id).await;
        }
        for source in self.sources(host) {
            if let Place::Folder(layout) = source.place
                && let Some(path) = self.folder(&layout).find(id).await?
            {
                return Store::Folder(self.folder(&layout)).read(&layout.absolute(&path).to_string_lossy()).await;
            }
        }
        Err(Error::failed(format!(
            "This computer has no note “{}”. Name the source if it is a server's.",
            one_line(id, 200)
        )))
    }

    pub async fn create(&self, host: &dyn Host, source: &str, draft: NoteDraft) -> Result<Option<String>> {
        if draft.title.trim().is_empty() && draft.text.trim().is_empty() {
            return Err(Error::invalid("The note is empty. Give it a title or some text.").in_field("text"));
        }
        let draft = NoteDraft { tags: split_tags(&draft.tags), ..draft };
        match self.store(host, source, false).await? {
            Store::Folder(folder) => folder.with_files(move |files| files.create(&draft).map(Some)).await,
            Store::Server(link) => link.adapter.create(&link, &draft).await,
        }
    }

    pub async fn edit(
        &self,
        host: &dyn Host,
        source: &str,
        id: String,
        version: String,
        draft: NoteDraft,
    ) -> Result<()> {
        match self.store(host, source, false).await? {
            Store::Folder(folder) => folder.with_files(move |files| files.edit(&id, &version, &draft.text)).await,
            Store::Server(link) => {
                let current = link.adapter.read(&link, &id).await?;
                match &current.editable {
                    Some(editable) if editable.version == version => link.adapter.edit(&link, &current, &draft).await,
                    Some(_) => Err(changed_since_read()),
                    None => Err(Error::invalid("This note cannot be edited from Patchbay.")),
                }
            }
        }
    }

    /// Gives the id to restore it by.
    pub async fn trash(&self, host: &dyn Host, source: &str, id: String) -> Result<String> {
        match self.store(host, source, false).await? {
            Store::Folder(folder) => folder.with_files(move |files| files.trash(&id)).await,
            Store::Server(link) => link.adapter.trash(&link, &id).await.map(|()| id),
        }
    }

    pub async fn restore(&self, host: &dyn Host, source: &str, id: String) -> Result<String> {
        match self.store(host, source, false).await? {
            Store::Folder(folder) => folder.with_files(move |files| files.restore(&id)).await,
            Store::Server(link) => link.adapter.restore(&link, &id).await.map(|()| id),
        }
    }

    pub async fn history(&self, host: &dyn Host, source: &str, id: &str) -> Result<Vec<Revision>> {
        match self.store(host, source, true).await? {
            Store::Folder(_) => Err(Error::invalid("Files keep no history.")),
            Store::Server(link) => link.adapter.history(&link, id).await,
        }
    }
}
