use std::{
    num::NonZeroUsize,
    path::{Component, Path},
};

use anyhow::{Context as _, Result, ensure};
use patchbay_api::{memory::Hit, text::one_line};
use rmcp::schemars;
use serde::Deserialize;

use super::{Store, bounded, checked_name};
use crate::{Workspace, files::Listing};

/// Jan's prefix for the notes that hold in every project.
const USER: &str = "user:";

/// List the notes remembered for this project, newest first. Names that start with `user:` hold in every project.
#[derive(Deserialize, schemars::JsonSchema)]
pub struct List {}

pub fn list(Workspace { store, .. }: &Workspace, _: List) -> Result<String> {
    let mut listing = Listing::new(usize::MAX);
    for hit in store.search("", usize::MAX)? {
        listing.push(&store.heading(&hit));
    }
    Ok(listing.finish("[There are no notes yet.]"))
}

/// Search the notes remembered for this project and for the user, best match first.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Words or a question. A phrase in double quotes must occur.
    query: String,
    /// How many notes to give at most. Default: 10.
    limit: Option<NonZeroUsize>,
}

pub fn search(Workspace { store, .. }: &Workspace, Search { query, limit }: Search) -> Result<String> {
    ensure!(query.contains(char::is_alphanumeric), "The query has no words. To see every note, use memory_list.");
    let limit = limit.map_or(10, NonZeroUsize::get);
    let mut listing = Listing::new(limit);
    for hit in store.search(&query, limit.saturating_add(1))? {
        listing.push(&format!("{}\n  {}", store.heading(&hit), hit.plain_snippet()));
    }
    Ok(listing.finish("[No note matches.]"))
}

/// Read a remembered note.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// Its name, as memory_list or memory_search gives it.
    name: String,
}

pub fn read(Workspace { store, .. }: &Workspace, Read { name }: Read) -> Result<String> {
    let (base, own_name) = match name.strip_prefix(USER) {
        Some(own_name) => (store.user.as_path(), own_name),
        None => (store.project.store(), name.as_str()),
    };
    // Notes that people or Jan made may lie deeper, or have other names, than those written here.
    let own_name = own_name.trim();
    let own_name = own_name.strip_suffix(".md").unwrap_or(own_name);
    ensure!(is_visible_below(own_name), "“{}” cannot be a name. memory_list gives the names.", one_line(&name, 200));
    let folder = base.join("memory");
    let mut text = super::read(&folder.join(format!("{own_name}.md")))?;
    if text.is_none() && patchbay_memory::is_markdown(own_name.as_ref()) {
        text = super::read(&folder.join(own_name))?;
    }
    text.map(bounded).with_context(|| format!("No note is named “{name}”. memory_list gives the names."))
}

/// Whether the name stays under its folder, and out of the trash and all else that is hidden there.
fn is_visible_below(name: &str) -> bool {
    let is_visible = |part| matches!(part, Component::Normal(part) if !part.as_encoded_bytes().starts_with(b"."));
    !name.is_empty() && Path::new(name).components().all(is_visible)
}

/// Remember a note for this project, in place of any with the same name.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    /// Such as `release-steps`, or with one folder, `decisions/database`.
    name: String,
    /// Markdown. The first line is the title.
    content: String,
}

pub fn write(Workspace { store, .. }: &Workspace, Write { name, content }: Write) -> Result<String> {
    ensure!(!name.starts_with(USER), "Only this project's notes can be written. Leave out “{USER}”.");
    let name = checked_name(&name, 2)?;
    let is_reserved = |part: &str| ["index", "memory", "node_modules"].contains(&part.to_lowercase().as_str());
    ensure!(!name.split('/').any(is_reserved), "The name “{name}” is reserved. Choose another.");
    store.write(&format!("memory/{name}.md"), &content)?;
    Ok(format!("Saved the note {name}."))
}

impl Store {
    fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        Ok(patchbay_memory::search_stores(&[self.project.store(), &self.user], query, limit)?)
    }

    /// The name that reads the note, and its title.
    fn heading(&self, hit: &Hit) -> String {
        let id = Path::new(&hit.id);
        let (prefix, path) = match id.strip_prefix(self.user.join("memory")) {
            Ok(path) => (USER, path),
            Err(_) => ("", id.strip_prefix(self.project.store().join("memory")).unwrap_or(id)),
        };
        let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        format!("{prefix}{}: {}", name.strip_suffix(".md").unwrap_or(&name), hit.title)
    }
}
