//! Git's own files. Its hooks and configuration name programs, which it runs outside any sandbox
//! and which no diff shows, so tools may not change them.
#![cfg_attr(not(any(target_os = "linux", target_os = "macos")), allow(dead_code))]

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Makes git take its configuration and hooks from the folder that this file names.
const REDIRECT: &str = "commondir";
const MAX_SEARCHED_FOLDERS: usize = 5_000;
/// Each costs every command a few mounts.
const MAX_REPOSITORIES: usize = 50;

/// Whether `path` is, or is in, a `.git` or another folder that git keeps a repository in.
pub fn owns(project: &Path, path: &Path) -> bool {
    let mut steps = path.ancestors().filter(|step| !step.as_os_str().is_empty());
    steps.any(|step| is_dot_git(step) || is_repository(&project.join(step)))
}

fn is_dot_git(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))
}

fn is_repository(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && (folder.join("objects").is_dir() || folder.join(REDIRECT).is_file())
}

/// What a sandboxed command needs to commit, and what it may not change.
#[derive(Default)]
pub struct Repositories {
    /// Some need not exist.
    pub locked: Vec<PathBuf>,
    /// The user's name and address as variables, since `~/.gitconfig` is out of sight.
    pub identity: Vec<(String, String)>,
    /// Where a [`REDIRECT`] could only be a command's doing.
    main_folders: Vec<PathBuf>,
}

impl Repositories {
    /// The project's own, its submodules' and worktrees', and those below it, nearest first.
    pub fn find(project: &Path, concealed: &[PathBuf], git: Option<PathBuf>) -> Self {
        let mut found =
            Self { identity: git.map(|git| identity(&git, project)).unwrap_or_default(), ..Self::default() };
        let (mut unseen, mut repositories) = (VecDeque::from([project.to_owned()]), 0);
        for _ in 0..MAX_SEARCHED_FOLDERS {
            let Some(folder) = unseen.pop_front().filter(|_| repositories < MAX_REPOSITORIES) else { break };
            if is_repository(&folder) {
                repositories += 1;
                found.lock(&folder);
                unseen.extend(
                    ["modules", "worktrees"].map(|name| folder.join(name)).into_iter().filter(|it| is_real(it)),
                );
                continue;
            }
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
                if concealed.contains(&path) || entry.file_name() == "node_modules" {
                    continue;
                }
                match (is_dot_git(&path), kind.is_dir()) {
                    (true, true) => unseen.push_front(path),
                    (true, false) => found.locked.push(path),
                    (false, true) if unseen.len() < MAX_SEARCHED_FOLDERS => unseen.push_back(path),
                    (false, _) => {}
                }
            }
        }
        found
    }

    fn lock(&mut self, folder: &Path) {
        if !folder.join(REDIRECT).exists() {
            // Only what exists can be mounted read-only.
            let _ = fs::create_dir(folder.join("hooks"));
            self.main_folders.push(folder.to_owned());
        }
        self.locked.extend(["hooks", "config", "config.worktree", REDIRECT].map(|name| folder.join(name)));
    }

    /// A commit makes files beside `config`, so no mount can keep this one from being made there.
    pub fn remove_redirects(&self) {
        for folder in self.main_folders.iter().filter(|folder| is_real(folder)) {
            let _ = fs::remove_file(folder.join(REDIRECT));
        }
    }
}

/// Whether something is at `path`, with no link on the way.
pub fn is_real(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}

/// Reading the configuration runs nothing that it names.
fn identity(git: &Path, project: &Path) -> Vec<(String, String)> {
    let read = |key: &'static str| {
        let output = Command::new(git).args(["config", "--get", key]).current_dir(project).output().ok()?;
        output.status.success().then(|| (key, String::from_utf8_lossy(&output.stdout).trim_end().to_owned()))
    };
    let values = Vec::from_iter(["user.name", "user.email"].into_iter().filter_map(read));
    let mut variables = vec![("GIT_CONFIG_COUNT".to_owned(), values.len().to_string())];
    for (number, (key, value)) in values.into_iter().enumerate() {
        variables.push((format!("GIT_CONFIG_KEY_{number}"), key.to_owned()));
        variables.push((format!("GIT_CONFIG_VALUE_{number}"), value));
    }
    variables
}
