//! Finding a server's OAuth provider, and the rules for talking to it.

use std::{sync::Arc, time::Duration};

use http::StatusCode;
use parking_lot::Mutex;
use patchbay_api::{state::Action, text::is_safe_to_open};
use rmcp::transport::{
    OAuthAddressPolicy,
    auth::{
        AuthError, AuthorizationManager, AuthorizationMetadata, OAuthHttpClient, OAuthHttpClientFuture,
        OAuthHttpRequest,
    },
};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    Context, Fault,
    handshake::transport_fault,
    remote::{read_bounded, unreachable},
};

pub const REQUEST_LIMIT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_BYTES: usize = 1 << 20;

pub struct Provider {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
    http: Arc<Http>,
}

impl Provider {
    /// `None` if the server does not advertise OAuth.
    pub async fn discover(context: &Context, server: &Url, challenge: Option<&str>) -> Result<Option<Self>, Fault> {
        Self::discover_as(&identifier(server), context, server, challenge).await
    }

    /// `resource` is the server's name at the provider, unless its metadata gives one.
    pub async fn discover_as(
        resource: &str,
        context: &Context,
        server: &Url,
        challenge: Option<&str>,
    ) -> Result<Option<Self>, Fault> {
        let http = Arc::new(Http {
            client: context.http_client(false).await?,
            server: server.clone(),
            last_status: Mutex::default(),
        });
        let discovery = async {
            let manager = AuthorizationManager::new_with_oauth_http_client(resource, http.clone()).await?;
            Ok((manager.resolve_metadata_from_challenge(challenge).await?, manager))
        };
        let (found, mut manager) =
            discovery.await.map_err(|error| explain("The server's sign-in is unusable", &error))?;
        // Otherwise rmcp has guessed the endpoints.
        Ok(found.source.is_discovered().then(|| {
            manager.set_metadata(found.metadata.clone());
            Self { manager, metadata: found.metadata, http }
        }))
    }

    pub fn issuer(&self) -> &str {
        self.metadata.issuer.as_deref().unwrap_or(&self.metadata.token_endpoint)
    }

    /// Whether its last answer was a refusal rather than an outage. Providers word that in many ways.
    pub fn has_refused(&self) -> bool {
        matches!(*self.http.last_status.lock(), Some(StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED))
    }

    pub fn advertises(&self, feature: &str) -> bool {
        self.metadata.additional_fields.get(feature).is_some_and(|value| value == true)
    }
}

pub fn explain(what: &str, error: &AuthError) -> Fault {
    transport_fault(error).unwrap_or_else(|| {
        let reason = format!("{what}: {}", crate::fault::root_cause(error));
        match error {
            AuthError::DiscoveryRequestFailed { .. } | AuthError::TokenRefreshFailed(_) => {
                Fault::passing("sign-in provider failed", reason, "You stay signed in. Try again later.")
            }
            _ => Fault::lasting("sign-in failed", reason, "Try again, or give the server a key in a header.")
                .fixed_by(Action::Reconnect),
        }
    })
}

/// Unless a server names itself, rmcp puts this into the consent address. So it lacks the parts that may hold a key.
pub fn identifier(server: &Url) -> String {
    server.origin().ascii_serialization() + server.path()
}

pub fn url_digest(url: &Url) -> String {
    format!("{:x}", Sha256::digest(url.as_str()))
}

/// Patchbay's own client, so that the CA file and the proxy hold for OAuth too.
struct Http {
    client: reqwest::Client,
    server: Url,
    last_status: Mutex<Option<StatusCode>>,
}

impl Http {
    /// The server chooses these addresses, so it must not be able to aim them at this machine, nor
    /// have codes and tokens sent in the clear.
    fn allows(&self, url: &Url) -> bool {
        let policy = OAuthAddressPolicy::new(&self.server).allowing_private_addresses();
        let is_local_name = url.domain().is_some_and(|name| name == "localhost" || name.ends_with(".localhost"));
        let may_be_local = policy.allows_resolved_ip(std::net::Ipv4Addr::LOCALHOST.into());
        url.origin() == self.server.origin()
            || (is_safe_to_open(url.as_str()) && policy.allows_url(url) && (may_be_local || !is_local_name))
    }
}

impl OAuthHttpClient for Http {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            *self.last_status.lock() = None;
            let mut request = reqwest::Request::try_from(request.request)?;
            *request.timeout_mut() = Some(REQUEST_LIMIT);
            if request.url().as_str() == identifier(&self.server) {
                request.url_mut().clone_from(&self.server);
            }
            let url = request.url().clone();
            if !self.allows(&url) {
                let reason = format!("The server's sign-in points to {}", url.origin().ascii_serialization());
                return Err(Fault::lasting(
                    "unsafe sign-in",
                    reason,
                    "Patchbay signs in only at https addresses elsewhere.",
                )
                .into());
            }
            let response = self.client.execute(request).await.map_err(|error| unreachable(&url, error))?;
            let (status, headers) = (response.status(), response.headers().clone());
            // The probe of the server itself may open a stream that never ends.
            let body = if url == self.server { Vec::new() } else { read_bounded(response, MAX_RESPONSE_BYTES).await? };
            let (status, body) = mend_token_reply(status, body);
            *self.last_status.lock() = Some(status);
            let mut answer = http::Response::new(body);
            (*answer.status_mut(), *answer.headers_mut()) = (status, headers);
            Ok(answer)
        })
    }
}

/// Some providers write `expires_in` as text, and GitHub refuses with status 200.
fn mend_token_reply(status: StatusCode, body: Vec<u8>) -> (StatusCode, Vec<u8>) {
    let Ok(mut reply) = serde_json::from_slice::<Value>(&body) else { return (status, body) };
    if let Some(seconds) = reply["expires_in"].as_str().and_then(|seconds| seconds.parse::<u64>().ok()) {
        reply["expires_in"] = seconds.into();
    }
    let is_refusal = status.is_success() && reply["error"].is_string() && reply["access_token"].is_null();
    (if is_refusal { StatusCode::BAD_REQUEST } else { status }, reply.to_string().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_elsewhere_cannot_aim_the_sign_in_at_this_machine_or_at_plain_http() {
        let http = Http {
            client: reqwest::Client::new(),
            server: "https://mcp.example/mcp".parse().unwrap(),
            last_status: Mutex::default(),
        };
        let allows = |address: &str| http.allows(&address.parse().unwrap());
        assert!(allows("https://auth.example/token"));
        assert!(
            !["http://auth.example/", "http://localhost/", "https://a.localhost/", "https://127.0.0.1/"]
                .into_iter()
                .any(allows)
        );
    }
}
