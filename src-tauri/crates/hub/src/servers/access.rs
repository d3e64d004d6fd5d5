//! Getting a client the right instance of a server.

use std::{collections::BTreeMap, sync::Arc};

use patchbay_api::{Error, Result};
use patchbay_config::{Launch, Scope};
use patchbay_mcp::{Connection, Context, Environment, Log, Outlook, RateLimit};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::{Instance, Known, Phase, Server};
use crate::{hub::Hub, session::Client};

impl Hub {
    /// The server's tools. Waits while it connects, and starts no instance of the client's own.
    pub async fn known(&self, name: &str) -> Result<Arc<Known>> {
        let mut changes = self.changes();
        loop {
            {
                let mut model = self.model.lock();
                let server = model.server(name)?;
                server.runnable_launch()?;
                match (server.phase(), &server.known) {
                    (Some(Phase::Ready(_)), Some(known)) => return Ok(known.clone()),
                    (Some(Phase::Failed(fault)), _) => return Err(fault.to_error(name)),
                    _ => {}
                }
            }
            let _ = changes.changed().await;
        }
    }

    /// A ready connection that is fit for `client`, started now if there is none.
    pub async fn connection(self: &Arc<Self>, name: &str, client: &Arc<Client>) -> Result<Arc<Connection>> {
        let (is_new, has_placeholders) = {
            let mut model = self.model.lock();
            let server = model.server(name)?;
            server.runnable_launch()?;
            (server.known.is_none(), !server.placeholders.is_empty())
        };
        // Its tools may show that it is a server to share.
        if is_new {
            let _ = self.known(name).await;
        }
        let login = if has_placeholders { self.login_shell(client).await } else { BTreeMap::new() };
        loop {
            let mut phases = self.instance_for(name, client, &login)?;
            match phases.wait_for(|phase| !matches!(phase, Phase::Connecting { .. })).await.as_deref() {
                Ok(Phase::Ready(connection)) => return Ok(connection.clone()),
                Ok(Phase::Failed(fault)) => return Err(fault.to_error(name)),
                // The instance was stopped while it connected, and may have a successor.
                _ => {}
            }
        }
    }

    fn instance_for(
        self: &Arc<Self>,
        name: &str,
        client: &Arc<Client>,
        login: &BTreeMap<String, String>,
    ) -> Result<watch::Receiver<Phase>> {
        let mut model = self.model.lock();
        let server = model.server(name)?;
        server.runnable_launch()?;
        let (placeholders, scope) = (server.placeholders.clone(), server.scope());
        let values = |client: &Client| {
            let environment = std::cell::LazyCell::new(|| Environment::new(&client.env, login, None));
            Vec::from_iter(placeholders.iter().map(|placeholder| environment.value_of(placeholder)))
        };
        let (wanted, is_local) = (values(client), server.entry.remote().is_none());
        let fits = |instance: &Instance| {
            let may_share = match scope {
                Scope::Shared => true,
                Scope::Client => instance.client.id == client.id,
                Scope::Project | Scope::Auto => instance.client.project == client.project,
            };
            // A process that was started without the flag still has the provider's key.
            let is_stripped = !is_local || client.provider.is_none() || client.provider == instance.client.provider;
            may_share && is_stripped && values(&instance.client) == wanted
        };

        // The network may be back, and the caller should not have to wait for the next attempt.
        let is_resting =
            |instance: &Instance| matches!(instance.phase(), Phase::Failed(fault) if fault.outlook == Outlook::Passing);
        server.stop_where(|instance| fits(instance) && is_resting(instance));
        if !server.instances.iter().any(fits) {
            server.start(self, client);
            self.announce_change();
        }
        let instance = server.instances.iter_mut().find(|instance| fits(instance));
        let instance = instance.ok_or_else(|| Error::failed("Patchbay's hub is ending. Try again."))?;
        instance.lend_to(client);
        Ok(instance.phases.clone())
    }

    pub async fn context(
        &self,
        name: &str,
        launch: Launch,
        log: &Log,
        rate_limit: &RateLimit,
        client: &Client,
    ) -> Context {
        let environment = Arc::new(self.environment(client).await);
        let is_shared = self.model.lock().servers.get(name).is_none_or(|server| server.scope() == Scope::Shared);
        Context {
            is_shared,
            roots: client.roots.as_ref().filter(|_| !is_shared).map(watch::Sender::subscribe),
            name: name.to_owned(),
            launch,
            project: client.project.clone(),
            environment,
            settings: self.model.lock().files.settings.clone(),
            sign_ins: self.sign_ins.clone(),
            guard: self.guard.clone(),
            log: log.clone(),
            rate_limit: rate_limit.clone(),
            cleanup: TaskTracker::new(),
        }
    }
}

impl Server {
    pub fn launch(&self) -> Result<&Launch> {
        self.entry
            .launch
            .as_ref()
            .map_err(|problem| Error::failed(format!("The server's entry is not valid. {problem}.")))
    }

    /// The launch of a server that is switched on.
    pub fn runnable_launch(&self) -> Result<&Launch> {
        let launch = self.launch()?;
        if !self.entry.active {
            let name = shell_words::quote(self.name());
            return Err(Error::failed(format!(
                "The server is disabled. Switch it on, or run `patchbay enable {name}`."
            )));
        }
        Ok(launch)
    }
}
