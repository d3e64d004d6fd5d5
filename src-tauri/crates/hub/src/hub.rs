//! The state that all sessions share.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_api::{Error, Result};
use patchbay_config::{DataFolder, Removed, ServerOptions, unknown_server};
use patchbay_mcp::{
    Environment, Guard,
    keychain::Keychain,
    oauth::{Redirects, SignIns},
    read_login_shell,
};
use patchbay_memory::Memory;
use tokio::sync::{OnceCell, watch};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{activity::Activity, files::Files, servers::Server, session::Client};

pub struct Hub {
    pub folder: DataFolder,
    pub sign_ins: Arc<SignIns>,
    pub guard: Arc<Guard>,
    pub memory: Memory,
    pub activity: Activity,
    /// Never held across an `await`.
    pub model: Mutex<Model>,
    /// Every instance's task, until its processes have ended.
    pub instances: TaskTracker,
    pub ending: CancellationToken,
    changed: watch::Sender<()>,
    reloading: Arc<tokio::sync::Mutex<()>>,
    login_shell: Mutex<Arc<OnceCell<Variables>>>,
}

type Variables = BTreeMap<String, String>;

#[derive(Default)]
pub struct Model {
    pub files: Files,
    pub servers: BTreeMap<String, Server>,
    /// Those that use servers, oldest first.
    pub clients: Vec<Arc<Client>>,
    /// Newest first.
    pub removed: VecDeque<Arc<(Removed, ServerOptions)>>,
    pub sign_ins_waiting: HashMap<String, (Redirects, CancellationToken)>,
}

impl Model {
    pub fn server(&mut self, name: &str) -> Result<&mut Server> {
        self.servers.get_mut(name).ok_or_else(|| match &self.files.config_error {
            Some(error) => Error::failed(error),
            None => unknown_server(name, self.files.config.entries.keys()),
        })
    }
}

impl Hub {
    pub fn new(folder: DataFolder, guard: Guard) -> Self {
        Self {
            sign_ins: Arc::new(SignIns::new(folder.clone())),
            memory: Memory::new(&folder),
            folder,
            guard: Arc::new(guard),
            activity: Activity::default(),
            model: Mutex::default(),
            instances: TaskTracker::new(),
            ending: CancellationToken::new(),
            changed: watch::Sender::new(()),
            reloading: Arc::default(),
            login_shell: Mutex::default(),
        }
    }

    /// Fires after anything that a front end shows may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn announce_change(&self) {
        self.changed.send_replace(());
    }

    /// Reads the files, and brings the servers in line with them.
    pub async fn reload(self: &Arc<Self>) {
        let (hub, turn) = (self.clone(), self.reloading.clone().lock_owned().await);
        let reload = move || {
            let old = hub.model.lock().files.clone();
            hub.reconcile(old.read_again(&hub.folder, &hub.sign_ins));
            drop(turn);
        };
        let _ = tokio::task::spawn_blocking(reload).await;
    }

    pub fn has_clients(&self) -> bool {
        !self.model.lock().clients.is_empty()
    }

    pub fn idle_time(&self) -> Duration {
        // The file may have been edited by hand, and a longer time would overflow a deadline.
        Duration::from_secs(self.model.lock().files.settings.idle_seconds.clamp(1, u32::MAX.into()))
    }

    /// What the user's profile sets, read once.
    pub async fn login_shell(&self, client: &Client) -> Variables {
        let cell = self.login_shell.lock().clone();
        // Boxed, or every call would carry room for starting a shell.
        cell.get_or_init(|| Box::pin(read_login_shell(&client.env))).await.clone()
    }

    /// The user may have just installed a program, or exported a variable.
    pub fn forget_login_shell(&self) {
        *self.login_shell.lock() = Arc::default();
    }

    pub async fn environment(&self, client: &Client) -> Environment {
        Environment::new(&client.env, &self.login_shell(client).await, client.provider.as_deref())
    }

    pub async fn keychain(&self, client: &Client) -> Keychain {
        Keychain::new(&self.environment(client).await)
    }
}

/// For work that waits for the disk or a lock, which would hold up the hub's one thread.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|error| Err(Error::failed(format!("The hub's work stopped unexpectedly: {error}."))))
}
