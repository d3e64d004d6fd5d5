//! The HTTP+SSE transport of 2024-11-05, which rmcp lacks: one GET carries all that the server
//! says, and its first event names the address to POST to.

use std::sync::Arc;

use futures::StreamExt;
use http::{Method, StatusCode, header::ACCEPT};
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use url::Url;

use super::{
    Endpoint,
    body::{self, Events},
    endpoint::refusal,
    streamable::not_mcp,
};
use crate::{
    Fault,
    handler::Call,
    handshake::{self, Handshake, Service},
    raw,
};

pub async fn connect(endpoint: &Arc<Endpoint>) -> Result<Service, Fault> {
    let response =
        endpoint.send(Method::GET, &endpoint.url, None, |get| get.header(ACCEPT, "text/event-stream")).await?;
    if !response.status().is_success() {
        return Err(refusal(response).await);
    }
    if !body::is_event_stream(&response) {
        return Err(not_mcp());
    }
    let (base, mut events) = (response.url().clone(), body::events(response));
    let address = loop {
        let event = events.next().await.and_then(Result::ok).ok_or_else(stream_closed)?;
        if event.event.as_deref() == Some("endpoint") {
            break event.data.unwrap_or_default();
        }
    };
    // Requests carry the user's credentials, which are for this origin alone.
    let post_to =
        base.join(address.trim()).ok().filter(|to| to.origin() == endpoint.url.origin()).ok_or_else(|| {
            let reason = "The server asks for messages to be sent to another origin";
            Fault::lasting("points elsewhere", reason, "If you trust that address, make it the server's URL.")
        })?;
    let transport = Sse { endpoint: endpoint.clone(), post_to, events };
    Handshake::Initialize.run(transport, &endpoint.context).await.map_err(|error| handshake::explain(&error))
}

struct Sse {
    endpoint: Arc<Endpoint>,
    post_to: Url,
    events: Events,
}

impl Transport<RoleClient> for Sse {
    type Error = Fault;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        let (endpoint, post_to) = (self.endpoint.clone(), self.post_to.clone());
        async move {
            let deadline = Call::deadline_of(&message);
            let response = endpoint.send(Method::POST, &post_to, deadline, |post| post.json(&message)).await?;
            match response.status() {
                status if status.is_success() => Ok(()),
                StatusCode::NOT_FOUND => Err(endpoint.lose(stream_closed())),
                _ => Err(refusal(response).await),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let fault = loop {
            let event = match self.events.next().await {
                Some(Ok(event)) => event,
                Some(Err(error)) if body::is_too_large(&error) => {
                    let reason = format!("A message of the server {}", raw::Unread::TooLarge);
                    break Fault::passing("reply too large", reason, "Ask it for less.");
                }
                _ => break stream_closed(),
            };
            // Servers also send heartbeats, under their own event names or as other JSON.
            let data = event.data.filter(|_| event.event.as_deref().is_none_or(|name| name == "message"));
            if let Some(message) = data.and_then(|data| raw::from_server(&data)) {
                return Some(message);
            }
        };
        self.endpoint.lose(fault);
        None
    }

    async fn close(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

fn stream_closed() -> Fault {
    Fault::passing("connection closed", "The server closed its event stream", "Check that it is running.")
        .after_sending()
}
