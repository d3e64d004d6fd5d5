//! Any other server, through the tool and argument that the user chose.

use async_trait::async_trait;
use patchbay_api::{Error, Result};
use serde_json::{Value, json};

use super::{Adapter, Link, keywords};
use crate::{found::Found, host::Server, text::query::Query};

const KEYWORDS: usize = 5;

pub struct Chosen;

#[async_trait]
impl Adapter for Chosen {
    fn service(&self) -> &'static str {
        "A server's search tool"
    }

    fn recognises(&self, _: &[Value]) -> bool {
        false
    }

    fn hints(&self) -> &'static [&'static str] {
        &[]
    }

    /// The question goes first as typed, since the server may search by meaning.
    async fn search(&self, link: &Link, query: &Query, _limit: usize) -> Result<Vec<Found>> {
        let options = link.host.settings().options(&link.server.name);
        let tool = &options.search_tool;
        let argument = &query_argument(&link.server, tool, options.search_argument)?;
        let ask = async |text: String| Ok(link.hits(query, &link.call(tool, json!({ argument: text })).await?, true));

        let hits = ask(query.text.clone()).await?;
        let is_only_keyword = matches!(query.keywords()[..], [term] if term.root() == query.text);
        // Prose that no pattern knows may be one more way to say that nothing was found.
        if is_only_keyword || hits.len() > 1 || hits.iter().any(|found| found.matches(query)) {
            return Ok(hits);
        }
        let by_keyword = keywords::one_by_one(query, KEYWORDS, |term| ask(term.root())).await?;
        Ok(if by_keyword.is_empty() { hits } else { by_keyword })
    }
}

/// With none chosen: `query`, or else the tool's one required argument.
fn query_argument(server: &Server, tool: &str, chosen: String) -> Result<String> {
    let required = server.tool(tool).and_then(|tool| tool["inputSchema"]["required"].as_array());
    match required.map(Vec::as_slice) {
        _ if !chosen.is_empty() => Ok(chosen),
        _ if server.tool(tool).is_none() || server.argument(tool, "query").is_some() => Ok("query".to_owned()),
        Some([only]) => Ok(only.as_str().unwrap_or_default().to_owned()),
        _ => Err(Error::failed(format!("Set the query argument of “{tool}” in the options of “{}”.", server.name))),
    }
}
