//! A connection to the hub that carries any number of requests at once.

use std::{
    collections::HashMap,
    io,
    marker::PhantomData,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Error, ErrorCode, Request, Result,
    servers::StopHub,
    socket::{self, ReadHalf, WriteHalf},
    start::{program, start_hub},
    wire::{self, FromClient, FromHub, Greeting, Reader, Welcome},
};

/// Longer than an ending hub can take to stop its servers and release the lock.
const CONNECT_LIMIT: Duration = Duration::from_secs(20);
const CONNECT_PAUSE: Duration = Duration::from_millis(25);
const UNREAD_UPDATES: usize = 16;

/// Where each open request's messages go; `None` once the hub is gone.
type Inboxes = Arc<Mutex<Option<HashMap<u64, mpsc::Sender<FromHub>>>>>;

/// Clones share one connection, which closes with the last clone and [`Pending`] request.
#[derive(Clone)]
pub struct Client {
    outbox: mpsc::UnboundedSender<FromClient>,
    inboxes: Inboxes,
    last_id: Arc<AtomicU64>,
    is_hub_older: bool,
    _pump: Arc<AbortOnDropHandle<()>>,
}

enum Greeted {
    Welcome(Client),
    NoHub,
    /// The hub is older and idle, and makes room.
    Retiring,
}

impl Client {
    /// Reaches the data folder's hub, and starts it if none runs.
    pub async fn connect(data_folder: &Path, greeting: &Greeting) -> Result<Self> {
        let attempts = async {
            std::fs::create_dir_all(data_folder)?;
            let (mut pause, mut is_own_hub) = (Duration::ZERO, false);
            loop {
                match Self::greet(data_folder, greeting).await? {
                    Greeted::Welcome(client) => return Ok(client),
                    Greeted::Retiring if is_own_hub => {
                        let older = format!("{} is older than this program. Upgrade it too", program()?.display());
                        return Err(io::Error::other(older));
                    }
                    Greeted::Retiring | Greeted::NoHub => {}
                }
                // From the second round on, another hub is between taking its lock and listening,
                // or between closing its socket and ending.
                if !pause.is_zero() {
                    tokio::time::sleep(pause).await;
                }
                pause += CONNECT_PAUSE;
                is_own_hub = start_hub(data_folder).await?;
            }
        };
        // Boxed, or each request that might connect would copy kilobytes of room for it.
        Box::pin(within_limit(attempts)).await
    }

    /// Reaches the data folder's hub only if one runs.
    pub async fn connect_if_running(data_folder: &Path, greeting: &Greeting) -> Result<Option<Self>> {
        let greeted = within_limit(Self::greet(data_folder, greeting)).await?;
        Ok(if let Greeted::Welcome(client) = greeted { Some(client) } else { None })
    }

    /// Whether the hub is from an earlier release. Others use it, or it would have made room.
    pub fn is_hub_older(&self) -> bool {
        self.is_hub_older
    }

    /// Ends the hub and starts this release's at once, before an older client can start its own again.
    pub async fn replace_hub(self, data_folder: &Path, greeting: &Greeting) -> Result<Self> {
        match self.ask(StopHub {}).await {
            Err(error) if error.code != ErrorCode::HubGone => Err(error),
            _ => Self::connect(data_folder, greeting).await,
        }
    }

    async fn greet(data_folder: &Path, greeting: &Greeting) -> io::Result<Greeted> {
        let stream = match socket::connect(data_folder).await {
            Ok(stream) => stream,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
            Err(_) => return Ok(Greeted::NoHub),
        };
        let (reader, mut writer) = socket::split(stream)?;
        let mut reader = Reader::new(reader);
        if wire::write(&mut writer, greeting).await.is_err() {
            return Ok(Greeted::NoHub);
        }
        let is_hub_older = match reader.next().await {
            Some(Welcome { retiring: false, protocol }) => protocol < greeting.protocol,
            Some(_) => return Ok(Greeted::Retiring),
            None => return Ok(Greeted::NoHub),
        };

        // Unbounded so that `Drop` can cancel; it holds at most two messages for each request.
        let (outbox, unsent) = mpsc::unbounded_channel();
        let inboxes = Arc::new(Mutex::new(Some(HashMap::new())));
        let pump = AbortOnDropHandle::new(tokio::spawn(pump(reader, writer, unsent, inboxes.clone())));
        Ok(Greeted::Welcome(Self { outbox, inboxes, last_id: Arc::default(), is_hub_older, _pump: Arc::new(pump) }))
    }

    pub fn is_connected(&self) -> bool {
        self.inboxes.lock().is_some()
    }

    /// Sends a request and waits for its reply, passing over any updates.
    pub async fn ask<R: Request>(&self, request: R) -> Result<R::Reply> {
        let mut pending = self.start(request)?;
        loop {
            if let Step::Reply(reply) = pending.next().await? {
                return Ok(reply);
            }
        }
    }

    pub fn start<R: Request>(&self, request: R) -> Result<Pending<R::Update, R::Reply>> {
        self.start_by_name(R::METHOD, serde_json::to_value(request)?)
    }

    /// For a bridge that passes requests on without knowing them.
    pub fn start_by_name<U, R>(&self, method: &str, params: Value) -> Result<Pending<U, R>> {
        if wire::nests_too_deep(&params) {
            return Err(Error::invalid(format!(
                "The request is nested deeper than the limit of {} levels.",
                wire::MAX_NESTING
            )));
        }
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        let (sender, inbox) = mpsc::channel(UNREAD_UPDATES);
        self.inboxes.lock().as_mut().ok_or_else(hub_ended)?.insert(id, sender);
        self.outbox.send(FromClient::Request { id, method: method.to_owned(), params }).map_err(|_| hub_ended())?;
        Ok(Pending { id, inbox, client: self.clone(), has_ended: false, kind: PhantomData })
    }
}

/// A request under way. Dropping it cancels the request. Keep reading it: unread updates hold up
/// the client's other requests.
pub struct Pending<U, R> {
    id: u64,
    inbox: mpsc::Receiver<FromHub>,
    client: Client,
    has_ended: bool,
    kind: PhantomData<fn() -> (U, R)>,
}

pub enum Step<U, R> {
    Update(U),
    Reply(R),
}

impl<U: DeserializeOwned, R: DeserializeOwned> Pending<U, R> {
    pub async fn next(&mut self) -> Result<Step<U, R>> {
        let message = self.inbox.recv().await.ok_or_else(hub_ended)?;
        self.has_ended = !matches!(message, FromHub::Update { .. });
        match message {
            FromHub::Update { value, .. } => Ok(Step::Update(serde_json::from_value(value)?)),
            FromHub::Reply { value, .. } => Ok(Step::Reply(serde_json::from_value(value)?)),
            FromHub::Error { error, .. } => Err(error),
        }
    }
}

impl<U, R> Drop for Pending<U, R> {
    fn drop(&mut self) {
        if let Some(inboxes) = self.client.inboxes.lock().as_mut() {
            inboxes.remove(&self.id);
        }
        if !self.has_ended {
            let _ = self.client.outbox.send(FromClient::Cancel { id: self.id });
        }
    }
}

async fn pump(
    mut reader: Reader<ReadHalf>,
    mut writer: WriteHalf,
    mut unsent: mpsc::UnboundedReceiver<FromClient>,
    inboxes: Inboxes,
) {
    let send = async {
        while let Some(message) = unsent.recv().await {
            // After a failed write the reader still delivers what the hub said before it ended.
            let _ = wire::write(&mut writer, &message).await;
        }
    };
    let receive = async {
        while let Some(message) = reader.next().await {
            let (FromHub::Update { id, .. } | FromHub::Reply { id, .. } | FromHub::Error { id, .. }) = &message;
            let inbox = inboxes.lock().as_ref().and_then(|inboxes| inboxes.get(id).cloned());
            if let Some(inbox) = inbox {
                let _ = inbox.send(message).await;
            }
        }
    };
    tokio::select! { () = send => {}, () = receive => {} }
    *inboxes.lock() = None;
}

async fn within_limit<T>(attempt: impl Future<Output = io::Result<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(CONNECT_LIMIT, attempt).await;
    outcome
        .unwrap_or_else(|_| Err(io::Error::other("it does not answer; end the `patchbay hub run` process")))
        .map_err(|error| Error::new(ErrorCode::HubGone, format!("Could not reach Patchbay's hub: {error}.")))
}

fn hub_ended() -> Error {
    Error::new(ErrorCode::HubGone, "Patchbay's hub ended before it replied, so the outcome is unknown.")
}
