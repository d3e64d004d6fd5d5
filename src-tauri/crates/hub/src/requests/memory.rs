use std::path::Path;

use patchbay_api::{
    Handle, Result, Updates,
    memory::{
        AddNoteFolder, CreateNote, EditNote, Note, NoteHistory, ReadNote, RemoveNoteFolder, RestoreNote, Results,
        Revision, SearchMemory, SetExcluded, TrashNote, WatchSearch,
    },
};
use patchbay_config::{Settings, settings::existing_folder};
use patchbay_memory::Mode;

use crate::session::Session;

impl Handle<SearchMemory> for Session {
    async fn handle(&self, SearchMemory { search }: SearchMemory, updates: Updates<Results>) -> Result<Results> {
        self.check_settings()?;
        self.hub.memory.search(self, search, Mode::Once, updates).await
    }
}

impl Handle<WatchSearch> for Session {
    async fn handle(&self, WatchSearch { search, typing }: WatchSearch, updates: Updates<Results>) -> Result<()> {
        self.check_settings()?;
        self.hub.memory.search(self, search, Mode::Live { typing }, updates).await.map(drop)
    }
}

impl Handle<SetExcluded> for Session {
    async fn handle(&self, SetExcluded { source, excluded }: SetExcluded, _: Updates<()>) -> Result<()> {
        self.edit_settings(move |settings| {
            settings.memory_excluded.retain(|name| !name.eq_ignore_ascii_case(&source));
            settings.memory_excluded.extend(excluded.then_some(source));
            Ok(())
        })
        .await
    }
}

impl Handle<AddNoteFolder> for Session {
    async fn handle(&self, AddNoteFolder { path }: AddNoteFolder, _: Updates<()>) -> Result<()> {
        self.edit_settings(move |settings| {
            let added = existing_folder(&path)?;
            settings.memory_folders.retain(|folder| *folder != added);
            settings.memory_folders.push(added);
            Ok(())
        })
        .await
    }
}

impl Handle<RemoveNoteFolder> for Session {
    async fn handle(&self, RemoveNoteFolder { source }: RemoveNoteFolder, _: Updates<()>) -> Result<()> {
        let root = self.hub.memory.folder_of(self, &source)?;
        self.edit_settings(move |settings| {
            settings.memory_folders.retain(|folder| Path::new(folder) != root);
            settings.memory_excluded.retain(|name| !name.eq_ignore_ascii_case(&source));
            Ok(())
        })
        .await
    }
}

impl Handle<ReadNote> for Session {
    async fn handle(&self, ReadNote { source, id }: ReadNote, _: Updates<()>) -> Result<Note> {
        self.hub.memory.read(self, source.as_deref(), &id).await
    }
}

impl Handle<CreateNote> for Session {
    async fn handle(&self, CreateNote { source, draft }: CreateNote, _: Updates<()>) -> Result<Option<String>> {
        self.hub.memory.create(self, &source, draft).await
    }
}

impl Handle<EditNote> for Session {
    async fn handle(&self, EditNote { source, id, version, draft }: EditNote, _: Updates<()>) -> Result<()> {
        self.hub.memory.edit(self, &source, id, version, draft).await
    }
}

impl Handle<TrashNote> for Session {
    async fn handle(&self, TrashNote { source, id }: TrashNote, _: Updates<()>) -> Result<String> {
        self.hub.memory.trash(self, &source, id).await
    }
}

impl Handle<RestoreNote> for Session {
    async fn handle(&self, RestoreNote { source, id }: RestoreNote, _: Updates<()>) -> Result<String> {
        self.hub.memory.restore(self, &source, id).await
    }
}

impl Handle<NoteHistory> for Session {
    async fn handle(&self, NoteHistory { source, id }: NoteHistory, _: Updates<()>) -> Result<Vec<Revision>> {
        self.hub.memory.history(self, &source, &id).await
    }
}

impl Session {
    /// The settings say which sources are left out, so none is asked while they cannot be read.
    pub(crate) fn check_settings(&self) -> Result<()> {
        let has_problems = !self.hub.model.lock().files.problems.is_empty();
        if has_problems { Settings::load(&self.hub.folder).map(drop) } else { Ok(()) }
    }

    pub(super) async fn edit_settings(
        &self,
        change: impl FnOnce(&mut Settings) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let folder = self.hub.folder.clone();
        self.edit(move |_| Settings::update(&folder, change)).await
    }
}
