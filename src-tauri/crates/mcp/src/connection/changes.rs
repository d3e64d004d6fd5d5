//! Hearing of changes at a server, and telling it of the client's.

use std::{sync::Arc, time::Duration};

use patchbay_api::{Error, Result, gateway::Outcome};
use rmcp::{
    model::{ClientNotification, CustomNotification, SubscriptionFilter},
    service::Subscription,
};
use serde_json::{Value, json};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::task::AbortOnDropHandle;

use super::{Connection, Unattended};

/// Before a stream that has ended is opened again.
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
        self.service.service().0.tools_changed.notified().await;
    }

    /// Resolves when its prompts or its resources have changed.
    pub async fn other_list_changed(&self) {
        self.service.service().0.other_list_changed.notified().await;
    }

    /// Never returns. A stateless server reports changes only to a client that listens, and an older
    /// one must be told when the roots change.
    pub(super) async fn keep_in_touch(&self) -> std::convert::Infallible {
        let capabilities = self.capabilities();
        let changing =
            ["tools", "prompts", "resources"].into_iter().filter(|list| capabilities[list]["listChanged"] == true);
        let filter: Value = changing.map(|list| (format!("{list}ListChanged"), true)).collect();
        if self.is_stateless() && filter != json!({}) {
            while let Ok(stream) = self.listen(&filter).await {
                drain(stream).await;
                // Proxies cut streams that are quiet, and a change may come before the next one opens.
                tokio::time::sleep(PAUSE).await;
                self.service.service().0.tools_changed.notify_one();
            }
        } else if let Some(mut roots) = self.context.roots.clone().filter(|_| !self.is_stateless()) {
            while roots.changed().await.is_ok() {
                let changed = CustomNotification::new("notifications/roots/list_changed", None);
                let _ = self.service.send_notification(ClientNotification::CustomNotification(changed)).await;
            }
        }
        std::future::pending().await
    }

    pub async fn watch_resource(self: &Arc<Self>, uri: &str) -> Result<ResourceUpdates> {
        let updates = self.service.service().0.resource_updates.subscribe();
        self.subscriptions.lock().push(uri.to_owned());
        let mut watch = ResourceUpdates { connection: self.clone(), uri: uri.to_owned(), updates, _stream: None };
        if self.is_stateless() {
            let stream = self.listen(&json!({ "resourceSubscriptions": [uri] })).await?;
            // Each listener is sent its own copy, so this one takes only what comes on its stream.
            let (sender, updates) = broadcast::channel(64);
            watch.updates = updates;
            watch._stream = Some(AbortOnDropHandle::new(tokio::spawn(forward(stream, sender))));
        } else if let Outcome::Error(error) = self.tell("resources/subscribe", uri).await? {
            return Err(Error::failed(format!("The server refused the subscription: {}", error["message"])));
        }
        Ok(watch)
    }

    async fn listen(&self, filter: &Value) -> Result<Subscription> {
        let filter: SubscriptionFilter = serde_json::from_value(filter.clone())?;
        match self.service.listen(filter).await {
            Ok(stream) => Ok(stream),
            Err(error) => Err(self.explain(error, "report changes").await.to_error(&self.context.name)),
        }
    }

    async fn tell(&self, method: &str, uri: &str) -> Result<Outcome> {
        self.request(method, json!({ "uri": uri }), &Unattended::new(None), SUBSCRIBE_LIMIT).await
    }
}

/// The notifications have already been delivered, as they passed the tap.
async fn drain(mut stream: Subscription) {
    while let Ok(Some(_)) = stream.next().await {}
}

async fn forward(mut stream: Subscription, updates: broadcast::Sender<Value>) {
    while let Ok(Some(notification)) = stream.next().await {
        let _ = updates.send(json!(notification)["params"].take());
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
