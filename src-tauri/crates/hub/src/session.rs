//! One client's connection. Its requests run side by side, and end when it leaves.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use patchbay_api::{
    Error, Request, Result, Updates, activity, app_views, apps, explore, gateway, history, memory, servers, settings,
    socket::{self, Stream},
    text::one_line,
    wire::{self, FromClient, FromHub, Greeting, PROTOCOL, Reader, Welcome},
};
use serde_json::Value;
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use crate::{activity::Author, gateway::Memo, hub::Hub};

const GREETING_LIMIT: Duration = Duration::from_secs(10);
const MAX_OPEN_REQUESTS: usize = 1_024;
const UNSENT_MESSAGES: usize = 32;

/// Who is asking, and so where and with what their servers start.
pub struct Client {
    pub id: u64,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
    pub provider: Option<String>,
    pub name: Option<String>,
    pub author: Arc<Author>,
    /// Only an agent with MCP roots has this, and it holds `None` until they are told.
    pub roots: Option<watch::Sender<Option<Vec<Value>>>>,
    pub arrived: Instant,
    pub memo: Memo,
}

/// Handles every request; see `requests/`.
#[derive(Clone)]
pub struct Session {
    pub hub: Arc<Hub>,
    pub client: Arc<Client>,
}

pub async fn serve(hub: Arc<Hub>, stream: Stream) {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    let Ok((reader, mut writer)) = socket::split(stream) else { return };
    let mut reader = Reader::new(reader);
    let Ok(Some(Greeting { protocol, project, env, provider, name, has_roots })) =
        timeout(GREETING_LIMIT, reader.next()).await
    else {
        return;
    };
    let retiring = protocol > PROTOCOL && !hub.has_clients();
    let welcomed = wire::write(&mut writer, &Welcome { protocol: PROTOCOL, retiring }).await;
    if retiring {
        return hub.ending.cancel();
    }
    if welcomed.is_err() {
        return;
    }
    // The client may have just edited a file, and the watcher may not have heard yet.
    hub.reload().await;

    let client = Arc::new(Client {
        id: LAST_ID.fetch_add(1, Ordering::Relaxed),
        author: Arc::new(Author::new(name.as_deref(), &project)),
        project,
        env,
        provider,
        name: name.map(|name| one_line(&name, 40)),
        roots: has_roots.then(watch::Sender::default),
        arrived: Instant::now(),
        memo: Memo::default(),
    });
    let session = Session { hub, client };
    let (outbox, mut unsent) = mpsc::channel::<FromHub>(UNSENT_MESSAGES);
    let write = async {
        while let Some(message) = unsent.recv().await
            && message.write(&mut writer).await.is_ok()
        {}
    };
    let read = async {
        let mut open = HashMap::new();
        while let Some(message) = reader.next().await {
            open.retain(|_, task: &mut AbortOnDropHandle<()>| !task.is_finished());
            match message {
                FromClient::Cancel { id } => drop(open.remove(&id)),
                FromClient::Request { id, .. } if open.len() >= MAX_OPEN_REQUESTS => {
                    let error =
                        Error::failed(format!("More than {MAX_OPEN_REQUESTS} requests are under way. Wait for some."));
                    let _ = outbox.send(FromHub::Error { id, error }).await;
                }
                FromClient::Request { id, method, params } => {
                    let answer = session.clone().answer(id, method, params, outbox.clone());
                    open.insert(id, AbortOnDropHandle::new(tokio::spawn(answer)));
                }
            }
        }
    };
    tokio::select! { () = write => {}, () = read => {} }
    session.hub.detach(&session.client);
}

impl Session {
    async fn answer(self, id: u64, method: String, params: Value, outbox: mpsc::Sender<FromHub>) {
        let message = match self.route(&method, params, Updates::new(id, outbox.clone())).await {
            Ok(value) => FromHub::Reply { id, value },
            Err(error) => FromHub::Error { id, error },
        };
        let _ = outbox.send(message).await;
    }

    async fn route(&self, method: &str, params: Value, updates: Updates) -> Result<Value> {
        if settings::METHODS.contains(&method) {
            return settings::route(self, method, params, updates).await;
        }
        if activity::METHODS.contains(&method) {
            return activity::route(self, method, params, updates).await;
        }
        if apps::METHODS.contains(&method) {
            return apps::route(self, method, params, updates).await;
        }
        // The areas above start no server.
        if method != servers::StopHub::METHOD {
            self.hub.attach(&self.client);
        }
        if app_views::METHODS.contains(&method) {
            return app_views::route(self, method, params, updates).await;
        }
        if gateway::METHODS.contains(&method) {
            return gateway::route(self, method, params, updates).await;
        }
        if explore::METHODS.contains(&method) {
            return explore::route(self, method, params, updates).await;
        }
        if history::METHODS.contains(&method) {
            return history::route(self, method, params, updates).await;
        }
        if memory::METHODS.contains(&method) {
            return memory::route(self, method, params, updates).await;
        }
        servers::route(self, method, params, updates).await
    }
}
