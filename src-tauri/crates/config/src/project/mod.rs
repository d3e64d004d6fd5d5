//! A project folder as Jan's terminal agent sees it: its store, and the policy in its `agent.toml`.

mod policy;

use std::path::{Path, PathBuf};

use patchbay_api::{Error, Result};
pub use policy::ToolPolicy;
pub(crate) use policy::parse_toml;

use crate::file;

#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    checkout: PathBuf,
    store: PathBuf,
}

impl Project {
    pub fn at(folder: &Path) -> Result<Self> {
        let root = folder.canonicalize().map_err(file::cannot("use the project folder", folder))?;
        if !root.is_dir() {
            return Err(file::cannot("use the project folder", folder)("it is not a folder"));
        }
        let home =
            dirs::home_dir().ok_or_else(|| Error::failed("There is no home folder for Jan's store. Set HOME."))?;
        let store_of = |folder: &Path| home.join(".jan").join("projects").join(slug(folder));
        // Earlier releases gave a folder inside a worktree a store of its own, which stays in use.
        let keeps_own = !root.join(".git").exists() && store_of(&root).exists();
        let checkout = in_main_checkout(&root).filter(|_| !keeps_own).unwrap_or_else(|| root.clone());
        Ok(Self { store: store_of(&checkout), root, checkout })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that the store is named for: the root or, in a linked worktree, its twin in the main checkout.
    pub fn checkout(&self) -> &Path {
        &self.checkout
    }

    /// `~/.jan/projects/<slug>`, which may not exist yet.
    pub fn store(&self) -> &Path {
        &self.store
    }

    pub fn policy_path(&self) -> PathBuf {
        self.store.join("agent.toml")
    }

    /// Where Jan would fall back to its defaults this fails, as a policy that cannot be read may
    /// be a strict one.
    pub fn tool_policy(&self) -> Result<ToolPolicy> {
        let path = self.policy_path();
        ToolPolicy::parse(&file::read_shared(&path)?).map_err(file::cannot("read", &path))
    }
}

/// The folder's name, and the first half of the 64-bit FNV-1a hash of its path.
fn slug(root: &Path) -> String {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = root.to_string_lossy().bytes().fold(0xcbf2_9ce4_8422_2325, fnv);
    format!("{}-{:08x}", root.file_name().map_or("repo".into(), |name| name.to_string_lossy()), hash >> 32)
}

/// A folder of a linked git worktree shares the store of the same folder in the main checkout.
fn in_main_checkout(folder: &Path) -> Option<PathBuf> {
    let top = folder.ancestors().find(|above| above.join(".git").exists())?;
    let below = folder.strip_prefix(top).ok()?;
    Some(main_checkout(top)?.iter().chain(below).collect())
}

/// An agent can write `.git`, so the checkout must lie outside the worktree at `root` and name it in
/// turn: else the agent could pick its policy.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let read = |path: PathBuf| file::read_text(&path, 4_096).ok();
    let git_dir = root.join(read(root.join(".git"))?.strip_prefix("gitdir:")?.trim());
    let common = git_dir.join(read(git_dir.join("commondir"))?.trim()).canonicalize().ok()?;
    let named_back = git_dir.join(read(git_dir.join("gitdir"))?.trim()).canonicalize().ok()?;
    let is_linked = named_back == root.join(".git") && git_dir.canonicalize().ok()?.starts_with(&common);
    (is_linked && common.ends_with(".git") && !common.starts_with(root)).then(|| common.parent().map(Path::to_owned))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_are_jans() {
        assert_eq!(slug(Path::new("/home/user/code/app")), "app-5f20852f");
        assert_eq!(slug(Path::new("/tmp/demo")), "demo-b586f966");
    }
}
