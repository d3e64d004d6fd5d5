use std::sync::Arc;

use patchbay_api::{
    Error, Handle, Result, Updates,
    servers::{AddServer, Draft, EditServer, GetDraft, ReadPasted, RemoveServer, RepairConfig, SetActive, UndoRemove},
};
use patchbay_config::{read_pasted, secrets, with_tilde};

use crate::{Edits, session::Session};

const REMOVALS_KEPT: usize = 20;

impl Handle<GetDraft> for Session {
    async fn handle(&self, GetDraft { name, show_secrets }: GetDraft, _: Updates<()>) -> Result<Draft> {
        let draft = self.hub.model.lock().server(&name)?.entry.draft.clone();
        Ok(if show_secrets { draft } else { secrets::masked(&draft) })
    }
}

impl Handle<ReadPasted> for Session {
    async fn handle(&self, ReadPasted { text }: ReadPasted, _: Updates<()>) -> Result<Vec<Draft>> {
        read_pasted(&text)
    }
}

impl Handle<AddServer> for Session {
    async fn handle(&self, AddServer { draft }: AddServer, _: Updates<()>) -> Result<()> {
        self.edit(|edits| edits.add(draft, false)).await
    }
}

impl Handle<EditServer> for Session {
    async fn handle(&self, EditServer { name, draft }: EditServer, _: Updates<()>) -> Result<()> {
        self.edit(move |edits| edits.edit(&name, |entry| (draft.clone(), entry.active))).await
    }
}

impl Handle<SetActive> for Session {
    async fn handle(&self, SetActive { name, active }: SetActive, _: Updates<()>) -> Result<()> {
        self.edit(move |edits| edits.set_active(&name, active)).await
    }
}

impl Handle<RemoveServer> for Session {
    async fn handle(&self, RemoveServer { name }: RemoveServer, _: Updates<()>) -> Result<()> {
        let removal = self.edit(move |edits| edits.remove(&name)).await?;
        let removed = &mut self.hub.model.lock().removed;
        removed.push_front(Arc::new(removal));
        removed.truncate(REMOVALS_KEPT);
        Ok(())
    }
}

impl Handle<UndoRemove> for Session {
    async fn handle(&self, UndoRemove { name }: UndoRemove, _: Updates<()>) -> Result<()> {
        let removal = self.hub.model.lock().removed.iter().find(|removal| removal.0.entry.draft.name == name).cloned();
        let removal = removal.ok_or_else(|| Error::failed("That removal can no longer be undone."))?;
        self.edit(move |edits| edits.undo_remove(&removal)).await
    }
}

impl Handle<RepairConfig> for Session {
    async fn handle(&self, _: RepairConfig, _: Updates<()>) -> Result<String> {
        Ok(with_tilde(&self.edit(Edits::repair).await?))
    }
}
