//! Turning a query's filters into the arguments of Hjarni's `search`.

use patchbay_api::{Error, ErrorCode, Result};
use serde_json::{Value, json};

use super::{
    Link,
    reply::{list_in, text_in},
};
use crate::{
    found::label,
    text::query::{Query, Scope},
};

/// What `me` says, which Hjarni asks clients to call first. A search can do without it.
pub async fn account(link: &Link<'_>) -> Result<Value> {
    if let Some(account) = link.remembered.lock().account.clone() {
        return Ok(account);
    }
    let account = match link.call("me", json!({})).await {
        Ok(reply) => reply.json,
        Err(error) if error.code == ErrorCode::NeedsSignIn || link.limited_until().is_some() => return Err(error),
        Err(_) => Value::Null,
    };
    link.remembered.lock().account = Some(account.clone());
    Ok(account)
}

/// `None` if the query names a folder that Hjarni does not have.
pub async fn filters(link: &Link<'_>, query: &Query, account: &Value) -> Result<Option<Value>> {
    let mut search_scope = match &query.scope {
        Some(Scope::Other(name)) => Some(search_scope(name, account)?),
        _ => None,
    };
    let mut container = None;
    if let Some(name) = &query.folder {
        let Some(folder) = folder(link, name).await? else { return Ok(None) };
        // Hjarni ignores the folder while the scope is "all".
        let team = text_in(&folder, &["team_id"]).or_else(|| text_in(&folder["team"], &["id"]));
        search_scope.get_or_insert(team.map_or("personal".to_owned(), |team| format!("team:{team}")));
        container = text_in(&folder, &["id"]);
    }
    Ok(Some(json!({
        "search_scope": search_scope,
        "scope": (query.scope == Some(Scope::Archived)).then_some("archived"),
        "include_nested?": container.is_some().then_some(true),
        "container_id": container,
        "tags": Some(&query.tags).filter(|tags| !tags.is_empty()),
    })))
}

fn search_scope(name: &str, account: &Value) -> Result<String> {
    if name == "personal" || name.starts_with("team:") {
        return Ok(name.to_owned());
    }
    let teams = list_in(account, &["teams", "user", "data"]).unwrap_or_default();
    named(teams, name).and_then(|team| text_in(team, &["id"])).map(|id| format!("team:{id}")).ok_or_else(|| {
        Error::invalid(format!("There is no scope “{name}”. Use personal, a team's name, archived or trash."))
    })
}

async fn folder(link: &Link<'_>, path: &str) -> Result<Option<Value>> {
    let name = path.rsplit('/').next().unwrap_or(path).trim();
    if name.parse::<u64>().is_ok() {
        return Ok(Some(json!({ "id": name })));
    }
    let reply = link.call("search", json!({ "query": name, "types?": ["containers"] })).await?;
    let folders = list_in(&reply.json, &["containers", "folders", "results", "items", "data"]).unwrap_or_default();
    Ok(named(folders, name).cloned())
}

fn named<'a>(items: &'a [Value], name: &str) -> Option<&'a Value> {
    items.iter().find(|item| item["name"].as_str().is_some_and(|known| label(known) == label(name)))
}
