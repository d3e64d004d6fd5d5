//! One agent's standing with the hub, which is made again whenever the hub ends.

use std::{sync::Arc, time::Duration};

use patchbay_api::{
    Client, ErrorCode, Result, Step,
    gateway::{SetRoots, WatchGateway, WatchResource},
    wire::Greeting,
};
use patchbay_config::DataFolder;
use serde_json::Value;
use tokio::sync::{Mutex, broadcast};
use tokio_util::task::AbortOnDropHandle;

use super::{lists::HeaderTools, questions::Parked};
use crate::output;

const RETRY_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// What the command line asked for.
pub struct Target {
    pub folder: DataFolder,
    pub greeting: Greeting,
    pub server: Option<String>,
}

pub struct Link {
    pub hub: Arc<Hub>,
    /// The names of the lists that change.
    pub changes: broadcast::Sender<String>,
    pub parked: Parked,
    pub header_tools: HeaderTools,
    _news: AbortOnDropHandle<()>,
}

impl Link {
    pub fn open(target: &Arc<Target>, name: &str, has_roots: bool, announces: bool) -> Arc<Self> {
        let greeting = Greeting { name: Some(name.to_owned()), has_roots, ..target.greeting.clone() };
        let hub = Arc::new(Hub { target: target.clone(), greeting, client: Mutex::default(), roots: Mutex::default() });
        let changes = broadcast::Sender::new(16);
        let news = tokio::spawn(hub.clone().follow_news(changes.clone(), announces));
        let (parked, header_tools) = Default::default();
        Arc::new(Self { hub, changes, parked, header_tools, _news: AbortOnDropHandle::new(news) })
    }
}

pub struct Hub {
    pub target: Arc<Target>,
    greeting: Greeting,
    client: Mutex<Option<Client>>,
    roots: Mutex<Option<Vec<Value>>>,
}

impl Hub {
    pub async fn client(&self) -> Result<Client> {
        let mut current = self.client.lock().await;
        if let Some(client) = current.as_ref().filter(|client| client.is_connected()) {
            return Ok(client.clone());
        }
        let client = Client::connect(self.target.folder.path(), &self.greeting).await?;
        if let Some(roots) = self.roots.lock().await.clone() {
            client.ask(SetRoots { roots }).await?;
        }
        Ok(current.insert(client).clone())
    }

    pub async fn set_roots(&self, roots: Vec<Value>) -> Result<()> {
        *self.roots.lock().await = Some(roots.clone());
        self.client().await?.ask(SetRoots { roots }).await
    }

    async fn follow_news(self: Arc<Self>, changes: broadcast::Sender<String>, announces: bool) {
        let (mut pause, mut has_missed_news) = (RETRY_PAUSE, false);
        loop {
            let mut follow = async || -> Result<()> {
                let mut news = self.client().await?.start(WatchGateway { server: self.target.server.clone() })?;
                while let Step::Update(mut news) = news.next().await? {
                    if std::mem::take(&mut has_missed_news) {
                        news.changed = ["tools", "prompts", "resources"].map(str::to_owned).into();
                    }
                    news.announcements.iter().filter(|_| announces).for_each(output::message);
                    news.changed.into_iter().for_each(|list| drop(changes.send(list)));
                    pause = RETRY_PAUSE;
                }
                Ok(())
            };
            if let (Err(error), true) = (follow().await, announces && pause > RETRY_PAUSE) {
                output::message(format!("MCP: {error}"));
            }
            tokio::time::sleep(pause).await;
            (pause, has_missed_news) = ((pause * 2).min(LONGEST_PAUSE), true);
        }
    }

    /// Subscribes, and returns what then passes each update's parameters to `deliver`.
    pub async fn watch_resource<F: Future<Output = ()> + Send>(
        self: Arc<Self>,
        uri: String,
        deliver: impl Fn(Value) -> F + Send + 'static,
    ) -> Result<AbortOnDropHandle<()>> {
        let request = WatchResource { server: self.target.server.clone(), uri };
        let mut updates = self.client().await?.start(request.clone())?;
        updates.next().await?;
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                match updates.next().await {
                    Ok(Step::Update(Some(params))) => deliver(params).await,
                    Ok(Step::Update(None)) => {}
                    Err(error) if error.code == ErrorCode::HubGone => {
                        tokio::time::sleep(RETRY_PAUSE).await;
                        updates =
                            self.client().await.and_then(|client| client.start(request.clone())).unwrap_or(updates);
                    }
                    _ => return,
                }
            }
        })))
    }
}
