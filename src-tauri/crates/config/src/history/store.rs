//! The history on disk: `history.json`, and in `history/` a plain copy of each version.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::PathBuf,
    time::UNIX_EPOCH,
};

use patchbay_api::Result;
use serde::Deserialize;

use super::{
    History,
    content::Content,
    index::{Index, Kept, MAX_TOTAL_BYTES, Origin},
};
use crate::{Settings, file};

const VERSION: u32 = 1;

impl History<'_> {
    pub fn index_path(&self) -> PathBuf {
        self.0.own_dir().join("history.json")
    }

    fn copies(&self) -> PathBuf {
        self.0.own_dir().join("history")
    }

    fn copy_path(&self, id: u64) -> PathBuf {
        self.copies().join(format!("{id}.json"))
    }

    pub(super) fn bytes(&self, kept: &Kept) -> Result<Option<Vec<u8>>> {
        let path = self.copy_path(kept.id);
        kept.size.map(|_| file::read(&path, file::MAX_BYTES)).transpose().map_err(file::cannot("read", &path))
    }

    pub(super) fn load(&self) -> Result<Index> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = self.index_path();
        let bytes = file::if_present(file::read(&path, MAX_TOTAL_BYTES)).map_err(file::cannot("read", &path))?;
        let text = file::decode(&bytes.unwrap_or_default()).unwrap_or_default();
        if serde_json::from_str(&text).is_ok_and(|Versioned { version }| version > VERSION) {
            return Err(file::cannot("read", &path)("a newer Patchbay wrote it; upgrade this one"));
        }
        Ok(serde_json::from_str(&text).unwrap_or_else(|_| self.index_of_copies()))
    }

    /// Stands in for an index that is missing or damaged, so that no copy is lost with it.
    fn index_of_copies(&self) -> Index {
        let id_of = |path: &PathBuf| path.file_name()?.to_str()?.strip_suffix(".json")?.parse::<u32>().ok();
        let copies = BTreeMap::from_iter(self.files().filter_map(|path| Some((u64::from(id_of(&path)?), path))));
        let (mut index, mut base) = (Index::default(), None);
        for (id, path) in copies {
            let Ok(bytes) = file::read(&path, file::MAX_BYTES) else { continue };
            let content = Content::of(Some(bytes));
            index.last_id = id.saturating_sub(1);
            index.add(&content, base.as_ref().map(|(id, base)| (*id, base)), Origin::Found, &Settings::default());
            let written =
                path.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
            if let (Some(kept), Some(written)) = (index.versions.last_mut(), written) {
                kept.at = written.as_millis() as u64;
            }
            if content.servers().is_some() {
                base = Some((id, content));
            }
        }
        index
    }

    /// `latest` is the content of the index's last version.
    pub(super) fn save(&self, index: &mut Index, latest: Option<&[u8]>) -> Result<()> {
        let (path, copy) = (self.index_path(), self.copy_path(index.last_id));
        file::create_private_folder(&self.copies()).map_err(file::cannot("write", &self.copies()))?;
        if let Some(latest) = latest {
            file::replace_private(&copy, latest).map_err(file::cannot("write", &copy))?;
        }
        index.version = VERSION;
        index.prune();
        file::replace_private(&path, &serde_json::to_vec(index)?).map_err(file::cannot("write", &path))?;

        let named = index.versions.iter().filter(|kept| kept.size.is_some()).map(|kept| self.copy_path(kept.id));
        let named = HashSet::<PathBuf>::from_iter(named);
        self.files().filter(|path| !named.contains(path)).for_each(|path| drop(fs::remove_file(path)));
        Ok(())
    }

    /// Marks `bytes` as Patchbay's own before they are written. If a kill or a full disk then keeps
    /// them out of the history, whoever finds them does not take a removal for a vanishing. The mark
    /// is an empty file, which needs no room, and the next save removes it.
    pub(crate) fn announce(&self, bytes: &[u8]) {
        let _ = file::create_private_folder(&self.copies()).and_then(|()| fs::write(self.mark_path(bytes), ""));
    }

    pub(super) fn was_announced(&self, bytes: &[u8]) -> bool {
        self.mark_path(bytes).exists()
    }

    fn mark_path(&self, bytes: &[u8]) -> PathBuf {
        self.copies().join(format!("{:x}.ours", BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes)))
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.copies()).into_iter().flatten().flatten().map(|found| found.path())
    }
}
