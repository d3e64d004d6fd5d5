//! What a sandboxed command may see, whichever system enforces it.
#![cfg_attr(not(any(target_os = "linux", target_os = "macos")), allow(dead_code))]

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};

use super::Launch;
use crate::files::Root;

/// The parts of the home folder that hold programs and no credentials. They can be read.
const TOOLCHAINS: &[&str] = &[
    ".asdf",
    ".bun/bin",
    ".cargo/bin",
    ".cargo/registry",
    ".deno/bin",
    ".local/bin",
    ".local/share/fnm",
    ".local/share/mise",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".nvm",
    ".pyenv",
    ".rbenv",
    ".rustup",
    ".sdkman/candidates",
    ".volta",
    "go/bin",
    "go/pkg/mod",
];

pub struct Sandbox {
    pub project: PathBuf,
    pub home: PathBuf,
    pub network: bool,
    /// Where each really is, and where it is looked for.
    pub toolchains: Vec<(PathBuf, PathBuf)>,
    hidden: Vec<PathBuf>,
    /// A link in the project on the way to a hidden folder. No mount can keep a link in its place.
    loose_link: Option<PathBuf>,
}

impl Sandbox {
    /// Links are followed now, before any command has had the chance to move one.
    pub fn new(root: &Root, hidden: &[&Path], home: &Path, network: bool) -> Self {
        let (project, home) = (root.path().to_owned(), home.canonicalize().unwrap_or_else(|_| home.to_owned()));
        let found = TOOLCHAINS.iter().filter_map(|name| Some((home.join(name).canonicalize().ok()?, home.join(name))));
        let apart = found.filter(|(real, named)| !real.starts_with(&project) && !named.starts_with(&project));
        let toolchains = apart.collect();
        let is_in_project = |link: &Path| {
            link.parent()
                .and_then(|folder| folder.canonicalize().ok())
                .is_some_and(|folder| folder.starts_with(&project))
        };
        let mut ways = hidden.iter().flat_map(|folder| folder.ancestors());
        let loose_link = ways.find(|step| step.is_symlink() && is_in_project(step)).map(Path::to_owned);
        Self { project, home, network, toolchains, hidden: root.hidden().to_vec(), loose_link }
    }

    pub(super) fn launch(&self, script: &str) -> Result<Launch> {
        ensure!(self.project.parent().is_some(), "the project is the whole disk, so nothing would be kept out");
        if let Some(link) = &self.loose_link {
            bail!(
                "a command could replace the link {}, which leads to Jan's files; a narrower project avoids that",
                link.display()
            );
        }
        #[cfg(target_os = "linux")]
        return super::bubblewrap::launch(self, script);
        #[cfg(target_os = "macos")]
        return super::seatbelt::launch(self, script);
        #[cfg(not(any(target_os = "linux", target_os = "macos")))]
        {
            let _ = script;
            bail!("Patchbay has none for this system")
        }
    }

    /// What stays out of sight even inside the project: Jan's and Patchbay's folders and, if the
    /// project holds the home folder, the entries there in which programs keep their secrets.
    pub fn concealed(&self) -> Vec<PathBuf> {
        let in_home = self.home.starts_with(&self.project).then(|| fs::read_dir(&self.home).ok()).flatten();
        let private = in_home.into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name();
            name.as_encoded_bytes().starts_with(b".") || name == "Library" || name == "snap"
        });
        let private = private.filter_map(|entry| entry.path().canonicalize().ok());
        let private = private.filter(|path| path.starts_with(&self.project) && !self.home.starts_with(path));
        let mut all = Vec::from_iter(private.chain(self.hidden.iter().cloned()));
        all.sort();
        all.dedup_by(|inner, outer| inner.starts_with(outer));
        all
    }

    /// The folders between the project and what it conceals. Renaming one would bring that to light.
    pub fn pinned(&self, concealed: &[PathBuf]) -> Vec<PathBuf> {
        let above = concealed.iter().flat_map(|path| path.ancestors().skip(1));
        let inside = above.filter(|folder| folder.starts_with(&self.project) && *folder != self.project);
        let mut pinned = Vec::from_iter(inside.map(Path::to_owned));
        pinned.sort();
        pinned.dedup();
        pinned
    }
}
