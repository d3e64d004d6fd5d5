//! Hjarni. The shape of its results is not public, so they are read tolerantly.

use std::sync::LazyLock;

use async_trait::async_trait;
use patchbay_api::{
    Error, Result,
    memory::{Abilities, Editable, Note, NoteDraft, Revision},
    text::one_line,
};
use regex::Regex;
use serde_json::{Value, json};

use super::{
    Adapter, Link,
    hjarni_filters::{account, filters},
    keywords,
    reply::{date_in, list_in, note_from, text_in},
};
use crate::{
    found::{Found, label},
    host::{Server, offers},
    text::{
        markdown::link_target,
        query::{Query, Scope},
    },
    version::version_of,
};

/// Of the 60 that an account may make; handshakes and the user's other clients need the rest.
const CALLS_A_MINUTE: usize = 50;
const KEYWORDS: usize = 3;
const MAX_PAGE: usize = 100;

static HIGHLIGHT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("</?(mark|b|em|strong)>").expect("the pattern is valid"));

pub struct Hjarni;

#[async_trait]
impl Adapter for Hjarni {
    fn service(&self) -> &'static str {
        "Hjarni"
    }

    fn recognises(&self, tools: &[Value]) -> bool {
        offers(tools, &["search", "notes-get"])
    }

    fn hints(&self) -> &'static [&'static str] {
        &["hjarni"]
    }

    fn abilities(&self, server: &Server) -> Abilities {
        Abilities {
            create: server.offers(&["notes-create"]),
            trash: server.offers(&["notes-delete", "notes-restore"]),
            history: server.offers(&["notes-history"]),
        }
    }

    fn calls_a_minute(&self) -> Option<usize> {
        Some(CALLS_A_MINUTE)
    }

    fn filters(&self) -> bool {
        true
    }

    async fn search(&self, link: &Link, query: &Query, limit: usize) -> Result<Vec<Found>> {
        if query.scope == Some(Scope::Trash) {
            let mut hits = link.hits(query, &link.call("notes-list", json!({ "scope": "trashed" })).await?, true);
            hits.retain(|found| found.matches(query) && found.passes_filters(query));
            hits.iter_mut().for_each(|found| found.hit.trashed = true);
            return Ok(hits);
        }
        let Some(filters) = filters(link, query, &account(link).await?).await? else { return Ok(Vec::new()) };
        let ask = async |text: String| {
            let mut arguments = filters.clone();
            arguments["query"] = text.into();
            arguments["types?"] = json!(["notes"]);
            arguments["per_page?"] = limit.min(MAX_PAGE).into();
            let reply = link.call("search", arguments).await?;
            let Some(mut notes) = reply.notes() else { return Ok(link.hits(query, &reply, true)) };
            notes.iter_mut().for_each(|note| note.body = HIGHLIGHT.replace_all(&note.body, "").into_owned());
            Ok(link.judge(query, notes, false))
        };
        let hits = ask(keywords::together(query)).await?;
        if !hits.is_empty() || query.keywords().len() < 2 {
            return Ok(hits);
        }
        keywords::one_by_one(query, KEYWORDS, |term| ask(term.spelled.clone())).await
    }

    async fn read(&self, link: &Link, id: &str) -> Result<Note> {
        let id = note_id(link, id).await?;
        let reply = link.call("notes-get", json!({ "id": id })).await?;
        let item = reply.item("note");
        // Without the body itself there is only text to show, and an edit would replace what was never seen.
        let Some(body) = item.get("body").or(item.get("content")).filter(|body| body.is_string() || body.is_null())
        else {
            return Ok(Note { id, ..reply.as_note() });
        };
        let note = Note { id, body: body.as_str().unwrap_or_default().to_owned(), ..note_from(item) };
        let content = || version_of(&json!([note.title, note.tags, note.body]).to_string());
        let version = text_in(item, &["lock_version"]).unwrap_or_else(content);
        let editable = Editable { version, text: note.body.clone(), has_fields: true };
        Ok(Note { editable: link.server.offers(&["notes-update"]).then_some(editable), ..note })
    }

    async fn create(&self, link: &Link, draft: &NoteDraft) -> Result<Option<String>> {
        let title = if draft.title.trim().is_empty() { one_line(&draft.text, 60) } else { draft.title.clone() };
        let tags = (!draft.tags.is_empty()).then(|| draft.tags.join(","));
        let reply = link.call("notes-create", json!({ "title": title, "body": draft.text, "tag_list": tags })).await?;
        Ok(text_in(reply.item("note"), &["id"]))
    }

    async fn edit(&self, link: &Link, current: &Note, draft: &NoteDraft) -> Result<()> {
        let version = current.editable.as_ref().and_then(|editable| editable.version.parse::<u64>().ok());
        let arguments = json!({
            "id": current.id,
            "title": (draft.title != current.title).then_some(&draft.title),
            "tag_list": (draft.tags != current.tags).then(|| draft.tags.join(",")),
            "body": draft.text,
            "lock_version?": version,
            "expected_lock_version?": version,
        });
        link.call("notes-update", arguments).await.map(drop)
    }

    async fn trash(&self, link: &Link, id: &str) -> Result<()> {
        link.call("notes-delete", json!({ "id": id })).await.map(drop)
    }

    async fn restore(&self, link: &Link, id: &str) -> Result<()> {
        link.call("notes-restore", json!({ "id": id })).await.map(drop)
    }

    async fn history(&self, link: &Link, id: &str) -> Result<Vec<Revision>> {
        let key = if link.server.argument("notes-history", "note_id").is_some() { "note_id" } else { "id" };
        let reply = link.call("notes-history", json!({ key: id })).await?;
        let Some(items) = list_in(&reply.json, &["revisions", "versions", "history", "events", "results", "data"])
        else {
            return Ok(vec![Revision { date: None, text: reply.as_note().body }]);
        };
        Ok(items.iter().map(|item| Revision { date: date_in(item), text: note_from(item).body }).collect())
    }
}

/// The number in `42` or `42:Title`, or else that of the note with this title.
async fn note_id(link: &Link<'_>, name: &str) -> Result<String> {
    let name = link_target(name);
    let number = name.split(':').next().unwrap_or(name).trim();
    if number.parse::<u64>().is_ok() {
        return Ok(number.to_owned());
    }
    let notes = link.call("search", json!({ "query": name, "types?": ["notes"] })).await?.notes().unwrap_or_default();
    let note = notes.into_iter().find(|note| label(&note.title) == label(name));
    note.map(|note| note.id).ok_or_else(|| Error::failed(format!("“{}” has no note “{name}”.", link.server.name)))
}
