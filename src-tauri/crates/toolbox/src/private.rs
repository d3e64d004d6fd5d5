//! The entries of the home folder in which programs keep their secrets and start-up scripts.
//!
//! They are hidden from every tool when the project holds the home folder, as it does for a client
//! that starts its servers there.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

/// Beside every name that starts with a dot.
const NAMES: [&str; 3] = ["AppData", "Library", "snap"];

fn is_private(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || NAMES.iter().any(|private| name.eq_ignore_ascii_case(private))
}

/// Whether `path` is in such an entry, which need not exist yet.
pub fn holds(home: &Path, path: &Path) -> bool {
    path.strip_prefix(home).ok().and_then(|below| below.iter().next()).is_some_and(is_private)
}

/// Where in the project those that exist really are: `~/.ssh` may be a link to `~/dotfiles/ssh`.
pub fn places(home: &Path, project: &Path) -> Vec<PathBuf> {
    let entries = home.starts_with(project).then(|| fs::read_dir(home).ok()).flatten().into_iter().flatten().flatten();
    let real = entries.filter(|entry| is_private(&entry.file_name())).filter_map(|it| it.path().canonicalize().ok());
    real.filter(|path| path.starts_with(project) && !home.starts_with(path)).collect()
}
