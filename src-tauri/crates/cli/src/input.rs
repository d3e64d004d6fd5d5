//! Reading standard input: a whole text, or a yes or no.

use std::io::{self, IsTerminal, Read, Write};

use patchbay_api::text::printable;
use patchbay_config::file;

use crate::output;

/// All of it, decoded as a file would be.
pub fn text() -> io::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(file::MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > file::MAX_BYTES {
        return Err(io::Error::other(format!("it can have {} MiB at most", file::MAX_BYTES >> 20)));
    }
    file::decode(&bytes)
}

fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// No, unless someone at a terminal says yes.
pub fn ask(question: &str) -> io::Result<bool> {
    let mut answer = String::new();
    if can_ask() {
        write!(io::stderr(), "{} [y/N] ", printable(question))?;
        io::stdin().read_line(&mut answer)?;
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Whether to go on after a preview.
pub fn is_confirmed(yes: bool, question: &str) -> io::Result<bool> {
    let is_confirmed = yes || ask(question)?;
    if !is_confirmed {
        output::message(if can_ask() { "Nothing was changed." } else { "Nothing was changed. Add --yes to go ahead." });
    }
    Ok(is_confirmed)
}
