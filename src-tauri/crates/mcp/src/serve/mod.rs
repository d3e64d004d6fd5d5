//! The other direction: offering an MCP server to clients of both protocol generations.

mod exact;
mod stdio;

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use http::{StatusCode, header};
use rmcp::{
    RoleServer, ServerHandler, Service, ServiceExt,
    service::ServerInitializeError,
    transport::{
        StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
    },
};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use self::exact::Exact;
pub use self::exact::exact_tools;
use crate::MAX_MESSAGE_BYTES;

/// rmcp's five minutes would end the session of an agent whose user went for lunch.
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(12 * 3_600);

/// Serves one client until it closes standard input.
pub async fn on_stdio(server: impl Service<RoleServer>) -> io::Result<()> {
    // Boxed, since rmcp moves each request's future a dozen times.
    match server.into_dyn().serve(Exact(stdio::Stdio::open())).await {
        Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(io::Error::other(error)),
    }
}

/// A listener on this machine only. Every request must carry the token.
pub struct Loopback {
    listener: TcpListener,
    port: u16,
    pub token: String,
}

impl Loopback {
    /// Port 0 is any free one. Without a token, one is drawn.
    pub async fn bind(port: u16, token: Option<String>) -> io::Result<Self> {
        let token = token.map_or_else(random_token, Ok)?;
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(io::Error::other("A token must be ASCII text with no spaces."));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .map_err(|error| io::Error::other(format!("Port {port} cannot be opened: {error}. Choose another.")))?;
        Ok(Self { port: listener.local_addr()?.port(), listener, token })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    /// `new_server` is called for each session, and for each request of a stateless client.
    pub async fn serve<S: ServerHandler>(self, new_server: impl Fn() -> S + Send + Sync + 'static) -> io::Result<()> {
        // rmcp checks `Host` by itself, but `Origin` only when told to.
        let origins = ["127.0.0.1", "localhost"].map(|host| format!("http://{host}:{}", self.port));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(origins)
            .with_max_request_body_bytes(MAX_MESSAGE_BYTES);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        let service = StreamableHttpService::new(move || Ok(new_server()), Arc::new(Exact(sessions)), config);
        let routes = Router::new()
            .route_service("/mcp", service)
            .layer(middleware::from_fn_with_state(Arc::<str>::from(self.token), require_token));
        axum::serve(self.listener, routes).await
    }
}

async fn require_token(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let is_right = |(scheme, given): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    };
    if given.is_some_and(is_right) {
        return next.run(request).await;
    }
    let advice = "Send the token that was printed at the start, as “Authorization: Bearer TOKEN”.";
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice).into_response()
}

/// 256 bits, in hexadecimal.
pub fn random_token() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
