//! Searching a few of Jan's stores by reading every note, for a caller with no hub and so no index.

use std::path::Path;

use patchbay_api::{Result, memory::Hit};

use super::{Layout, note_file::NoteFile};
use crate::{
    found::Found,
    text::query::{Query, Scope},
};

/// Each store is a folder with `memory/` in it. Best first, and among equals newest first.
pub fn search_stores(stores: &[&Path], query: &str, limit: usize) -> Result<Vec<Hit>> {
    let query = Query::parse(query)?;
    let mut hits = Vec::new();
    for store in stores {
        let layout = Layout { root: store.into(), is_jan: true };
        let files =
            layout.notes(Path::new("memory"), |_| {}).map(|(path, _)| NoteFile::read_or_name(&layout, path.as_ref()));
        let files = files.filter(|file| file.archived || query.scope != Some(Scope::Archived));
        let judged = files.map(|file| Found::judge(&query, "", file.into_candidate()));
        let matching = judged.filter(|found| found.matches(&query) && found.passes_filters(&query));
        hits.extend(matching.map(|found| (found.relevance, found.hit)));
    }
    hits.sort_by(|(a, one), (b, other)| b.total_cmp(a).then((other.date, &one.id).cmp(&(one.date, &other.id))));
    Ok(hits.into_iter().map(|(_, hit)| hit).take(limit).collect())
}
