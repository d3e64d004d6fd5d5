//! Passing a server's progress and questions on to the client whose request it works on.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicU64, Ordering},
};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use patchbay_api::{
    Updates,
    gateway::{Agent, Aside},
};
use patchbay_mcp::Caller;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::session::Client;

/// The questions that a client has been asked, and has yet to answer.
#[derive(Default)]
pub struct Questions {
    last_id: AtomicU64,
    open: Mutex<HashMap<u64, oneshot::Sender<Value>>>,
}

impl Questions {
    pub fn answer(&self, id: u64, result: Option<Value>) {
        if let Some((asker, result)) = self.open.lock().remove(&id).zip(result) {
            let _ = asker.send(result);
        }
    }
}

/// The agent behind a request.
pub struct Relayed<'a> {
    pub client: &'a Client,
    pub agent: Agent,
    pub asides: Updates<Aside>,
}

impl Caller for Relayed<'_> {
    fn agent(&self) -> &Agent {
        &self.agent
    }

    /// Stateless agents share a gateway's HTTP listener, and nothing tells them apart.
    fn id(&self) -> Option<u64> {
        (!self.agent.is_stateless).then_some(self.client.id)
    }

    fn notify(&self, notification: Value) -> BoxFuture<'_, ()> {
        Box::pin(async { self.asides.send(Aside::Notification(notification)).await.unwrap_or_default() })
    }

    fn ask(&self, request: Value) -> BoxFuture<'_, Option<Value>> {
        Box::pin(async move {
            // Each capability is named after the first part of its method.
            self.agent.capabilities.get(request["method"].as_str()?.split('/').next()?)?;
            let (questions, (asker, answer)) = (&self.client.memo.questions, oneshot::channel());
            let id = questions.last_id.fetch_add(1, Ordering::Relaxed);
            questions.open.lock().retain(|_, asker| !asker.is_closed());
            questions.open.lock().insert(id, asker);
            self.asides.send(Aside::Question { id, request }).await.ok()?;
            answer.await.ok()
        })
    }
}
