//! Hearing of changes at a server, and telling it of the client's.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use patchbay_api::{Error, Result, gateway::Outcome};
use rmcp::{
    ServiceError,
    model::{ClientNotification, CustomNotification, ServerNotification, SubscriptionFilter},
    service::Subscription,
};
use serde_json::{Value, json};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::task::AbortOnDropHandle;

use super::{Connection, Link, Unattended};
use crate::{Outlook, handshake::transport_fault};

/// Before a stream that has ended is opened again, and between catching up with new sessions.
const PAUSE: Duration = Duration::from_secs(5);
const SUBSCRIBE_LIMIT: Duration = Duration::from_secs(30);

/// One client's interest in a resource. The server's subscription lasts while any client has one.
pub struct ResourceUpdates {
    connection: Arc<Connection>,
    uri: String,
    updates: broadcast::Receiver<Value>,
    _stream: Option<AbortOnDropHandle<()>>,
}

impl Connection {
    pub async fn tools_changed(&self) {
        self.listeners().tools_changed.notified().await;
    }

    /// Resolves when its prompts or its resources have changed.
    pub async fn other_list_changed(&self) {
        self.listeners().other_list_changed.notified().await;
    }

    /// Never returns.
    pub(super) async fn keep_in_touch(&self) -> std::convert::Infallible {
        if self.is_stateless() {
            self.listen_to_lists().await;
        } else {
            tokio::join!(self.report_new_roots(), self.catch_up_with_new_sessions());
        }
        std::future::pending().await
    }

    /// A stateless server reports changes only to a client that listens.
    async fn listen_to_lists(&self) {
        let capabilities = self.capabilities();
        let changing =
            ["tools", "prompts", "resources"].into_iter().filter(|list| capabilities[list]["listChanged"] == true);
        let filter: Value = changing.map(|list| (format!("{list}ListChanged"), true)).collect();
        if filter != json!({})
            && let Ok(filter) = serde_json::from_value::<SubscriptionFilter>(filter)
        {
            let opened = self.service.listen(filter.clone()).await;
            // Each notification has been delivered already, as it passed the tap.
            self.keep_listening(&filter, opened, drop, || self.doubt_lists()).await;
        }
    }

    async fn report_new_roots(&self) {
        let Some(mut roots) = self.context.roots.clone() else { return };
        while roots.changed().await.is_ok() {
            let changed = CustomNotification::new("notifications/roots/list_changed", None);
            let _ = self.service.send_notification(ClientNotification::CustomNotification(changed)).await;
        }
    }

    /// rmcp replaces an expired session silently. The new one knows of no subscription, and may be
    /// with a new release of the server.
    async fn catch_up_with_new_sessions(&self) {
        let Link::Remote(endpoint) = &self.link else { return };
        let mut sessions = endpoint.new_session.subscribe();
        while sessions.changed().await.is_ok() {
            self.doubt_lists();
            let uris = BTreeSet::from_iter(self.subscriptions.lock().clone());
            for uri in uris {
                let _ = self.tell("resources/subscribe", &uri).await;
                let _ = self.listeners().resource_updates.send(json!({ "uri": uri }));
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// After a time in which a change would have gone unheard.
    fn doubt_lists(&self) {
        self.listeners().tools_changed.notify_one();
        self.listeners().other_list_changed.notify_one();
    }

    pub async fn watch_resource(self: &Arc<Self>, uri: &str) -> Result<ResourceUpdates> {
        let updates = self.listeners().resource_updates.subscribe();
        self.subscriptions.lock().push(uri.to_owned());
        let mut watch = ResourceUpdates { connection: self.clone(), uri: uri.to_owned(), updates, _stream: None };
        if self.is_stateless() {
            // Each listener is sent its own copy, so this one takes only what comes on its stream.
            let (sender, updates) = broadcast::channel(64);
            watch.updates = updates;
            watch._stream = Some(self.listen_to_resource(uri, sender).await?);
        } else if let Outcome::Error(error) = self.tell("resources/subscribe", uri).await? {
            return Err(Error::failed(format!("The server refused the subscription: {}", error["message"])));
        }
        Ok(watch)
    }

    async fn listen_to_resource(
        self: &Arc<Self>,
        uri: &str,
        updates: broadcast::Sender<Value>,
    ) -> Result<AbortOnDropHandle<()>> {
        let filter: SubscriptionFilter = serde_json::from_value(json!({ "resourceSubscriptions": [uri] }))?;
        let stream = match self.service.listen(filter.clone()).await {
            Ok(stream) => stream,
            Err(error) => return Err(self.explain(error, "report changes").await.to_error(&self.context.name)),
        };
        let (connection, whole) = (self.clone(), json!({ "uri": uri }));
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            let forward = |heard: ServerNotification| drop(updates.send(json!(heard)["params"].take()));
            connection.keep_listening(&filter, Ok(stream), forward, || drop(updates.send(whole.clone()))).await;
        })))
    }

    /// Proxies cut streams that are quiet, so one that ends is opened again, until the server refuses.
    /// `after_gap` is called once the new one stands.
    async fn keep_listening(
        &self,
        filter: &SubscriptionFilter,
        mut opened: Result<Subscription, ServiceError>,
        hear: impl Fn(ServerNotification),
        after_gap: impl Fn(),
    ) {
        loop {
            match opened {
                Ok(mut stream) => {
                    while let Ok(Some(notification)) = stream.next().await {
                        hear(notification);
                    }
                }
                Err(error) if self.is_outage(&error) => {}
                Err(_) => return,
            }
            tokio::time::sleep(PAUSE).await;
            opened = self.service.listen(filter.clone()).await.inspect(|_| after_gap());
        }
    }

    /// One that this connection may outlast, such as a 502.
    fn is_outage(&self, error: &ServiceError) -> bool {
        matches!(&self.link, Link::Remote(endpoint) if endpoint.loss().is_none())
            && transport_fault(error).is_some_and(|fault| fault.outlook == Outlook::Passing)
    }

    async fn tell(&self, method: &str, uri: &str) -> Result<Outcome> {
        self.request(method, json!({ "uri": uri }), &Unattended::new(None), SUBSCRIBE_LIMIT).await
    }
}

impl ResourceUpdates {
    /// The parameters of the next `notifications/resources/updated`, which may be of a part of the
    /// resource. `None` once the server has ended the subscription.
    pub async fn next(&mut self) -> Option<Value> {
        let is_ours = |uri: &str| {
            uri.strip_prefix(&self.uri)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '#', '?']) || self.uri.ends_with('/'))
        };
        loop {
            match self.updates.recv().await {
                Ok(params) if params["uri"].as_str().is_some_and(is_ours) => return Some(params),
                Ok(_) => {}
                Err(RecvError::Lagged(_)) => return Some(json!({ "uri": self.uri })),
                Err(RecvError::Closed) => return None,
            }
        }
    }
}

impl Drop for ResourceUpdates {
    fn drop(&mut self) {
        let mut subscriptions = self.connection.subscriptions.lock();
        if let Some(at) = subscriptions.iter().position(|uri| *uri == self.uri) {
            subscriptions.swap_remove(at);
        }
        if !self.connection.is_stateless() && !subscriptions.contains(&self.uri) {
            let (connection, uri) = (self.connection.clone(), self.uri.clone());
            tokio::spawn(async move { connection.tell("resources/unsubscribe", &uri).await });
        }
    }
}
