//! Reading Markdown as people save it.

use std::collections::BTreeMap;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use yaml_rust2::parser::{Event as Yaml, Parser as YamlParser};

/// What a reader sees of a Markdown text.
#[derive(Default)]
pub struct Plain {
    /// With an empty line after each block.
    pub text: String,
    /// What stands inside each `[[link]]`, less its label.
    pub links: Vec<String>,
    /// Where the other links lead.
    pub addresses: Vec<String>,
}

pub fn plain(markdown: &str) -> Plain {
    let options =
        Options::ENABLE_WIKILINKS | Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut plain = Plain::default();
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => plain.text += &text,
            Event::Start(Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }) => {
                plain.links.push(dest_url.into_string());
            }
            Event::Start(Tag::Link { dest_url, .. }) => plain.addresses.push(dest_url.into_string()),
            Event::SoftBreak | Event::HardBreak => plain.text.push('\n'),
            Event::Start(Tag::List(_))
            | Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableCell | TagEnd::CodeBlock,
            ) => plain.text += "\n\n",
            _ => {}
        }
    }
    plain
}

/// The values under each top-level key of the front matter, keys in lower case.
#[derive(Default)]
pub struct FrontMatter(BTreeMap<String, Vec<String>>);

impl FrontMatter {
    /// Splits a file's text into its front matter and the rest.
    pub fn split(text: &str) -> (Self, &str) {
        let mut lines = text.split_inclusive('\n');
        let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else {
            return (Self::default(), text);
        };
        let mut end = opening.len();
        for line in lines {
            if matches!(line.trim_end(), "---" | "...") {
                let yaml = &text[opening.len()..end];
                let front = Self::parse(yaml);
                // Prose between two rules is part of the note.
                let is_prose = front.0.is_empty() && !yaml.trim().is_empty();
                return (front, if is_prose { text } else { &text[end + line.len()..] });
            }
            end += line.len();
        }
        (Self::default(), text)
    }

    /// Reads events, not a tree, so aliases and nesting cost nothing. Each key is read by itself,
    /// so a mistake under one spares the others.
    fn parse(yaml: &str) -> Self {
        let lines = Vec::from_iter(yaml.lines());
        let mut fields = BTreeMap::new();
        for field in lines.chunk_by(|_, next| !starts_with_key(next)).map(|lines| lines.join("\n")) {
            let Some((key, value)) = field.split_once(':').filter(|(key, _)| !key.contains('\n')) else { continue };
            let key = key.trim().trim_matches(['"', '\'']).to_lowercase();
            let value = quoted_if_loose(&key, value.replace('\t', "  "));
            let mut parser = YamlParser::new_from_str(&value);
            let events = std::iter::from_fn(|| parser.next_token().ok()).map(|(event, _)| event);
            let values = events.take_while(|event| *event != Yaml::StreamEnd).filter_map(|event| match event {
                Yaml::Scalar(value, ..) if !matches!(value.as_str(), "" | "~" | "null") => Some(value),
                _ => None,
            });
            fields.insert(key, values.collect());
        }
        Self(fields)
    }

    pub fn get(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn tags(&self) -> Vec<String> {
        split_tags(self.get("tags").iter().chain(self.get("tag")))
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(String::as_str)
    }
}

/// A line that starts with a quote may also be an item of a list in brackets.
fn starts_with_key(line: &str) -> bool {
    match line.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            line[1..].split_once(quote).is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
        }
        first => first.is_some_and(|first| first.is_alphanumeric() || matches!(first, '_' | '$')),
    }
}

/// People write `title: Plan: phase two`, `title: Bug #12` and `tags: #a #b`, which YAML takes for a map and comments.
fn quoted_if_loose(key: &str, value: String) -> String {
    let line = value.trim();
    let has_hashtags = line.starts_with('#') && !line.starts_with("# ");
    let has_colon = line.starts_with(char::is_alphanumeric) && line.contains(": ");
    let has_mark =
        key == "title" && line.starts_with(char::is_alphanumeric) && line.contains(" #") && !line.contains(" # ");
    if (has_hashtags || has_colon || has_mark) && !value.trim_end().contains('\n') {
        serde_json::json!(line).to_string()
    } else {
        value
    }
}

/// Each item may hold several tags between commas, with or without `#`.
pub fn split_tags(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut tags = Vec::new();
    for item in items {
        let names = item
            .as_ref()
            .split(',')
            .flat_map(|tags| tags.split(" #"))
            .map(|tag| tag.trim().trim_start_matches('#').to_owned());
        tags.extend(names.filter(|tag| !tag.is_empty()));
    }
    let mut seen = std::collections::HashSet::new();
    tags.retain(|tag| seen.insert(tag.clone()));
    tags
}

/// Splits off a heading that opens the text.
pub fn split_heading(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    is_heading.then(|| (plain(line).text.trim().to_owned(), rest.trim_start_matches(['\r', '\n'])))
}

/// The note that a `[[link]]` names: without the brackets, the `|label` and the `#heading`.
pub fn link_target(link: &str) -> &str {
    let link = link.trim().trim_start_matches("[[").trim_end_matches("]]");
    link.split(['|', '#']).next().unwrap_or(link).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_read_however_they_are_written() {
        for yaml in [
            "tags: [work, big idea]",
            "tags: work, big idea",
            "tags: #work #big idea",
            "Tags:\r\n  - work\r\n  - '#big idea'",
            "tags:\n- work\n- big idea\n- work",
            "tags:\n\t- work\n\t- big idea",
            "tags: work, big idea\n_id: 7",
            "tags: [\n\"work\",\n'big idea'\n]",
            "\"id\": 7\n'tags': [work, big idea]",
            "title: Broken: [yaml\ntags: [work, big idea] # why",
        ] {
            let text = format!("---\n{yaml}\n---\r\nBody");
            let (front, body) = FrontMatter::split(&text);
            assert_eq!((front.tags(), body), (vec!["work".to_owned(), "big idea".to_owned()], "Body"), "{yaml}");
        }
    }

    #[test]
    fn rules_and_unclosed_front_matter_stay_in_the_note() {
        for text in ["---\nJust prose\n---\nMore", "---\ntags: a\nno end"] {
            assert_eq!(FrontMatter::split(text).1, text);
        }
    }

    #[test]
    fn markup_goes_and_links_are_kept() {
        let plain = plain("We **chose** [it](https://a.example).\n\n- See [[Ledger|this]] and `[[code]]`");
        assert_eq!(plain.text, "We chose it.\n\n\n\nSee this and [[code]]\n\n");
        assert_eq!((plain.links, plain.addresses), (vec!["Ledger".to_owned()], vec!["https://a.example".to_owned()]));
    }
}
