use std::{io, num::NonZeroUsize};

use anyhow::Result;
use rmcp::schemars;
use serde::Deserialize;

use super::{
    Listing, cannot,
    walk::{Glob, Met, entries, shown, walk},
};
use crate::Workspace;

/// List a folder in the project. Folders end in a slash.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ls {
    /// The folder. Default: the project.
    path: Option<String>,
    /// How many entries to list at most. Default: 500.
    limit: Option<NonZeroUsize>,
}

pub fn ls(Workspace { root, .. }: &Workspace, Ls { path, limit }: Ls) -> Result<String> {
    let path = path.as_deref().unwrap_or(".");
    let list = || -> io::Result<_> {
        let folder = root.resolve(path)?;
        let mut listing = Listing::new(limit.map_or(500, NonZeroUsize::get));
        for (name, kind) in entries(root, &root.folder(&folder)?, &folder)? {
            let leads_to_folder = || root.resolve(folder.join(&name)).and_then(|target| root.folder(&target)).is_ok();
            if !listing.push(&shown(name.as_ref(), kind.is_dir() || (kind.is_symlink() && leads_to_folder()))) {
                break;
            }
        }
        Ok(listing.finish("[The folder is empty.]"))
    };
    list().map_err(cannot("list", path))
}

/// Find files and folders in the project by a glob. What .gitignore names is left out.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    /// Such as `src/**/*.test.{js,ts}`. One without a slash, such as `*.rs`, matches names at any depth.
    pattern: String,
    /// The folder to look in. Default: the project.
    path: Option<String>,
    /// How many paths to list at most. Default: 1000.
    limit: Option<NonZeroUsize>,
}

pub fn find(workspace: &Workspace, Find { pattern, path, limit }: Find) -> Result<String> {
    let (glob, path) = (Glob::new(&pattern)?, path.as_deref().unwrap_or("."));
    let mut listing = Listing::new(limit.map_or(1_000, NonZeroUsize::get));
    let mut visit = |met: &Met, listing: &mut Listing| {
        if glob.matches(met) {
            listing.push(&shown(met.path, met.kind.is_dir()));
        }
    };
    walk(&workspace.root, path, &mut listing, &mut visit).map_err(cannot("search", path))?;
    Ok(listing.finish("[Nothing matches.]"))
}
