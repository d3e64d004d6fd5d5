//! Putting a question to a server that matches only substrings, or only all words at once.

use std::collections::HashSet;

use futures::future::try_join_all;
use patchbay_api::Result;

use crate::{
    found::Found,
    text::query::{Query, Term},
};

/// The query's keywords on one line.
pub fn together(query: &Query) -> String {
    let keywords = query.keywords();
    // Pairs of characters overlap, and mean nothing in a row.
    if keywords.iter().any(|term| term.stems.len() > 1 && !term.required) {
        return query.text.clone();
    }
    Vec::from_iter(keywords.iter().map(|term| term.spelled.as_str())).join(" ")
}

/// Asks for each of the `most` longest keywords, which tend to be the rarest, and ranks all that comes back.
pub async fn one_by_one<F: Future<Output = Result<Vec<Found>>>>(
    query: &Query,
    most: usize,
    ask: impl Fn(&Term) -> F,
) -> Result<Vec<Found>> {
    let mut keywords = query.keywords();
    keywords.sort_by_key(|term| std::cmp::Reverse(term.spelled.len()));
    let lists = try_join_all(keywords.into_iter().take(most).map(ask)).await?;
    Ok(ranked(query, lists.into_iter().flatten()))
}

/// Orders hits that came in no order, and drops those that matched only inside another word.
pub fn ranked(query: &Query, hits: impl IntoIterator<Item = Found>) -> Vec<Found> {
    let mut seen = HashSet::new();
    let mut hits =
        Vec::from_iter(hits.into_iter().filter(|found| found.matches(query) && seen.insert(found.hit.id.clone())));
    hits.sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
    hits
}
