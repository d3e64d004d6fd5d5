//! What a sandboxed command may see, whichever system enforces it.
#![cfg_attr(not(any(target_os = "linux", target_os = "macos")), allow(dead_code))]

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Result, bail, ensure};

use super::Launch;
use crate::{
    files::Root,
    git::{Repositories, is_real},
    private,
};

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
    repositories: OnceLock<Repositories>,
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
        Self {
            project,
            home,
            network,
            toolchains,
            hidden: root.hidden().to_vec(),
            loose_link,
            repositories: OnceLock::new(),
        }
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

    /// A program on `PATH`. One in the project could have been put there by an earlier command.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let on_path = which::which_all(name).into_iter().flatten();
        on_path
            .filter(|found| !found.starts_with(&self.project))
            .filter_map(|found| found.canonicalize().ok())
            .find(|real| !real.starts_with(&self.project))
    }

    /// Found once, before the first command: every command then keeps the same folders in place, so
    /// none can swap in a link while another's mounts are made.
    pub fn repositories(&self) -> &Repositories {
        self.repositories.get_or_init(|| Repositories::find(&self.project, &self.concealed(), self.program("git")))
    }

    /// What stays out of sight even inside the project: Jan's and Patchbay's folders and, if the
    /// project holds the home folder, the entries there in which programs keep their secrets.
    pub fn concealed(&self) -> Vec<PathBuf> {
        let mut all = [private::places(&self.home, &self.project), self.hidden.clone()].concat();
        all.sort();
        all.dedup_by(|inner, outer| inner.starts_with(outer));
        all
    }

    /// The folders between the project and what it conceals or locks. Renaming one would set that free.
    pub fn pinned(&self, concealed: &[PathBuf]) -> Vec<PathBuf> {
        let locked = self.repositories().locked.iter().filter(|path| is_real(path));
        let above = concealed.iter().chain(locked).flat_map(|path| path.ancestors().skip(1));
        let inside = above.filter(|folder| folder.starts_with(&self.project) && *folder != self.project);
        let mut pinned = Vec::from_iter(inside.map(Path::to_owned));
        pinned.sort();
        pinned.dedup();
        pinned
    }
}
