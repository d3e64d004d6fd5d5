//! One connection to a server, and the task that keeps it up.

use std::{collections::HashSet, sync::Arc, time::Duration};

use patchbay_api::{state::Action, text::count, time::now_ms};
use patchbay_config::Launch;
use patchbay_mcp::{Connection, Context, Fault, List, Log, Outlook, RateLimit};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::{Known, Server};
use crate::{hub::Hub, session::Client};

/// How often in a row a dropped server is started again before it counts as hopeless.
const MAX_RESTARTS: u32 = 5;
/// A connection that lasted this long was healthy, and its end starts the count anew.
const HEALTHY_AFTER: Duration = Duration::from_secs(30);
/// Between listings, for a server that announces changes without end.
const LISTING_PAUSE: Duration = Duration::from_millis(100);

/// What the connection is doing, as opposed to what the switch says.
#[derive(Clone)]
pub enum Phase {
    /// `restarts` is 0 for a first start.
    Connecting {
        since: u64,
        restarts: u32,
    },
    Ready(Arc<Connection>),
    /// With a passing fault, attempts go on in the background.
    Failed(Fault),
}

/// Dropping it ends the connection.
pub struct Instance {
    /// The client whose folder and environment it has.
    pub client: Arc<Client>,
    pub phases: watch::Receiver<Phase>,
    users: HashSet<u64>,
    last_used: Instant,
    ended: CancellationToken,
    _stop_on_drop: DropGuard,
}

impl Instance {
    pub(super) fn start(hub: &Arc<Hub>, server: &Server, launch: Launch, client: Arc<Client>) -> Self {
        let (phase, phases) = watch::channel(Phase::Connecting { since: now_ms(), restarts: 0 });
        let (stop, ended, predecessors) = (CancellationToken::new(), CancellationToken::new(), server.ending.clone());
        let supervisor = Supervisor {
            hub: hub.clone(),
            client: client.clone(),
            name: server.name().to_owned(),
            launch,
            log: server.log.clone(),
            rate_limit: server.rate_limit.clone(),
            cleanup: TaskTracker::new(),
            stop: stop.clone(),
            phase,
        };
        let announce_end = ended.clone().drop_guard();
        hub.instances.spawn(async move {
            futures::future::join_all(predecessors.iter().map(CancellationToken::cancelled)).await;
            supervisor.run().await;
            drop(announce_end);
        });
        let users = HashSet::from([client.id]);
        Self { client, phases, users, last_used: Instant::now(), ended, _stop_on_drop: stop.drop_guard() }
    }

    pub fn phase(&self) -> Phase {
        self.phases.borrow().clone()
    }

    /// The token is cancelled once the instance's processes have ended.
    pub(super) fn stop(self) -> CancellationToken {
        self.ended
    }

    pub(super) fn lend_to(&mut self, client: &Client) {
        self.users.insert(client.id);
    }

    pub(super) fn release(&mut self, client: &Client) {
        if self.users.remove(&client.id) {
            self.last_used = Instant::now();
        }
    }

    pub fn is_used_by(&self, client: &Client) -> bool {
        self.users.contains(&client.id)
    }

    pub(super) fn unused_since(&self, attached: &[Arc<Client>]) -> Option<Instant> {
        (!attached.iter().any(|client| self.is_used_by(client))).then_some(self.last_used)
    }
}

struct Supervisor {
    hub: Arc<Hub>,
    client: Arc<Client>,
    name: String,
    launch: Launch,
    log: Log,
    rate_limit: RateLimit,
    cleanup: TaskTracker,
    stop: CancellationToken,
    phase: watch::Sender<Phase>,
}

impl Supervisor {
    async fn run(self) {
        let show_rate_limit = async {
            loop {
                self.rate_limit.changed().await;
                self.hub.announce_change();
            }
        };
        tokio::select! {
            biased;
            () = self.stop.cancelled() => {}
            () = self.keep_connected() => {}
            () = show_rate_limit => {}
        }
        if let Phase::Ready(connection) = &*self.phase.borrow() {
            connection.close();
            self.log.note("Disconnected");
        }
        self.cleanup.close();
        self.cleanup.wait().await;
    }

    /// Returns when only the user can help.
    async fn keep_connected(&self) {
        let (mut failures, mut has_worked) = (0, false);
        loop {
            let mut fault = match self.connect().await {
                Ok(connection) => {
                    let began = Instant::now();
                    let fault = tokio::select! { fault = connection.lost() => fault, fault = self.follow_lists(&connection) => fault };
                    failures = if began.elapsed() >= HEALTHY_AFTER { 0 } else { failures };
                    has_worked = true;
                    fault
                }
                Err(fault) => fault,
            };
            failures += 1;
            self.log.note(fault.to_string());

            if has_worked && fault.outlook != Outlook::NeedsSignIn && failures <= MAX_RESTARTS {
                self.enter(Phase::Connecting { since: now_ms(), restarts: failures });
            } else if fault.outlook == Outlook::Passing {
                self.enter(Phase::Failed(fault));
            } else {
                if has_worked && fault.outlook == Outlook::Lasting {
                    fault
                        .failure
                        .advice
                        .insert_str(0, &format!("Patchbay stopped trying after {MAX_RESTARTS} restarts. "));
                    fault = fault.fixed_by(Action::Reconnect);
                }
                return self.enter(Phase::Failed(fault));
            }
            let delay = self.hub.model.lock().files.config.timing.backoff(failures);
            self.log.note(format!("Trying again in {delay:?}"));
            sleep(delay).await;
        }
    }

    async fn connect(&self) -> Result<Arc<Connection>, Fault> {
        let context = Context {
            cleanup: self.cleanup.clone(),
            ..self.hub.context(&self.name, self.launch.clone(), &self.log, &self.rate_limit, &self.client).await
        };
        let last = self.hub.model.lock().servers.get(&self.name).and_then(|server| server.known.clone());
        let (mut connection, tools) = Connection::open(context, last.is_some_and(|last| last.dislikes_probe)).await?;
        self.log.note(format!("Ready with {}, on MCP {}", count(tools.len(), "tool"), connection.protocol_version()));
        let known = Known::new(&connection, tools);
        // The reference memory server reads, changes and rewrites its file with no lock.
        if matches!(self.launch, Launch::Process(_)) && known.is_memory() {
            connection.take_turns();
        }
        let connection = Arc::new(connection);
        self.remember(known);
        self.enter(Phase::Ready(connection.clone()));
        Ok(connection)
    }

    /// A listing that fails leaves the last known tools. Returns only if a sign-in is needed.
    async fn follow_lists(&self, connection: &Connection) -> Fault {
        loop {
            tokio::select! {
                () = connection.tools_changed() => {}
                () = connection.other_list_changed() => {
                    self.hub.model.lock().servers.entry(self.name.clone()).and_modify(|server| server.lists_revision += 1);
                    self.hub.announce_change();
                    sleep(LISTING_PAUSE).await;
                    continue;
                }
            }
            let limit = self.hub.model.lock().files.config.timing.call_limit;
            match timeout(limit, connection.list(List::Tools)).await {
                Ok(Ok(tools)) => self.remember(Known::new(connection, tools)),
                Ok(Err(fault)) if fault.outlook == Outlook::NeedsSignIn => return fault,
                Ok(Err(fault)) => self.log.note(format!("{fault}; keeping its last known tools")),
                Err(_) => self.log.note("The server did not list its tools in time; keeping its last known ones"),
            }
            sleep(LISTING_PAUSE).await;
        }
    }

    fn remember(&self, known: Known) {
        let known = Arc::new(known);
        let path = Known::path(&self.hub.folder, &self.name, &self.launch);
        {
            let mut model = self.hub.model.lock();
            // Once stopped, this instance may be of an entry that has since changed.
            let Some(server) = model.servers.get_mut(&self.name).filter(|_| !self.stop.is_cancelled()) else { return };
            server.known = Some(known.clone());
        }
        self.hub.announce_change();
        self.cleanup.spawn_blocking(move || known.save(&path));
    }

    fn enter(&self, phase: Phase) {
        self.phase.send_replace(phase);
        self.hub.announce_change();
    }
}
