//! A server that has answered its handshake.

mod caller;
mod changes;
mod lists;
mod request;

use std::{sync::Arc, time::Duration};

pub use caller::{Caller, ToolCall, Unattended};
pub use changes::ResourceUpdates;
pub use lists::List;
use parking_lot::Mutex;
use patchbay_api::{state::Action, text::one_line};
use patchbay_config::Launch;
use rmcp::ServiceError;
use serde_json::{Value, json};

use crate::{
    Context, Fault,
    handler::Listeners,
    handshake::{Service, transport_fault},
    local::{self, Child},
    remote::{self, Endpoint},
};

pub struct Connection {
    service: Service,
    link: Link,
    context: Context,
    /// The discovery probe cost this server a restart or a long wait, and is best skipped next time.
    pub dislikes_probe: bool,
    /// A resource's URI for each client that follows it.
    subscriptions: Mutex<Vec<String>>,
    /// Set for a server that must be sent one request at a time.
    turn: Option<tokio::sync::Mutex<()>>,
}

enum Link {
    Local(Child),
    Remote(Arc<Endpoint>),
}

impl Connection {
    /// Connects, and lists the tools: a server is ready only when they are known.
    pub async fn open(context: Context, skip_probe: bool) -> Result<(Self, Vec<Value>), Fault> {
        let (seconds, first_line) = (context.settings.start_timeout_seconds, context.log.last_number());
        let opening = async {
            let connection = Self::connect(context.clone(), skip_probe).await?;
            let tools = connection.list(List::Tools).await?;
            Ok((connection, tools))
        };
        let outcome = tokio::time::timeout(Duration::from_secs(seconds), opening).await.unwrap_or_else(|_| {
            let fault = match context.launch {
                Launch::Process(_) => Fault::lasting,
                Launch::Remote(_) => Fault::passing,
            };
            let reason = format!("The server did not answer within {seconds} s");
            let advice = "Check that it is an MCP server. If it is only slow, raise the start limit in Settings.";
            Err(fault("no answer", reason, advice).with_evidence(context.log.evidence_after(first_line)))
        });
        outcome.map_err(|fault| context.cleaned(fault))
    }

    async fn connect(context: Context, skip_probe: bool) -> Result<Self, Fault> {
        let (service, link, dislikes_probe) = match context.expanded_launch().await? {
            Launch::Process(process) => {
                let (service, child, dislikes_probe) = local::connect(&process, &context, skip_probe).await?;
                (service, Link::Local(child), dislikes_probe)
            }
            Launch::Remote(remote) => {
                let (service, endpoint) = remote::connect(&remote, &context).await?;
                (service, Link::Remote(endpoint), false)
            }
        };
        Ok(Self { service, link, context, dislikes_probe, subscriptions: Mutex::default(), turn: None })
    }

    /// The name and version that the server reported, if it did.
    pub fn identity(&self) -> Option<String> {
        let server = self.service.peer_info()?.server_info.clone()?;
        Some(one_line(&self.context.log.clean(&format!("{} {}", server.name, server.version)), 120))
    }

    pub fn protocol_version(&self) -> String {
        self.service.peer_info().map(|info| info.protocol_version.to_string()).unwrap_or_default()
    }

    /// That of a local server's command.
    pub fn process_id(&self) -> Option<u32> {
        if let Link::Local(child) = &self.link { child.id } else { None }
    }

    pub fn take_turns(&mut self) {
        self.turn = Some(tokio::sync::Mutex::default());
    }

    pub fn capabilities(&self) -> Value {
        json!(self.service.peer_info().map(|info| info.capabilities.clone()))
    }

    pub fn instructions(&self) -> Option<String> {
        self.service.peer_info()?.instructions.clone()
    }

    fn listeners(&self) -> &Listeners {
        &self.service.service().0
    }

    fn is_stateless(&self) -> bool {
        self.service.peer_info().is_some_and(|info| !info.protocol_version.has_initialize())
    }

    /// Does the connection's upkeep, and resolves when it can no longer be used.
    pub async fn lost(&self) -> Fault {
        let loss = async {
            match &self.link {
                Link::Local(child) => child.ended().await,
                Link::Remote(endpoint) => endpoint.lost().await,
            }
        };
        tokio::select! { fault = loss => self.context.cleaned(fault), never = self.keep_in_touch() => match never {} }
    }

    /// Ends the connection, and with it the calls that are under way.
    pub fn close(&self) {
        self.service.cancellation_token().cancel();
        if let Link::Local(child) = &self.link {
            child.stop();
        }
    }

    async fn explain(&self, error: ServiceError, task: &str) -> Fault {
        let failed = |cause: String| {
            Fault::lasting(format!("failed to {task}"), format!("The server failed to {task}: {cause}"), "See its log.")
                .fixed_by(Action::Reconnect)
        };
        self.context.cleaned(match (transport_fault(&error), error, &self.link) {
            (Some(fault), ..) => fault,
            (_, ServiceError::McpError(error), _) => failed(error.message.into_owned()),
            (_, ServiceError::TransportClosed | ServiceError::TransportSend(_), Link::Local(child)) => {
                child.ended().await
            }
            (_, ServiceError::TransportClosed, Link::Remote(endpoint)) => endpoint
                .loss()
                .unwrap_or_else(|| Fault::passing("connection closed", "The connection closed", "Try again.")),
            (_, error, _) => failed(crate::fault::root_cause(&error)),
        })
    }
}
