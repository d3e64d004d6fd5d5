//! Supervising servers. A server is an entry; an instance is one connection to it.
//!
//! An active server always has an instance once a client has attached. It gains one for each other
//! project, or set of variable values, that calls it, and loses those that nobody uses.

mod access;
mod instance;
mod known;
mod reconcile;

use std::{sync::Arc, time::Duration};

pub use instance::{Instance, Phase};
pub use known::Known;
use patchbay_api::gateway::ToolSwitch;
use patchbay_config::{Entry, Scope, ServerOptions, variables::Placeholder};
use patchbay_mcp::{Log, RateLimit};
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    gateway::is_for_models,
    hub::{Hub, Model},
    session::Client,
};

/// Longer than a server that ignores SIGTERM can hold out.
const STOP_LIMIT: Duration = Duration::from_secs(8);

pub struct Server {
    pub entry: Entry,
    /// Those of its launch.
    pub placeholders: Vec<Placeholder>,
    pub options: ServerOptions,
    /// Grows when its prompts or resources change.
    pub lists_revision: u64,
    pub log: Log,
    pub rate_limit: RateLimit,
    pub known: Option<Arc<Known>>,
    pub instances: Vec<Instance>,
    /// One for each instance that is still ending. A new one waits for them, as it may need their
    /// ports and lock files.
    ending: Vec<CancellationToken>,
}

impl Server {
    pub fn name(&self) -> &str {
        &self.entry.draft.name
    }

    /// Never `Auto`.
    pub fn scope(&self) -> Scope {
        let is_memory = self.known.as_ref().is_some_and(|known| known.is_memory());
        match self.options.scope {
            Scope::Auto if self.entry.remote().is_some() || is_memory => Scope::Shared,
            Scope::Auto => Scope::Project,
            chosen => chosen,
        }
    }

    pub fn tool_switches(&self) -> Vec<ToolSwitch> {
        let tokens = self.known.as_ref().map_or(&[][..], |known| &known.names(self.name()).tokens);
        let switch = |(tool, &tokens): (&Value, &usize)| {
            let name = tool["name"].as_str()?.to_owned();
            Some(ToolSwitch { on: !self.options.disabled_tools.contains(&name), tokens, name })
        };
        self.tools().iter().zip(tokens).filter(|(tool, _)| is_for_models(tool)).filter_map(switch).collect()
    }

    /// The instance that speaks for the server: a ready one if any is.
    pub fn phase(&self) -> Option<Phase> {
        self.instances.iter().map(Instance::phase).min_by_key(|phase| match phase {
            Phase::Ready(_) => 0,
            Phase::Connecting { .. } => 1,
            Phase::Failed(_) => 2,
        })
    }

    fn stop_where(&mut self, mut is_unwanted: impl FnMut(&Instance) -> bool) {
        self.ending.retain(|ended| !ended.is_cancelled());
        self.ending.extend(self.instances.extract_if(.., |instance| is_unwanted(instance)).map(Instance::stop));
    }

    /// Starts an instance for `client`, if the server is one that should run.
    fn start(&mut self, hub: &Arc<Hub>, client: &Arc<Client>) {
        if let (true, Ok(launch), false) = (self.entry.active, &self.entry.launch, hub.ending.is_cancelled()) {
            self.instances.push(Instance::start(hub, self, launch.clone(), client.clone()));
        }
    }

    /// Replaces all instances by one: for `client` or else for the first one's. Other projects get
    /// theirs back at their next call.
    pub fn restart(&mut self, hub: &Arc<Hub>, client: Option<&Arc<Client>>) {
        let client = client.or(self.instances.first().map(|first| &first.client)).cloned();
        self.stop_where(|_| true);
        client.inspect(|client| self.start(hub, client));
        hub.announce_change();
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.phase(), Some(Phase::Failed(_)))
    }

    /// Whether it has failed for clients that lacked a folder, program or variable which this one has.
    fn may_work_for(&self, client: &Client) -> bool {
        let lacked = |earlier: &Client| {
            let is_new = |name: &str| client.env.get(name).is_some_and(|value| earlier.env.get(name) != Some(value));
            !earlier.project.is_dir()
                || (self.known.is_none() && self.entry.remote().is_none() && is_new("PATH"))
                || self.placeholders.iter().any(|it| matches!(it, Placeholder::Variable(name) if is_new(name)))
        };
        self.has_failed() && self.instances.iter().all(|instance| lacked(&instance.client))
    }
}

impl Hub {
    /// Counts a client as a user of the servers, and starts the active ones for it if none did before.
    pub fn attach(self: &Arc<Self>, client: &Arc<Client>) {
        let mut model = self.model.lock();
        if !model.clients.iter().any(|attached| attached.id == client.id) {
            model.clients.push(client.clone());
            for server in model.servers.values_mut().filter(|server| server.may_work_for(client)) {
                server.restart(self, Some(client));
            }
            self.start_missing(&mut model);
            self.announce_change();
        }
    }

    pub fn detach(&self, client: &Client) {
        let mut model = self.model.lock();
        model.clients.retain(|attached| attached.id != client.id);
        model
            .servers
            .values_mut()
            .flat_map(|server| &mut server.instances)
            .for_each(|instance| instance.release(client));
    }

    fn start_missing(self: &Arc<Self>, model: &mut Model) {
        if let Some(client) = model.clients.first() {
            model
                .servers
                .values_mut()
                .filter(|server| server.instances.is_empty())
                .for_each(|server| server.start(self, client));
        }
    }

    /// Stops the instances that nobody has used for the idle time, but never a server's last.
    /// Returns when the next one is due.
    pub fn stop_unused_instances(&self) -> Option<Instant> {
        let (idle_time, now) = (self.idle_time(), Instant::now());
        let Model { servers, clients, .. } = &mut *self.model.lock();
        let mut next = None;
        for server in servers.values_mut().filter(|server| server.instances.len() > 1) {
            // Nobody else can use the instance of a client that has left.
            let idle_time = if server.scope() == Scope::Client { Duration::ZERO } else { idle_time };
            let due = |instance: &Instance| instance.unused_since(clients).map(|since| since + idle_time);
            let kept = server.instances.iter().max_by_key(|it| (due(it).is_none(), due(it))).map(|it| it.client.id);
            let count = server.instances.len();
            server
                .stop_where(|instance| Some(instance.client.id) != kept && due(instance).is_some_and(|due| due <= now));
            if server.instances.len() < count {
                self.announce_change();
            }
            next = server.instances.iter().filter_map(due).filter(|due| *due > now).chain(next).min();
        }
        next
    }

    pub async fn stop_servers(&self) {
        self.ending.cancel();
        self.model.lock().servers.values_mut().for_each(|server| server.instances.clear());
        self.instances.close();
        let _ = tokio::time::timeout(STOP_LIMIT, self.instances.wait()).await;
    }
}
