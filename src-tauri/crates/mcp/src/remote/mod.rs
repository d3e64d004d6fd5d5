//! A server that is reached over HTTP.

mod body;
mod client;
mod endpoint;
mod jean;
mod sse;
mod streamable;

use std::sync::Arc;

pub use body::read_bounded;
pub use client::{build_client, unreachable};
pub use endpoint::Endpoint;
use http::StatusCode;
use patchbay_api::servers::Transport;
use patchbay_config::Remote;
use rmcp::{model::ErrorCode, service::ClientInitializeError};
pub use streamable::was_lost_with_session;

use crate::{
    Context, Fault, Outlook,
    context::off_thread,
    handshake::{self, Handshake, Service},
};

pub async fn connect(remote: &Remote, context: &Context) -> Result<(Service, Arc<Endpoint>), Fault> {
    let (its_remote, its_context) = (remote.clone(), context.clone());
    let endpoint = Arc::new(off_thread(move || Endpoint::new(&its_remote, &its_context)).await?);
    let service = match remote.transport {
        Some(Transport::Sse) => connect_typed_sse(&endpoint).await?,
        // Jan needs a type, so `http` is often only a guess that an edit or a repair wrote down.
        _ => connect_http(&endpoint, true).await?,
    };
    endpoint.forget_loss();
    Ok((service, endpoint))
}

/// Jan's terminal agent speaks Streamable HTTP to an entry of type `sse`, so entries that work
/// there must work here.
async fn connect_typed_sse(endpoint: &Arc<Endpoint>) -> Result<Service, Fault> {
    match sse::connect(endpoint).await {
        Err(fault) if endpoint.was_wrong_door() => {
            connect_http(endpoint, false).await.map_err(|other| first_unless_sign_in(fault, other))
        }
        outcome => outcome,
    }
}

async fn connect_http(endpoint: &Arc<Endpoint>, may_be_sse: bool) -> Result<Service, Fault> {
    let mut outcome = Handshake::Either.run(streamable::transport(endpoint), &endpoint.context).await;
    // An old server may meet the probe with anything, such as a 500.
    let may_be_old = |error: &ClientInitializeError| {
        !endpoint.has_sent_initialize()
            && !is_stateless_refusal(error)
            && endpoint.last_status().is_some_and(is_about_the_request)
    };
    if outcome.as_ref().is_err_and(|error| may_be_old(error)) {
        outcome = Handshake::Initialize.run(streamable::transport(endpoint), &endpoint.context).await;
    }
    let error = match outcome {
        Ok(service) => return Ok(service),
        Err(error) => error,
    };

    let fault = handshake::explain(&error);
    let is_refusal = endpoint.last_status().is_some_and(is_about_the_request) && !is_stateless_refusal(&error);
    if is_refusal && jean::is_jeans_address(&endpoint.url) {
        jean::connect(endpoint).await.map_err(|other| first_unless_sign_in(fault, other))
    } else if is_refusal && may_be_sse && endpoint.was_wrong_door() {
        sse::connect(endpoint).await.map_err(|other| first_unless_sign_in(fault, other))
    } else {
        Err(fault)
    }
}

/// A fallback's failure would hide the real one.
fn first_unless_sign_in(first: Fault, fallback: Fault) -> Fault {
    if fallback.outlook == Outlook::NeedsSignIn { fallback } else { first }
}

/// Whether another form of request could fare better, which no form does against these.
fn is_about_the_request(status: StatusCode) -> bool {
    !status.is_redirection() && !matches!(status.as_u16(), 401 | 403 | 429 | 502..=504)
}

/// Errors that only a server of the stateless generation sends.
fn is_stateless_refusal(error: &ClientInitializeError) -> bool {
    const CODES: [ErrorCode; 3] = [
        ErrorCode::HEADER_MISMATCH,
        ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY,
        ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
    ];
    matches!(error, ClientInitializeError::JsonRpcError(error) if CODES.contains(&error.code))
}
