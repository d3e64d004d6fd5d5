//! Going through a folder's files as git would list them, by handles and never through a link.

use std::{
    ffi::{OsStr, OsString},
    io::{self, ErrorKind, Read},
    path::Path,
    time::{Duration, Instant},
};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, FileType};
use globset::{GlobBuilder, GlobMatcher};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use patchbay_config::file;

use super::{Listing, Root, root::open_file};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_DEPTH: usize = 100;

/// What a walk met.
pub struct Met<'a> {
    pub dir: &'a Dir,
    pub name: &'a OsStr,
    pub kind: FileType,
    /// From the project's root.
    pub path: &'a Path,
    /// From where the walk began.
    pub below: &'a Path,
}

/// A pattern without a slash matches a name at any depth.
pub struct Glob {
    matcher: GlobMatcher,
    is_path: bool,
}

impl Glob {
    pub fn new(pattern: &str) -> anyhow::Result<Self> {
        anyhow::ensure!(pattern.len() <= 1_024, "A glob can have 1,024 characters at most.");
        let glob = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build()?;
        Ok(Self { matcher: glob.compile_matcher(), is_path: pattern.contains('/') })
    }

    pub fn matches(&self, met: &Met) -> bool {
        match self.is_path {
            true => self.matcher.is_match(met.below) || self.matcher.is_match(met.path),
            false => self.matcher.is_match(met.name),
        }
    }
}

/// What is in the folder at `path`, by name, without what is hidden.
pub fn entries(root: &Root, dir: &Dir, path: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries = dir.entries()?.flatten().filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?)));
    let mut entries = Vec::from_iter(entries.filter(|(name, _)| !root.hides(&path.join(name))));
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// A path as one line of a reply, with slashes on every system and one after a folder.
pub fn shown(path: &Path, is_folder: bool) -> String {
    let names = Vec::from_iter(path.iter().map(OsStr::to_string_lossy));
    names.join("/").replace('\n', "\\n") + if is_folder { "/" } else { "" }
}

/// Lets `visit` fill the listing from all at or under `start`, until it is full. What is named
/// outright is visited even if it is ignored.
pub fn walk(
    root: &Root,
    start: &str,
    listing: &mut Listing,
    visit: &mut dyn FnMut(&Met, &mut Listing),
) -> io::Result<()> {
    let start = root.resolve(start)?;
    if let Some((folder, name)) = start.parent().zip(start.file_name()) {
        let dir = root.folder(folder)?;
        let kind = dir.symlink_metadata(name)?.file_type();
        if !kind.is_dir() {
            visit(&Met { dir: &dir, name, kind, path: &start, below: Path::new(name) }, listing);
            return Ok(());
        }
    }
    let mut rules = Vec::new();
    for above in start.ancestors().skip(1) {
        rules.insert(0, ignore_rules(&root.folder(above)?, above));
    }
    let mut walk = Walk { root, start: &start, rules, began: Instant::now(), listing, visit };
    match walk.folder(&root.folder(&start)?, &start) {
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            listing.notes.push(format!("The search stopped after {} s. Give a narrower path.", TIME_LIMIT.as_secs()));
            Ok(())
        }
        outcome => outcome,
    }
}

struct Walk<'a> {
    root: &'a Root,
    start: &'a Path,
    /// Those of each folder from the root down.
    rules: Vec<Gitignore>,
    began: Instant,
    listing: &'a mut Listing,
    visit: &'a mut dyn FnMut(&Met, &mut Listing),
}

impl Walk<'_> {
    fn folder(&mut self, dir: &Dir, at: &Path) -> io::Result<()> {
        if self.rules.len() > MAX_DEPTH {
            return Err(io::Error::other(format!("it is more than {MAX_DEPTH} folders deep")));
        }
        let entries = entries(self.root, dir, at)?;
        self.rules.push(ignore_rules(dir, at));
        for (name, kind) in entries {
            if self.listing.is_cut {
                break;
            }
            if self.began.elapsed() > TIME_LIMIT {
                return Err(ErrorKind::TimedOut.into());
            }
            let path = at.join(&name);
            if name == ".git" || self.is_ignored(&path, kind.is_dir()) {
                continue;
            }
            let below = path.strip_prefix(self.start).unwrap_or(&path);
            (self.visit)(&Met { dir, name: &name, kind, path: &path, below }, self.listing);
            if kind.is_dir() {
                match dir.open_dir_nofollow(&name).and_then(|inner| self.folder(&inner, &path)) {
                    Err(error) if error.kind() != ErrorKind::TimedOut => self.listing.passed_over(&path, &error),
                    outcome => outcome?,
                }
            }
        }
        self.rules.pop();
        Ok(())
    }

    /// The nearest rule that speaks of the path decides.
    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// A line that is no pattern is passed over, as git does.
fn ignore_rules(dir: &Dir, at: &Path) -> Gitignore {
    let mut bytes = Vec::new();
    let _ = open_file(dir, ".gitignore".as_ref(), file::MAX_BYTES).and_then(|mut file| file.read_to_end(&mut bytes));
    let mut rules = GitignoreBuilder::new(at);
    for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
        let _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
