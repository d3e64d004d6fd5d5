//! Finding the server of a resource, and following its updates.

use patchbay_api::{Error, Result, Updates};
use patchbay_mcp::List;
use serde_json::Value;

use super::{View, names};
use crate::servers::Phase;

const LINKS_KEPT: usize = 1_000;

/// The URI of a resource, or a template, whose own URI an earlier server has taken.
pub(super) fn qualified(server: &str, uri: &str) -> String {
    format!("patchbay://{}/{uri}", names::exposed(server, "resource"))
}

impl View<'_> {
    /// The server and the resource's own URI.
    pub(super) async fn find_resource(&self, uri: &str) -> Option<(String, String)> {
        let servers =
            Vec::from_iter(self.open_members().filter(|member| member.offers("resources")).map(|member| member.name));
        let qualified_by =
            |server: &String| Some((server.clone(), uri.strip_prefix(&qualified(server, ""))?.to_owned()));
        if let Some(found) = servers.iter().find_map(qualified_by) {
            return Some(found);
        }
        let server = match servers.as_slice() {
            [only] => only.clone(),
            _ => match self.remembered_owner(uri, &servers) {
                Some(server) => server,
                None => self.listed_owner(uri).await?,
            },
        };
        Some((server, uri.to_owned()))
    }

    /// The first server that has listed the URI to this client, or else the last that linked to it.
    fn remembered_owner(&self, uri: &str, servers: &[String]) -> Option<String> {
        let memo = &self.session.client.memo;
        let (lists, links) = (memo.lists.lock(), memo.links.lock());
        let has_listed = |server: &&String| {
            lists
                .get(&(server.to_string(), List::Resources))
                .is_some_and(|listed| listed.iter().any(|it| it["uri"] == uri))
        };
        let linked =
            || links.iter().rfind(|(link, server)| link == uri && servers.contains(server)).map(|(_, server)| server);
        servers.iter().find(has_listed).or_else(linked).cloned()
    }

    /// The server whose resources or templates begin most as the URI does, at least in its scheme.
    async fn listed_owner(&self, uri: &str) -> Option<String> {
        let (resources, templates) = tokio::join!(self.catalog(List::Resources), self.catalog(List::Templates));
        let likeness = |item: &Value| {
            let listed = item.get("uri").unwrap_or(&item["uriTemplate"]).as_str().unwrap_or_default();
            (listed == uri, listed.bytes().zip(uri.bytes()).take_while(|(listed, wanted)| listed == wanted).count())
        };
        let best =
            resources.into_iter().chain(templates).min_by_key(|listed| std::cmp::Reverse(likeness(&listed.item)))?;
        (likeness(&best.item).1 > uri.find(':')?).then_some(best.server)
    }

    /// A result may link to a resource that its server does not list.
    pub(super) fn remember_links(&self, server: &str, result: &Value) {
        let blocks = result["content"].as_array().into_iter().flatten();
        for uri in blocks.filter_map(|block| block.get("resource").unwrap_or(block)["uri"].as_str()) {
            let mut links = self.session.client.memo.links.lock();
            if links.len() == LINKS_KEPT {
                links.pop_front();
            }
            links.push_back((uri.to_owned(), server.to_owned()));
        }
    }

    /// Subscribes again whenever the server reconnects.
    pub async fn watch_resource(&self, uri: &str, updates: &Updates<Option<Value>>) -> Result<()> {
        self.wait_for_newcomers().await;
        let (server, own_uri) =
            self.find_resource(uri).await.ok_or_else(|| Error::invalid(format!("No server offers “{uri}”.")))?;
        let (hub, client) = (&self.session.hub, &self.session.client);
        let mut connection = hub.connection(&server, client).await?;
        let mut changes = hub.changes();
        loop {
            let mut watch = connection.watch_resource(&own_uri).await?;
            updates.send(None).await?;
            connection = loop {
                tokio::select! {
                    Some(mut params) = watch.next() => {
                        params["uri"] = params["uri"].as_str().unwrap_or_default().replacen(&own_uri, uri, 1).into();
                        if self.session.gateway(self.only).await.is_ok_and(|now| now.policy.permits(&[&server])) {
                            updates.send(Some(params)).await?;
                        }
                    }
                    _ = changes.changed() => {
                        let is_ready = |member: super::Member| member.name == server && matches!(member.phase, Some(Phase::Ready(_)));
                        if self.members().into_iter().any(is_ready)
                            && let Ok(current) = hub.connection(&server, client).await
                            && !std::sync::Arc::ptr_eq(&current, &connection)
                        {
                            break current;
                        }
                    }
                }
            };
        }
    }
}
