//! The tools that work on the project's files. They reach the disk only through a [`Root`].

mod change;
mod grep;
mod list;
mod read;
mod root;
mod walk;

pub use change::{edit, write};
pub use grep::grep;
pub use list::{find, ls};
use patchbay_api::text::one_line;
pub use read::read;
pub use root::Root;

use crate::MAX_REPLY_BYTES;

/// The largest file that is read or searched. Neither holds it in memory.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Words a failure as "Cannot read “a/file”: reason."
fn cannot<E: std::fmt::Display>(verb: &str, path: &str) -> impl Fn(E) -> anyhow::Error {
    move |reason| anyhow::anyhow!("Cannot {verb} “{}”: {reason}.", one_line(path, 200))
}

/// A reply of one item a line, which says so if it leaves any out.
pub struct Listing {
    text: String,
    notes: Vec<String>,
    limit: usize,
    items: usize,
    is_cut: bool,
}

impl Listing {
    pub fn new(limit: usize) -> Self {
        Self { text: String::new(), notes: Vec::new(), limit, items: 0, is_cut: false }
    }

    /// False once there is no more room.
    pub fn push(&mut self, item: &str) -> bool {
        self.is_cut |= self.items == self.limit;
        self.items += usize::from(self.push_uncounted(item));
        !self.is_cut
    }

    fn push_uncounted(&mut self, line: &str) -> bool {
        self.is_cut |= self.text.len() + line.len() >= MAX_REPLY_BYTES;
        if !self.is_cut {
            self.text.extend([line, "\n"]);
        }
        !self.is_cut
    }

    /// Names the first few things that a search could not look into.
    fn passed_over(&mut self, path: &std::path::Path, reason: &std::io::Error) {
        match self.notes.len() {
            ..5 => self.notes.push(format!("Passed over {}: {reason}.", walk::shown(path, false))),
            5 => self.notes.push("Passed over others too.".into()),
            _ => {}
        }
    }

    pub fn finish(mut self, if_empty: &str) -> String {
        if self.is_cut {
            let advice = if self.items == self.limit { "Raise the limit, or ask for less" } else { "Ask for less" };
            self.notes.push(format!("Only the first {} are shown. {advice}.", self.items));
        }
        let text = self.text.strip_suffix('\n').unwrap_or(if_empty).to_owned();
        self.notes.iter().fold(text, |text, note| format!("{text}\n[{note}]"))
    }
}
