//! Names that every agent accepts: `<server>__<tool>`, in at most 46 of `[A-Za-z0-9_-]`, from a letter.
//!
//! Agents put a prefix of their own in front, and models take 64 characters. A name depends on its
//! own server and tool alone, so it stays the same whatever else comes and goes.

use std::collections::HashMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

const MAX_LEN: usize = 46;
const SEPARATOR: &str = "__";
const HASH_LEN: usize = 6;
/// Of a long server's name, at least this much stays.
const MIN_SERVER_LEN: usize = 8;

pub fn exposed(server: &str, item: &str) -> String {
    let plain = format!("{server}{SEPARATOR}{item}");
    // Otherwise "a__b" with "c" would meet "a" with "b__c".
    let splits_one_way = plain.find(SEPARATOR) == Some(server.len());
    if splits_one_way
        && plain.len() <= MAX_LEN
        && plain.starts_with(|c: char| c.is_ascii_alphabetic())
        && legal(&plain) == plain
    {
        return plain;
    }
    let hash = Sha256::digest(format!("{}:{server}{item}", server.len()));
    let (mut server, mut item) = (legal(server), legal(item));
    if !server.starts_with(|c: char| c.is_ascii_alphabetic()) {
        server.insert(0, 's');
    }
    let room = MAX_LEN - SEPARATOR.len() - "-".len() - HASH_LEN;
    server.truncate(room.saturating_sub(item.len()).max(MIN_SERVER_LEN));
    item.truncate(room - server.len());
    format!("{server}-{hash:.HASH_LEN$x}{SEPARATOR}{item}")
}

fn legal(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// A server's tool list, made ready for the gateway once rather than at each call.
pub struct Names {
    /// In the order of the tools.
    pub exposed: Vec<String>,
    /// In the order of the tools: the context tokens that each takes.
    pub tokens: Vec<usize>,
    positions: HashMap<String, usize>,
    /// Changes only if the tools do.
    pub digest: String,
}

impl Names {
    pub fn new(server: &str, tools: &[Value]) -> Self {
        let exposed =
            Vec::from_iter(tools.iter().map(|tool| exposed(server, tool["name"].as_str().unwrap_or_default())));
        let digest = format!("{:x}", Sha256::digest(serde_json::to_vec(tools).unwrap_or_default()));
        Self {
            positions: exposed.iter().cloned().zip(0..).collect(),
            exposed,
            tokens: tools.iter().map(token_estimate).collect(),
            digest,
        }
    }

    pub fn position(&self, exposed: &str) -> Option<usize> {
        self.positions.get(exposed).copied()
    }
}

/// What a model is sent of a tool, at the four bytes a token that is usual for English and JSON.
fn token_estimate(tool: &Value) -> usize {
    ["name", "description", "inputSchema"].iter().map(|field| tool[field].to_string().len()).sum::<usize>().div_ceil(4)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Agents keep permissions under these names, so they may never change.
    #[test]
    fn names_are_plain_where_they_can_be() {
        assert_eq!(exposed("sequential-thinking", "sequentialthinking"), "sequential-thinking__sequentialthinking");
        assert_eq!(exposed("My Server", "notes.get"), "My_Server-56bcd9__notes_get");
        assert_eq!(
            exposed("1password-for-the-whole-company", "list_all_shared_vaults"),
            "s1password-for--ad3aa5__list_all_shared_vaults"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn names_are_legal_and_distinct(pairs in prop::collection::hash_set(("[a_ .]{1,4}|\\PC{1,60}", "[a_ .]{0,4}|a{40}\\PC{0,30}"), 60)) {
            let names = Vec::from_iter(pairs.iter().map(|(server, tool)| exposed(server, tool)));
            for name in &names {
                prop_assert!(name.len() <= 46 && name.starts_with(|c: char| c.is_ascii_alphabetic()), "{}", name);
                prop_assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{}", name);
            }
            prop_assert_eq!(std::collections::HashSet::<_>::from_iter(&names).len(), pairs.len());
        }

        #[test]
        fn two_ways_to_split_one_text_get_two_names(text in "[a_]{2,12}|a[a_.-]{40,60}") {
            let names = std::collections::HashSet::<_>::from_iter((1..text.len()).map(|at| exposed(&text[..at], &text[at..])));
            prop_assert_eq!(names.len(), text.len() - 1);
        }
    }
}
