//! A note that a source found, judged against the query in the same way whatever the source.

use std::collections::BTreeSet;

use patchbay_api::{
    memory::{Hit, Note},
    text::{one_line, printable},
};

use crate::text::{
    markdown,
    matching::{Match, flatten, matches, snippet},
    query::Query,
    words::{Word, fold, words},
};

pub const TITLE_CHARACTERS: usize = 120;
const MARKED_WORDS: usize = 40;
/// Each level repeats all those above it, so a tag of endless levels would fill the memory.
const MAX_LEVELS: usize = 16;
/// A term in the title counts this much on top of one anywhere.
const TITLE_BONUS: f32 = 0.25;

/// A note as a source's search gives it.
#[derive(Clone, Default)]
pub struct Candidate {
    pub note: Note,
    /// Searched but not shown, such as a file's name.
    pub keywords: String,
    /// The source cannot fetch it again, so its text goes with the hit.
    pub transient: bool,
}

#[derive(Clone)]
pub struct Found {
    pub hit: Hit,
    /// The share of the query's telling terms that it holds, with a bonus for those in its title.
    pub relevance: f32,
    /// Whether it holds every required phrase.
    pub complete: bool,
    /// Its title's and its text's folded words, to tell duplicates by.
    pub title_words: String,
    pub text_words: String,
}

impl Found {
    pub fn judge(query: &Query, source: &str, candidate: Candidate) -> Self {
        let Candidate { note, keywords, transient } = candidate;
        let plain = markdown::plain(&note.body);
        let text = flatten(&plain.text);
        let first_line = plain.text.lines().find(|line| !line.trim().is_empty()).unwrap_or("Untitled");
        let title = one_line(if note.title.trim().is_empty() { first_line } else { &note.title }, TITLE_CHARACTERS);
        let text = if text.is_empty() { title.clone() } else { text };
        let unseen = [keywords, note.tags.join(" "), plain.addresses.join(" "), plain.links.join(" ")].join(" ");

        let [title_words, text_words, unseen_words] = [&title, &text, &unseen].map(|text| Vec::from_iter(words(text)));
        let [in_title, in_text, in_unseen] =
            [&title_words, &text_words, &unseen_words].map(|words| matches(query, words));
        // A title that is only the text's first line says nothing more.
        let is_titled = !text.starts_with(title.trim_end_matches('…'));
        let titled = BTreeSet::from_iter(in_title.iter().map(|found| found.term).filter(|_| is_titled));
        let held = BTreeSet::from_iter(in_title.iter().chain(&in_text).chain(&in_unseen).map(|found| found.term));
        let telling = query.terms.iter().filter(|term| term.is_telling()).count().max(1);

        let spelled =
            |text: &str, found: &[Match]| Vec::from_iter(found.iter().map(|at| text[at.range.clone()].to_owned()));
        let marked = BTreeSet::from_iter([spelled(&title, &in_title), spelled(&text, &in_text)].concat());
        Self {
            relevance: (held.len() as f32 + TITLE_BONUS * titled.len() as f32) / telling as f32,
            complete: query.terms.iter().enumerate().all(|(index, term)| !term.required || held.contains(&index)),
            title_words: joined(&title_words),
            text_words: joined(&text_words),
            hit: Hit {
                source: source.to_owned(),
                id: note.id,
                snippet: snippet(&text, &in_text),
                title,
                matches: marked.into_iter().take(MARKED_WORDS).collect(),
                tags: note.tags.iter().map(|tag| one_line(tag, TITLE_CHARACTERS)).collect(),
                place: note.place.map(|place| one_line(&place, TITLE_CHARACTERS)),
                date: note.date,
                text: transient.then(|| printable(&note.body)),
                readable: !transient,
                ..Hit::default()
            },
        }
    }

    /// Whether the words bear the source out. Not asked of a source that searches by meaning.
    pub fn matches(&self, query: &Query) -> bool {
        query.text.is_empty() || (self.complete && self.relevance > 0.0)
    }

    /// For a source that cannot filter by itself.
    pub fn passes_filters(&self, query: &Query) -> bool {
        let tags = Vec::from_iter(self.hit.tags.iter().flat_map(|tag| levels(tag)));
        let places = Vec::from_iter(self.hit.place.iter().flat_map(|place| levels(place)));
        query.tags.iter().all(|tag| tags.contains(&label(tag)))
            && query.folder.iter().all(|folder| places.contains(&label(folder)))
    }
}

fn joined(words: &[Word]) -> String {
    Vec::from_iter(words.iter().map(|word| word.folded.as_str())).join(" ")
}

/// A tag or folder as filters compare it.
pub fn label(name: &str) -> String {
    Vec::from_iter(name.split('/').map(str::trim).filter(|part| !part.is_empty()).map(fold)).join("/")
}

/// The filters that a nested tag or folder meets: `a/b` meets `a`, `b` and `a/b`.
pub fn levels(name: &str) -> Vec<String> {
    let name = label(name);
    let above = name.match_indices('/').take(MAX_LEVELS).map(|(at, _)| &name[..at]);
    above.chain(name.split('/')).chain([name.as_str()]).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_grow_no_faster_than_their_tag() {
        assert_eq!(levels("A / b/c"), ["a", "a/b", "a", "b", "c", "a/b/c"]);
        let endless = "a/".repeat(5_000);
        assert!(levels(&endless).concat().len() < 2 * endless.len());
    }
}
