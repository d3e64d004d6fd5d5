use std::{io, num::NonZeroUsize};

use anyhow::{Result, anyhow};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkMatch};
use rmcp::schemars;
use serde::Deserialize;

use super::{
    Listing, MAX_FILE_BYTES, cannot,
    root::open_file,
    walk::{Glob, Met, shown, walk},
};
use crate::{MAX_REPLY_LINES, Workspace};

const SHOWN_LINE_BYTES: usize = 500;
/// Bounds the memory for one line and its context.
const MAX_LINE_BYTES: usize = 16 << 20;

/// Search the text of the project's files, giving `path:line:text`. Binary files and what .gitignore names are left out.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grep {
    /// A regular expression in ripgrep's syntax, matched against each line.
    pattern: String,
    /// The file or folder to search. Default: the project.
    path: Option<String>,
    /// Search only the files that match this glob, such as `*.rs`.
    glob: Option<String>,
    /// Match in any letter case.
    ignore_case: Option<bool>,
    /// Take the pattern as plain text.
    literal: Option<bool>,
    /// How many lines to show before and after each match. Default: 0.
    context: Option<usize>,
    /// How many matches to show at most. Default: 100.
    limit: Option<NonZeroUsize>,
}

pub fn grep(workspace: &Workspace, grep: Grep) -> Result<String> {
    let matcher = RegexMatcherBuilder::new()
        .case_insensitive(grep.ignore_case == Some(true))
        .fixed_strings(grep.literal == Some(true))
        .multi_line(true)
        .crlf(true)
        .build(&grep.pattern)
        .map_err(|error| anyhow!("The pattern cannot be used. For plain text, set literal to true.\n{error}"))?;
    let glob = grep.glob.as_deref().filter(|glob| !glob.is_empty()).map(Glob::new).transpose()?;
    let context = grep.context.unwrap_or(0).min(MAX_REPLY_LINES);
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .line_terminator(grep_matcher::LineTerminator::crlf())
        .heap_limit(Some(MAX_LINE_BYTES))
        .before_context(context)
        .after_context(context)
        .build();

    let mut visit = |met: &Met, listing: &mut Listing| {
        if met.kind.is_dir() || met.kind.is_symlink() || glob.as_ref().is_some_and(|glob| !glob.matches(met)) {
            return;
        }
        let lines = Lines { path: shown(met.path, false), listing };
        let file = open_file(met.dir, met.name, MAX_FILE_BYTES);
        if let Err(error) = file.and_then(|file| searcher.search_reader(&matcher, file, lines)) {
            listing.passed_over(met.path, &error);
        }
    };
    let path = grep.path.as_deref().unwrap_or(".");
    let mut listing = Listing::new(grep.limit.map_or(100, NonZeroUsize::get));
    walk(&workspace.root, path, &mut listing, &mut visit).map_err(cannot("search", path))?;
    Ok(listing.finish("[Nothing matches.]"))
}

/// Writes one file's lines as ripgrep does: a colon marks a match, and a hyphen its context.
struct Lines<'a> {
    path: String,
    listing: &'a mut Listing,
}

impl Lines<'_> {
    fn line(&self, mark: char, number: Option<u64>, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_end_matches(['\r', '\n']);
        let (start, rest) = text.split_at(text.floor_char_boundary(SHOWN_LINE_BYTES));
        let cut = if rest.is_empty() { "" } else { "…" };
        format!("{}{mark}{}{mark}{start}{cut}", self.path, number.unwrap_or_default())
    }
}

impl Sink for Lines<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        Ok(self.listing.push(&self.line(':', found.line_number(), found.bytes())))
    }

    fn context(&mut self, _: &Searcher, near: &SinkContext) -> io::Result<bool> {
        let leads_past_limit = *near.kind() == SinkContextKind::Before && self.listing.items == self.listing.limit;
        Ok(leads_past_limit || self.listing.push_uncounted(&self.line('-', near.line_number(), near.bytes())))
    }
}
