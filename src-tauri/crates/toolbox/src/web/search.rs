use std::{convert::Infallible, sync::Arc};

use anyhow::{Context as _, Result, bail, ensure};
use futures::{executor::block_on_stream, stream};
use patchbay_api::text::one_line;
use patchbay_config::Settings;
use reqwest::{Client, StatusCode, header::ACCEPT};
use rmcp::schemars;
use serde::Deserialize;
use serde_json::{Value, json};
use sse_stream::SseByteStream;
use url::Url;

use super::{body, client, failed, in_time, shortened};
use crate::Workspace;

const MAX_RESULTS: usize = 20;
const MAX_QUERY_CHARACTERS: usize = 2_000;
const EXA_IS_BUSY: &str = "Exa's limit on searches without a key is reached. Try again later, or ask the user to \
                           give Patchbay a SearXNG address in the searxng_url setting.";

/// Search the web, giving titles, addresses and excerpts. The query is sent to a search service.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// What to look for.
    query: String,
    /// How many results to give, up to 20. Default: 5.
    count: Option<usize>,
}

pub async fn search(workspace: Arc<Workspace>, Search { query, count }: Search) -> Result<String> {
    let length = query.trim().chars().count();
    ensure!((1..=MAX_QUERY_CHARACTERS).contains(&length), "A query has from 1 to {MAX_QUERY_CHARACTERS} characters.");
    let (settings, count) = (Settings::load(&workspace.data_folder)?, count.unwrap_or(5).clamp(1, MAX_RESULTS));
    // A query meant for the user's own service never goes to Exa, whatever fails.
    let text = match settings.searxng_url.as_str() {
        "" => in_time(exa(&settings, &query, count)).await?,
        _ => in_time(searxng(&settings, &query, count)).await?,
    };
    Ok(if text.trim().is_empty() { "[Nothing was found.]".into() } else { shortened(&text) })
}

fn service(settings: &Settings, address: &str) -> Result<(Client, Url)> {
    let url = Url::parse(address).context("The search service's address in Patchbay's settings is wrong")?;
    // A proxy cannot reach this machine.
    let is_here = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let client = if is_here { client(settings)?.no_proxy() } else { client(settings)? };
    Ok((client.build().map_err(failed)?, url))
}

/// Exa's endpoint keeps no session, so one request does it.
async fn exa(settings: &Settings, query: &str, count: usize) -> Result<String> {
    let (client, url) = service(settings, &settings.exa_url)?;
    let params = json!({ "name": "web_search_exa", "arguments": { "query": query, "numResults": count } });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let request = client.post(url).header(ACCEPT, "application/json, text/event-stream").json(&call);
    let response = request.send().await.map_err(failed)?;
    ensure!(response.status() != StatusCode::TOO_MANY_REQUESTS, EXA_IS_BUSY);
    ensure!(response.status().is_success(), "Exa answered {}.", response.status());

    let reply = reply_in(&body(response).await?).context("Exa's answer is not an MCP reply.")?;
    let result = &reply["result"];
    ensure!(result["_meta"]["ai.exa/rateLimited"] != true, EXA_IS_BUSY);
    let blocks = result["content"].as_array().into_iter().flatten();
    let text = Vec::from_iter(blocks.filter_map(|block| block["text"].as_str())).join("\n\n");
    if result.is_null() || result["isError"] == true {
        bail!("Exa refused the search: {}", one_line(reply["error"]["message"].as_str().unwrap_or(&text), 500));
    }
    Ok(text)
}

/// The reply is the body itself, or one of the events in it.
fn reply_in(body: &[u8]) -> Option<Value> {
    let parse = |message: &[u8]| serde_json::from_slice::<Value>(message).ok().filter(|message| message["id"] == 1);
    let events = block_on_stream(SseByteStream::new(stream::iter([Ok::<_, Infallible>(body)])));
    parse(body).or_else(|| events.take(1_000).find_map(|event| parse(event.ok()?.data?.as_bytes())))
}

async fn searxng(settings: &Settings, query: &str, count: usize) -> Result<String> {
    let (client, mut url) = service(settings, &settings.searxng_url)?;
    url.set_path(&format!("{}/search", url.path().trim_end_matches('/').trim_end_matches("/search")));
    url.query_pairs_mut().append_pair("q", query).append_pair("format", "json");
    let response = client.get(url).send().await.map_err(failed)?;
    let status = response.status();
    ensure!(
        status != StatusCode::FORBIDDEN,
        "SearXNG answered {status}. Add json to search.formats in its settings.yml."
    );
    ensure!(status.is_success(), "SearXNG answered {status}. Check Patchbay's searxng_url setting.");

    let answer: Value = serde_json::from_slice(&body(response).await?).unwrap_or_default();
    let results =
        answer["results"].as_array().context("The answer is not SearXNG's. Check the searxng_url setting.")?;
    let shown = results.iter().take(count).map(|result| {
        let [title, url, text] =
            ["title", "url", "content"].map(|key| one_line(result[key].as_str().unwrap_or_default(), 2_000));
        format!("Title: {title}\nURL: {url}\n{text}")
    });
    Ok(Vec::from_iter(shown).join("\n\n"))
}
