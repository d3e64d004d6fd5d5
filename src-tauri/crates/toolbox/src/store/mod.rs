//! The notes and skills in Jan's store. Only the project's own part of it is ever written.

pub mod memory;
pub mod skills;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use patchbay_api::text::one_line;
use patchbay_config::{
    Project,
    file::{self, cannot, if_present},
};
use serde_json::json;

use crate::{MAX_REPLY_BYTES, files::Root};

const MAX_NAME_BYTES: usize = 120;

pub struct Store {
    project: Project,
    /// `~/.jan`, which holds the notes for all projects.
    user: PathBuf,
    /// Empty for all.
    enabled_skills: Vec<String>,
}

impl Store {
    pub fn new(project: Project, user: PathBuf, enabled_skills: Vec<String>) -> Self {
        Self { project, user, enabled_skills }
    }

    fn write(&self, path: &str, content: &str) -> Result<()> {
        let fits = content.len() as u64 <= file::MAX_BYTES && !content.contains('\0');
        ensure!(fits, "The content must be text of at most {} MiB.", file::MAX_BYTES >> 20);
        let folder = self.project.store();
        fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let store = Root::open(folder, &[])?;
        let write =
            |path: &str, text: &str| store.replace(path, text.as_bytes()).map_err(cannot("write", &folder.join(path)));
        // Jan tells from this which project a store belongs to.
        if !folder.join("project.json").exists() {
            write("project.json", &format!("{:#}\n", json!({ "path": self.project.checkout().to_string_lossy() })))?;
        }
        Ok(write(path, content)?)
    }
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<String>> {
    Ok(if_present(file::read_text(path, file::MAX_BYTES)).map_err(cannot("read", path))?)
}

/// A note or skill is rewritten whole, so it is cut only at far more than a file's page.
fn bounded(mut text: String) -> String {
    if text.len() > 16 * MAX_REPLY_BYTES {
        text.truncate(text.floor_char_boundary(16 * MAX_REPLY_BYTES));
        text += "\n[Cut at 1 MiB.]";
    }
    text
}

/// The name without `.md`, if it is at most `levels` names that are safe as files on every system.
fn checked_name(name: &str, levels: usize) -> Result<&str> {
    let name = name.trim();
    let name = name.strip_suffix(".md").unwrap_or(name);
    let folders = if levels > 1 { "at most one slash" } else { "no slash" };
    ensure!(
        name.split('/').count() <= levels && name.split('/').all(is_safe),
        "“{}” cannot be a name. Use up to {MAX_NAME_BYTES} letters, digits and hyphens, with {folders}.",
        one_line(name, 200)
    );
    Ok(name)
}

fn is_safe(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_device = matches!(stem.as_bytes(), b"con" | b"prn" | b"aux" | b"nul")
        || matches!(stem.as_bytes(), [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']);
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !is_device
        && name == name.trim_matches(['.', ' '])
        && !name.contains("..")
        && !name.contains(|character: char| character.is_control() || r#"\:*?"<>|"#.contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_in_its_folder_on_every_system() {
        for (name, checked) in [("tea", "tea"), (" tea.md ", "tea"), ("food/お茶 v1.2", "food/お茶 v1.2")] {
            assert_eq!(checked_name(name, 2).unwrap(), checked);
        }
        let long = "x".repeat(121);
        for name in
            ["", ".md", "..", "../a", "/a", "a/", "a/b/c", ".a", "a/.b", r"a\b", "C:a", "a\0", "NUL", "com1.x", &long]
        {
            assert!(checked_name(name, 2).is_err(), "{name}");
        }
        assert!(checked_name("a/b", 1).is_err());
    }
}
