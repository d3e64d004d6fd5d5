//! One Markdown file, read as a note.

use std::{fs, io, path::Path, time::UNIX_EPOCH};

use patchbay_api::{
    memory::{Note, NoteDraft},
    text::one_line,
};
use patchbay_config::file::{self, read_text};
use serde_json::json;

use super::layout::Layout;
use crate::{
    found::{Candidate, TITLE_CHARACTERS},
    text::markdown::{FrontMatter, plain, split_heading, split_tags},
};

pub const MAX_BYTES: u64 = 4 << 20;

pub struct NoteFile {
    pub note: Note,
    /// The file's name, the values of its front matter and a title that is not in the body.
    pub keywords: String,
    /// Jan archives a note with `status: done`.
    pub archived: bool,
    /// All of the file.
    pub text: String,
}

impl NoteFile {
    pub fn read(layout: &Layout, path: &Path) -> io::Result<Self> {
        read_text(&layout.absolute(path), MAX_BYTES).map(|text| Self::parse(layout, path, text))
    }

    /// A file that cannot be opened is still found by its name and what is legible, and opening it tells why.
    pub fn read_or_name(layout: &Layout, path: &Path) -> Self {
        Self::read(layout, path).unwrap_or_else(|_| {
            let bytes = file::read(&layout.absolute(path), MAX_BYTES).ok().filter(|bytes| !bytes.contains(&0));
            Self::parse(layout, path, String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
        })
    }

    fn parse(layout: &Layout, path: &Path, text: String) -> Self {
        let id = layout.absolute(path);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        // Markdown also lets a carriage return alone end a line.
        let with_line_feeds = (!text.contains('\n')).then(|| text.replace('\r', "\n"));
        let (front, content) = FrontMatter::split(with_line_feeds.as_deref().unwrap_or(&text));
        let content = content.trim_start_matches(['\r', '\n']);
        let heading = split_heading(content).filter(|(title, _)| !title.is_empty());
        let (title, body) = match (front.get("title").first(), heading) {
            (Some(title), Some((heading, rest))) if *title == heading => (heading, rest),
            (Some(title), _) => (title.clone(), content),
            (None, Some(opening)) => opening,
            (None, None) => {
                layout.is_jan.then(|| first_line_as_title(content)).flatten().unwrap_or((name.to_string(), content))
            }
        };
        let apart = if body.len() < content.len() { title.as_str() } else { "" };
        let modified = fs::metadata(&id).and_then(|file| file.modified()).ok();
        Self {
            keywords: Vec::from_iter([name.as_ref(), apart].into_iter().chain(front.values())).join("\n"),
            archived: front.get("status").iter().any(|status| status.eq_ignore_ascii_case("done")),
            note: Note {
                id: id.to_string_lossy().into_owned(),
                title: one_line(&title, TITLE_CHARACTERS),
                body: body.to_owned(),
                tags: front.tags(),
                place: layout.place(path),
                date: modified.and_then(|at| at.duration_since(UNIX_EPOCH).ok()).map(|age| age.as_millis() as u64),
                editable: None,
            },
            text,
        }
    }

    pub fn into_candidate(self) -> Candidate {
        Candidate { note: self.note, keywords: self.keywords, transient: false }
    }
}

/// Jan's rule. The line stays in the body unless it is short and stands apart like a heading.
fn first_line_as_title(content: &str) -> Option<(String, &str)> {
    let (line, rest) = content.split_once('\n').unwrap_or((content, ""));
    let title = plain(line).text.trim().to_owned();
    let stands_apart = rest.starts_with(['\r', '\n']) && !rest.trim().is_empty() && line.len() <= TITLE_CHARACTERS;
    (!title.is_empty()).then(|| (title, if stands_apart { rest.trim_start_matches(['\r', '\n']) } else { content }))
}

/// The text of a new file.
pub fn compose(draft: &NoteDraft) -> String {
    let tags = split_tags(&draft.tags);
    let title = one_line(&draft.title, usize::MAX);
    // JSON is YAML, and quotes whatever a tag may hold.
    let front = if tags.is_empty() { String::new() } else { format!("---\ntags: {}\n---\n", json!(tags)) };
    let heading = if title.is_empty() { String::new() } else { heading(&title) + "\n\n" };
    format!("{front}{heading}{}", draft.text).trim_end().to_owned() + "\n"
}

/// Escaped only if Markdown would take some of the title for markup, as it does a closing ` #`.
fn heading(title: &str) -> String {
    let bare = format!("# {title}");
    if split_heading(&bare).is_some_and(|(read, _)| read == title) {
        return bare;
    }
    let escaped = title.chars().flat_map(|it| r"\#*_~`[]<&".contains(it).then_some('\\').into_iter().chain([it]));
    "# ".chars().chain(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(is_jan: bool, text: &str) -> Note {
        NoteFile::parse(&Layout { root: "/none".into(), is_jan }, Path::new("memory/name.md"), text.into()).note
    }

    #[test]
    fn the_title_comes_from_front_matter_a_heading_or_the_stores_own_rule() {
        for (is_jan, text, title, body) in [
            (false, "---\ntitle: Plan: two\n---\n# Other\nText", "Plan: two", "# Other\nText"),
            (false, "\r\n## A *head*\r\n\r\nText", "A head", "Text"),
            (false, "---\ntitle: Order #\n---\nText", "Order #", "Text"),
            (false, "---\nTitle: Bug #12\n---\nText", "Bug #12", "Text"),
            (false, "---\ntitle: Plan # a comment\n---\nText", "Plan", "Text"),
            (false, "Just text", "name", "Just text"),
            (true, "Just text\nand more", "Just text", "Just text\nand more"),
            (true, "Apart\n\nText", "Apart", "Text"),
            (true, "", "name", ""),
        ] {
            let note = parse(is_jan, text);
            assert_eq!((note.title.as_str(), note.body.as_str()), (title, body), "{text}");
        }
    }

    #[test]
    fn a_new_note_reads_back_as_typed() {
        let draft =
            NoteDraft { title: "Tea: a\nlist".into(), tags: vec!["a: b]".into(), "#c".into()], text: "Sencha".into() };
        let note = parse(true, &compose(&draft));
        assert_eq!((note.title.as_str(), note.body.as_str()), ("Tea: a list", "Sencha\n"));
        assert_eq!(note.tags, ["a: b]", "c"]);

        let titled = |title: &str| compose(&NoteDraft { title: title.into(), ..draft.clone() });
        for title in ["Order #", "#", "C# ##", "__init__ *a* `b` ~~c~~", r"[a](b) [[c]] <a:b> &amp; \*"] {
            assert_eq!(parse(true, &titled(title)).title, title);
        }
        assert!(titled("C# and snake_case").contains("# C# and snake_case\n"));
    }
}
