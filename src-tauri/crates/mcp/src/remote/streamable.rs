//! Streamable HTTP. rmcp runs the transport; this gives it requests that go through the
//! [`Endpoint`], and reads the answers of servers that bend the rules.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::{StreamExt, stream::BoxStream};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header::ACCEPT};
use rmcp::{
    ErrorData,
    model::{ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorCode, GetMeta, ServerJsonRpcMessage},
    transport::{
        StreamableHttpClientTransport,
        common::client_side_sse::ExponentialBackoff,
        streamable_http_client::{
            StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError, StreamableHttpPostResponse,
        },
    },
};
use serde_json::{Value, json};
use sse_stream::Sse;

use super::{
    Endpoint,
    body::{self, Events},
    endpoint::{refusal, refusal_with_body},
};
use crate::{
    Fault, MAX_MESSAGE_BYTES,
    handler::Call,
    raw::{self, Unread},
};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const JSON_OR_EVENTS: &str = "application/json, text/event-stream";
/// rmcp's default of 16 would let a few slow calls hold up the rest.
const CALLS_AT_ONCE: usize = 256;

type Headers = HashMap<HeaderName, HeaderValue>;
type RmcpEvents = BoxStream<'static, Result<rmcp_sse::Sse, rmcp_sse::Error>>;
type Outcome<T> = Result<T, StreamableHttpError<Fault>>;

pub fn transport(endpoint: &Arc<Endpoint>) -> StreamableHttpClientTransport<Requests> {
    let mut backoff = ExponentialBackoff::default();
    backoff.max_delay = Some(Duration::from_secs(30));
    // rmcp only logs this address, and the real one may be a secret.
    let mut config = StreamableHttpClientTransportConfig::with_uri("server").max_concurrent_requests(CALLS_AT_ONCE);
    config.retry_config = Arc::new(backoff);
    StreamableHttpClientTransport::with_client(
        Requests { endpoint: endpoint.clone(), has_streamed: Arc::default() },
        config,
    )
}

#[derive(Clone)]
pub struct Requests {
    endpoint: Arc<Endpoint>,
    /// The server has answered a GET with a stream, so a later 404 is not its way to offer none.
    has_streamed: Arc<AtomicBool>,
}

impl Requests {
    /// What to do to the reply to `request` before rmcp parses it.
    fn preparation(&self, request: &ClientRequest) -> impl Fn(Value) -> Value + use<> {
        let (is_ours, log) = (matches!(request, ClientRequest::CustomRequest(_)), self.endpoint.context.log.clone());
        // rmcp must read a stateless server's tools, as their schemas say which headers a call needs.
        let is_read_by_rmcp = request.method() == "tools/list" && request.get_meta().protocol_version().is_some();
        move |mut reply| {
            match reply.get_mut("result") {
                Some(page) if is_read_by_rmcp => raw::drop_malformed_tools(page, &log),
                Some(_) if is_ours => raw::wrap(&mut reply),
                _ => {}
            }
            reply
        }
    }

    fn note_handshake(&self, message: &ClientJsonRpcMessage) {
        match message {
            ClientJsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::InitializeRequest(_)) => {
                self.endpoint.note_initialize();
            }
            ClientJsonRpcMessage::Notification(sent)
                if matches!(sent.notification, ClientNotification::InitializedNotification(_)) =>
            {
                self.endpoint.new_session.send_replace(());
            }
            _ => {}
        }
    }

    async fn send(
        &self,
        method: Method,
        session: Option<&str>,
        headers: Headers,
        message: Option<&ClientJsonRpcMessage>,
    ) -> Outcome<reqwest::Response> {
        let mut headers = HeaderMap::from_iter(headers);
        headers.insert(ACCEPT, HeaderValue::from_static(JSON_OR_EVENTS));
        headers.extend(session.and_then(|session| Some((SESSION, session.parse::<HeaderValue>().ok()?))));
        let finish = |request: reqwest::RequestBuilder| match message {
            Some(message) => request.headers(headers.clone()).json(message),
            None => request.headers(headers.clone()),
        };
        let deadline = message.and_then(Call::deadline_of);
        self.endpoint.send(method, &self.endpoint.url, deadline, finish).await.map_err(StreamableHttpError::Client)
    }
}

impl StreamableHttpClient for Requests {
    type Error = Fault;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Outcome<StreamableHttpPostResponse> {
        let request = if let ClientJsonRpcMessage::Request(request) = &message { Some(request) } else { None };
        self.note_handshake(&message);
        let response = self.send(Method::POST, session.as_deref(), headers, Some(&message)).await?;
        let status = response.status();
        let new_session = response.headers().get(SESSION).and_then(|id| id.to_str().ok()).map(str::to_owned);
        let request = match request {
            _ if status.is_redirection() => return Err(StreamableHttpError::Client(refusal(response).await)),
            Some(request) if status != StatusCode::ACCEPTED => request,
            // A server that refuses a notification may still answer requests.
            _ => return Ok(StreamableHttpPostResponse::Accepted),
        };
        let prepare = self.preparation(&request.request);
        if status.is_success() && body::is_event_stream(&response) {
            let id = request.id.clone();
            let events = body::events(response).map(move |event| {
                // rmcp would pass over what it cannot read, and leave the request to its time limit.
                let refusal = |why: Unread| json!(ServerJsonRpcMessage::error(why.in_reply(), Some(id.clone())));
                let mut event = match event {
                    Err(error) if body::is_too_large(&error) => {
                        return Ok(Sse::default().data(refusal(Unread::TooLarge).to_string()));
                    }
                    event => event?,
                };
                event.data = event.data.map(|data| match raw::parse(&data) {
                    Ok(message) => prepare(message).to_string(),
                    Err(Unread::TooDeep) => refusal(Unread::TooDeep).to_string(),
                    Err(_) => data,
                });
                Ok(event)
            });
            return Ok(StreamableHttpPostResponse::Sse(for_rmcp(events.boxed()), new_session));
        }

        let body = body::read_bounded(response, MAX_MESSAGE_BYTES).await.map_err(StreamableHttpError::Client)?;
        let text = String::from_utf8_lossy(&body);
        let reply = match raw::parse(&text) {
            Err(why @ Unread::TooDeep) => json!({ "id": request.id, "error": why.in_reply() }),
            reply => reply.unwrap_or_default(),
        };
        let answers_request = reply["id"] == json!(request.id);
        if session.is_some() && has_forgotten_session(status, &text, answers_request) {
            return Err(StreamableHttpError::SessionExpired);
        }
        let is_probe = matches!(request.request, ClientRequest::DiscoverRequest(_));
        // An error that is about the request as a whole often comes without its id. With a 5xx, that is
        // an outage rather than a refusal: a proxy's error has a code and a message too.
        let error = serde_json::from_value(reply["error"].clone()).ok();
        let error = error.filter(|_| answers_request || !status.is_server_error());
        let reply = match (error, serde_json::from_value(prepare(reply))) {
            (Some(error), _) => ServerJsonRpcMessage::error(error, Some(request.id.clone())),
            (_, Ok(reply)) if status.is_success() => reply,
            _ if is_probe && status.is_client_error() => ServerJsonRpcMessage::error(
                ErrorData::invalid_request(status.to_string(), None),
                Some(request.id.clone()),
            ),
            _ if status.is_success() => return Err(StreamableHttpError::Client(not_mcp())),
            _ => return Err(StreamableHttpError::Client(refusal_with_body(status, &body))),
        };
        Ok(StreamableHttpPostResponse::Json(reply, new_session))
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Outcome<RmcpEvents> {
        headers.extend(last_event.and_then(|id| Some((HeaderName::from_static("last-event-id"), id.parse().ok()?))));
        let response = self.send(Method::GET, session.as_deref(), headers, None).await?;
        let status = response.status();
        if status.is_success() && body::is_event_stream(&response) {
            self.has_streamed.store(true, Ordering::Relaxed);
            return Ok(for_rmcp(body::events(response)));
        }
        Err(match status {
            _ if status.is_server_error() => StreamableHttpError::Client(refusal(response).await),
            StatusCode::NOT_FOUND if session.is_some() && self.has_streamed.load(Ordering::Relaxed) => {
                StreamableHttpError::SessionExpired
            }
            // The stream is optional, and servers decline it in many ways.
            _ => StreamableHttpError::ServerDoesNotSupportSse,
        })
    }

    async fn delete_session(&self, _: Arc<str>, session: Arc<str>, _: Option<String>, headers: Headers) -> Outcome<()> {
        self.send(Method::DELETE, Some(&session), headers, None).await.map(drop)
    }
}

/// rmcp takes the types of an older sse-stream, whose own reader fails at lines that it should pass over.
fn for_rmcp(events: Events) -> RmcpEvents {
    let convert = |event: Result<Sse, sse_stream::Error>| match event {
        Ok(Sse { event, data, id, retry, .. }) => Ok(rmcp_sse::Sse { event, data, id, retry }),
        Err(error) => Err(rmcp_sse::Error::Body(error.into())),
    };
    events.map(convert).boxed()
}

/// The specification says 404, but a 404 that answers the request may be the tool's own "not found",
/// after it ran. Servers built on the TypeScript SDK's example say 400, in these words.
fn has_forgotten_session(status: StatusCode, body: &str, answers_request: bool) -> bool {
    let says = |words: &str| body.to_lowercase().contains(words);
    match status {
        StatusCode::NOT_FOUND => !answers_request || says("session"),
        StatusCode::BAD_REQUEST => says("no valid session") || says("server not initialized"),
        _ => false,
    }
}

/// Whether rmcp made this error up, for a request that was under way when its session ended. Only
/// the words tell it from one of the server's own.
pub fn was_lost_with_session(error: &ErrorData) -> bool {
    const WORDS: [&str; 2] =
        ["streamable HTTP session was re-initialized before the response arrived", "Session expired (HTTP 404)"];
    error.code == ErrorCode::INTERNAL_ERROR && WORDS.contains(&error.message.as_ref())
}

pub fn not_mcp() -> Fault {
    let advice = "Check the URL: it may be a web page. Most MCP addresses end in /mcp or /sse.";
    Fault::lasting("not an MCP server", "The server's answer is not an MCP message", advice).after_sending()
}
