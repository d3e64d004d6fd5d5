//! A project folder as Jan's terminal agent sees it: its store, and the policy in its `agent.toml`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use patchbay_api::{Error, Result};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::file;

const MAX_PATTERN_BYTES: usize = 1_000;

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
        let checkout = main_checkout(&root).unwrap_or_else(|| root.clone());
        let store = home.join(".jan").join("projects").join(slug(&checkout));
        Ok(Self { root, checkout, store })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that the store is named for: the root or, for a linked worktree, its main checkout.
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

/// A linked git worktree shares the store of its main checkout. An agent can write `.git`, so the
/// checkout must lie outside the root and name the worktree in turn: else it could pick its policy.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let read = |path: PathBuf| file::read_text(&path, 4_096).ok();
    let git_dir = root.join(read(root.join(".git"))?.strip_prefix("gitdir:")?.trim());
    let common = git_dir.join(read(git_dir.join("commondir"))?.trim()).canonicalize().ok()?;
    let named_back = git_dir.join(read(git_dir.join("gitdir"))?.trim()).canonicalize().ok()?;
    let is_linked = named_back == root.join(".git") && git_dir.canonicalize().ok()?.starts_with(&common);
    (is_linked && common.ends_with(".git") && !common.starts_with(root)).then(|| common.parent().map(Path::to_owned))?
}

/// The `[tools]` table. Keys and patterns count in any letter case.
#[derive(Clone, Debug)]
pub struct ToolPolicy {
    pub sandbox: bool,
    pub allow_network: bool,
    /// `enabled` under `[skills]`, where none stands for all.
    pub skills: Vec<String>,
    denies_by_default: bool,
    allow: GlobSet,
    deny: GlobSet,
}

/// Fails with the line and the reason.
pub(crate) fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        // The error's own text quotes the line, which may hold a secret.
        let line = error.span().map_or(1, |span| text[..span.start].split('\n').count());
        format!("line {line}: {}", error.message())
    })
}

impl ToolPolicy {
    fn parse(text: &str) -> Result<Self, String> {
        let file: Table = parse_toml(text)?;
        let tools = match find(&file, "tools") {
            Some(tools) => tools.as_table().ok_or("“tools” must be a table, written [tools]")?,
            None => &Table::new(),
        };
        let switch = |key: &str, default: bool| {
            find(tools, key)
                .map_or(Ok(default), |value| value.as_bool().ok_or(format!("“{key}” must be true or false")))
        };
        let default = find(tools, "default").map(|value| value.as_str().unwrap_or_default().trim().to_lowercase());
        let skills = find(&file, "skills").and_then(|skills| find(skills.as_table()?, "enabled"));
        Ok(Self {
            skills: skills.map_or(Ok(Vec::new()), |value| names("enabled", value))?,
            sandbox: switch("sandbox", true)?,
            allow_network: switch("allow_network", false)?,
            denies_by_default: match default.as_deref() {
                None | Some("read-only" | "readonly" | "read_only" | "allow") => false,
                Some("deny") => true,
                Some(_) => return Err(r#"“default” must be "read-only", "deny" or "allow""#.into()),
            },
            allow: globs(tools, &["allow", "allow_write"])?,
            deny: globs(tools, &["deny"])?,
        })
    }

    pub fn denies(&self, name: &str) -> bool {
        self.deny.is_match(name)
    }

    /// Whether something that goes by all of these names, such as its server's and its own, may be used.
    pub fn permits(&self, names: &[&str]) -> bool {
        !names.iter().any(|name| self.denies(name))
            && (!self.denies_by_default || names.iter().any(|name| self.allow.is_match(name)))
    }
}

fn find<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    table.get(key).or_else(|| table.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value))
}

fn names(key: &str, value: &Value) -> Result<Vec<String>, String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let names = Option::from_iter(items.iter().map(|item| item.as_str().map(str::to_owned)));
    names.ok_or(format!("“{key}” must be a list of names in quotes"))
}

fn globs(tools: &Table, keys: &[&str]) -> Result<GlobSet, String> {
    let mut set = GlobSet::builder();
    for (key, value) in keys.iter().filter_map(|key| Some((key, find(tools, key)?))) {
        for pattern in names(key, value)? {
            // Compiling one recurses as deep as its braces nest.
            if pattern.len() > MAX_PATTERN_BYTES {
                return Err(format!("a pattern in “{key}” is longer than the limit of {MAX_PATTERN_BYTES} bytes"));
            }
            set.add(
                GlobBuilder::new(pattern.trim()).case_insensitive(true).build().map_err(|error| error.to_string())?,
            );
        }
    }
    set.build().map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_are_jans() {
        assert_eq!(slug(Path::new("/home/user/code/app")), "app-5f20852f");
        assert_eq!(slug(Path::new("/tmp/demo")), "demo-b586f966");
    }

    #[test]
    fn deny_wins_over_allow_and_the_default() {
        let tools = [["think", "step"], ["files", "read_file"], ["files", "write_file"]];
        for (text, permitted) in [
            ("", [true, true, true]),
            ("[tools]\ndefault = 'deny'\nallow = ['think']", [true, false, false]),
            ("[Tools]\r\nDefault = 'DENY'\r\nallow = 'FILES'\r\ndeny = ['write_*',]", [false, true, false]),
            ("tools.deny = [' think ', 'write_*\u{a0}']", [false, true, false]),
            ("[tools]\ndefault = 'deny'\nallow_write = ['*_file']", [false, true, true]),
            ("[tools]\ndefault = 'allow'\nallow = ['read_file']\ndeny = ['files']", [true, false, false]),
        ] {
            let policy = ToolPolicy::parse(text).unwrap();
            assert_eq!(tools.map(|names| policy.permits(&names)), permitted, "{text}");
        }
    }

    #[test]
    fn a_policy_that_is_not_understood_is_an_error() {
        for (text, cause) in [
            ("[tools]\ndefault = deny", "line 2"),
            ("[tools]\ndefault = 'denny'", "“default” must be"),
            ("[tools]\ndeny = ['[']", "unclosed character class"),
            ("[tools]\ndeny = [1]", "list of names"),
            ("[tools]\nsandbox = 'no'", "true or false"),
        ] {
            assert!(ToolPolicy::parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
