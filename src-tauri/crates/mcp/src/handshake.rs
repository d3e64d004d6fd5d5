//! Finding out which generation of the protocol a server speaks.

use rmcp::{
    RoleClient,
    model::ProtocolVersion,
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::IntoTransport,
};

use crate::{
    Context, Fault,
    fault::causes,
    handler::{Handler, Tap},
};

pub type Service = RunningService<RoleClient, Handler>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handshake {
    /// `server/discover`, then `initialize` if that is refused or goes unanswered for ten seconds.
    Either,
    /// For an old server that dies on the probe, or answers it with nonsense.
    Initialize,
    /// For a new server so slow to start that it met both, chose the first and refused the second.
    Discover,
}

impl Handshake {
    pub async fn run<T, E, A>(self, transport: T, context: &Context) -> Result<Service, Box<ClientInitializeError>>
    where
        T: IntoTransport<RoleClient, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let preferred_versions = vec![ProtocolVersion::LATEST];
        let handler = Handler::new(context);
        let lifecycle = match self {
            Self::Either => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
            Self::Initialize => ClientLifecycleMode::Initialize,
            Self::Discover => ClientLifecycleMode::Discover { preferred_versions },
        };
        handler.clone().serve_with_lifecycle(Tap(transport.into_transport(), handler), lifecycle).await.map_err(
            |error| match error {
                // The refusal of the probe is expected of an old server, and says nothing.
                ClientInitializeError::LegacyFallbackFailed { fallback, .. } => fallback,
                error => Box::new(error),
            },
        )
    }

    /// What to try, on a new transport, after the handshakes in `tried` failed, the last with `error`.
    pub fn next(tried: &[Self], error: &ClientInitializeError) -> Option<Self> {
        let candidates: &[Self] = match error {
            ClientInitializeError::JsonRpcError(_) => &[Self::Either, Self::Discover, Self::Initialize],
            _ => &[Self::Either, Self::Initialize],
        };
        candidates.iter().copied().find(|candidate| !tried.contains(candidate))
    }
}

/// The fault that a transport reported, or else what was wrong with the server's answer.
pub fn explain(error: &ClientInitializeError) -> Fault {
    let advice = "Check that the entry names an MCP server, and see its log.";
    match error {
        ClientInitializeError::TransportError { error, .. } => transport_fault(error).unwrap_or_else(|| {
            Fault::lasting("no handshake", format!("The handshake failed: {}", crate::fault::root_cause(error)), advice)
        }),
        ClientInitializeError::JsonRpcError(error) => {
            Fault::lasting("refused the handshake", format!("The server refused to start: {}", error.message), advice)
        }
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => Fault::lasting(
            "unknown protocol version",
            "The server speaks no protocol version that Patchbay knows",
            "Upgrade Patchbay or the server.",
        )
        .with_evidence(server_supported.iter().take(8).map(|version| format!("It offers {version}")).collect()),
        ClientInitializeError::ConnectionClosed(_) => {
            Fault::passing("connection closed", "The server closed the connection during the handshake", advice)
        }
        _ => Fault::lasting("not an MCP server", "The server's answer is not an MCP handshake", advice),
    }
}

/// The [`Fault`] that one of this crate's transports put inside rmcp's error.
pub fn transport_fault(error: &(dyn std::error::Error + 'static)) -> Option<Fault> {
    use rmcp::transport::streamable_http_client::StreamableHttpError;
    causes(error).find_map(|cause| match cause.downcast_ref() {
        Some(StreamableHttpError::<Fault>::Client(fault)) => Some(fault.clone()),
        _ => cause.downcast_ref::<Fault>().cloned(),
    })
}
