//! Patchbay's own two tools, with which an agent searches all of the user's memories.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use patchbay_api::{
    Error, Result, Updates,
    memory::{Results, Search},
};
use patchbay_config::Settings;
use patchbay_memory::{Host, Mode};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::{
    View,
    tools::{CALL, DENIED},
};

pub const NAMES: [&str; 2] = ["memory_search", "memory_get"];
const HITS: usize = 10;

impl View<'_> {
    pub(super) fn memory_tools(&self) -> impl Iterator<Item = Value> {
        let [search, get] = NAMES;
        let source = json!({ "type": "string", "description": "A source's name, as the hits give it" });
        let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
            json!({
                "name": name,
                "description": description,
                "inputSchema": { "type": "object", "properties": properties, "required": required },
                "annotations": { "readOnlyHint": true },
            })
        };
        let depth = "1 is a plain search. 2 adds answers and full texts, and 3 deep analysis, which is slow.";
        let tools = [
            tool(
                search,
                "Searches all of the user's notes and memory services at once. Takes words or a plain question.",
                json!({ "query": { "type": "string" }, "depth": { "type": "integer", "minimum": 1, "maximum": 3, "description": depth }, "source": source }),
                &["query"],
            ),
            tool(
                get,
                "Reads the whole of a note that memory_search found.",
                json!({ "source": source, "id": { "type": "string" } }),
                &["source", "id"],
            ),
        ];
        tools
            .into_iter()
            .zip(NAMES)
            .filter(|(_, name)| self.only.is_none() && self.policy.permits(&[name]))
            .map(|(tool, _)| tool)
    }

    pub(super) async fn call_memory_tool(&self, name: &str, arguments: &Value) -> Result<String> {
        let text = |key: &str| arguments[key].as_str().map(str::to_owned).filter(|text| !text.trim().is_empty());
        let required = |key: &str| text(key).ok_or_else(|| Error::invalid(format!("“{key}” must be a text.")));
        let memory = &self.session.hub.memory;
        self.session.check_settings()?;
        if name == "memory_get" {
            let note = memory.read(self, text("source").as_deref(), &required("id")?).await?;
            return Ok(format!("# {}\n\n{}", note.title, note.body));
        }
        let depth = arguments.get("depth").map_or(Some(1), Value::as_u64).filter(|depth| (1..=3).contains(depth));
        let depth = depth.ok_or_else(|| Error::invalid("“depth” must be 1, 2 or 3."))? as u8;
        let search = Search { query: required("query")?, depth, limit: HITS, sources: Vec::from_iter(text("source")) };
        Ok(for_a_model(memory.search(self, search, Mode::Once, Updates::unheard()).await?).to_string())
    }
}

fn for_a_model(Results { hits, answers, sources }: Results) -> Value {
    let hits = hits.into_iter().map(|hit| {
        let text = hit.text.clone().unwrap_or_else(|| hit.plain_snippet());
        json!({ "source": hit.source, "id": hit.id, "title": hit.title, "snippet": text })
    });
    let sources = sources.into_iter().map(|it| json!({ "name": it.name, "state": it.state, "error": it.error }));
    json!({ "hits": Vec::from_iter(hits), "answers": answers, "sources": Vec::from_iter(sources) })
}

/// The hub's servers, less what the policy locks.
#[async_trait]
impl Host for View<'_> {
    fn settings(&self) -> Arc<Settings> {
        self.session.settings()
    }

    fn servers(&self) -> Vec<patchbay_memory::Server> {
        self.session.servers().into_iter().filter(|server| self.policy.permits(&[&server.name])).collect()
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.session.hub.changes()
    }

    async fn call(&self, server: &str, tool: &str, arguments: Map<String, Value>, limit: Duration) -> Result<Value> {
        if !self.policy.permits(&[server, tool, &super::names::exposed(server, tool)]) {
            self.session.record(Some(server), CALL, &json!({ "name": tool, "arguments": arguments })).refuse(DENIED);
            return Err(Error::failed(format!("The project's policy denies the tool “{tool}”.")));
        }
        self.session.call(server, tool, arguments, limit).await
    }
}
