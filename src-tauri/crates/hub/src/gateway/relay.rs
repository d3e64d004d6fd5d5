//! Answering an agent's MCP request, from the servers' lists or by passing it to one of them.

use std::{collections::HashSet, time::Duration};

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use patchbay_api::{Result, gateway::Outcome};
use patchbay_mcp::List;
use serde_json::{Value, json};

use super::{Member, Relayed, View, names};
use crate::servers::Phase;

/// A server that takes longer is listed as it last was.
const LISTING_LIMIT: Duration = Duration::from_secs(5);

impl View<'_> {
    pub async fn relay(&self, method: &str, mut params: Value, caller: &Relayed<'_>) -> Result<Outcome> {
        if let Some(list) = List::ALL.into_iter().find(|list| list.method() == method) {
            self.wait_for_newcomers().await;
            let items = match list {
                List::Tools => self.tools(),
                _ => self.catalog(list).await.into_iter().map(|listed| listed.item).collect(),
            };
            return Ok(Outcome::Result(Value::from_iter([(list.field(), items)])));
        }
        let target = match method {
            "tools/call" => return Ok(self.call_tool(params, caller).await),
            "completion/complete" if params["ref"].is_object() => &mut params["ref"],
            "prompts/get" | "resources/read" => &mut params,
            _ => return Ok(Outcome::Error(json!({ "code": -32601, "message": "Method not found" }))),
        };
        let key = if target["uri"].is_string() { "uri" } else { "name" };
        let wanted = target[key].as_str().unwrap_or_default().to_owned();
        self.wait_for_newcomers().await;
        let found = if key == "uri" { self.find_resource(&wanted).await } else { self.find_prompt(&wanted).await };
        let Some((server, own_name)) = found else {
            self.session.record(self.only, method, &params).fail("No server that this project may use offers it.");
            return Ok(invalid_params(
                format!("No server offers “{wanted}”."),
                Some(Value::from_iter([(key, wanted)])),
            ));
        };
        target[key] = own_name.into();
        self.session.send(&server, method, params, caller).await
    }

    /// The server and the prompt's own name.
    async fn find_prompt(&self, wanted: &str) -> Option<(String, String)> {
        if self.only.is_some() {
            return self.open_members().next().map(|member| (member.name, wanted.to_owned()));
        }
        // The first to claim it wins, so that a slow server holds up no other's prompts.
        let claims = FuturesUnordered::from_iter(self.open_members().map(|member| async move {
            let prompts = self.list_of(&member, List::Prompts).await;
            let mut own_names = prompts.iter().filter_map(|prompt| prompt["name"].as_str());
            let own_name = own_names.find(|name| names::exposed(&member.name, name) == wanted)?.to_owned();
            Some((member.name, own_name))
        }));
        claims.filter_map(std::future::ready).next().await
    }

    /// Every open server's prompts, resources or templates, under the names that the agent sees.
    pub(super) async fn catalog(&self, list: List) -> Vec<Listed> {
        let members = Vec::from_iter(self.open_members());
        let lists = join_all(members.iter().map(|member| self.list_of(member, list))).await;
        let (mut catalog, mut taken) = (Vec::new(), HashSet::new());
        for (member, items) in members.iter().zip(lists) {
            for mut item in items {
                let own = item[list.key()].as_str().unwrap_or_default().to_owned();
                item[list.key()] = match list {
                    List::Prompts if self.only.is_none() => names::exposed(&member.name, &own),
                    // Tool results link to resources by URI, so it changes only where two servers share one.
                    _ if taken.insert(own.clone()) => own,
                    _ => super::resources::qualified(&member.name, &own),
                }
                .into();
                catalog.push(Listed { server: member.name.clone(), item });
            }
        }
        catalog
    }

    /// What the server lists now or, if it cannot say, what it last listed for this client.
    async fn list_of(&self, member: &Member, list: List) -> Vec<Value> {
        if !member.offers(list.capability()) {
            return Vec::new();
        }
        let (hub, client) = (&self.session.hub, &self.session.client);
        let listing = async {
            let connection = match &member.phase {
                Some(Phase::Failed(_)) => return None,
                // Prompts and templates are alike in every project, and are not worth a process each.
                Some(Phase::Ready(any)) if list != List::Resources => any.clone(),
                _ => hub.connection(&member.name, client).await.ok()?,
            };
            connection.list(list).await.ok()
        };
        let listed = tokio::time::timeout(LISTING_LIMIT, listing).await.ok().flatten();
        let (mut last, key) = (client.memo.lists.lock(), (member.name.clone(), list));
        last.extend(listed.map(|items| (key.clone(), items)));
        last.get(&key).cloned().unwrap_or_default()
    }
}

pub(super) struct Listed {
    pub server: String,
    pub item: Value,
}

pub(super) fn invalid_params(message: String, data: Option<Value>) -> Outcome {
    Outcome::Error(json!({ "code": -32602, "message": message, "data": data }))
}
