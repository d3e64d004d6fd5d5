//! Sending one HTTP request to a server, for every transport.
//!
//! A request is sent again only after a 401 or a 429, which prove that it did not run.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use parking_lot::Mutex;
use patchbay_api::text::one_line;
use patchbay_config::Remote;
use reqwest::{Client, RequestBuilder, Response};
use tokio::{sync::watch, time::Instant};
use url::Url;

use super::{build_client, read_bounded, unreachable};
use crate::{Context, Fault, oauth::Tokens};

const MAX_RATE_LIMIT_RETRIES: u32 = 5;
const LONGEST_RATE_LIMIT: Duration = Duration::from_secs(3_600);
/// The protocol sets these itself.
const OWN_HEADERS: [&str; 7] = [
    "accept",
    "content-length",
    "content-type",
    "last-event-id",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

pub struct Endpoint {
    pub url: Url,
    client: Client,
    headers: HeaderMap,
    /// `None` when the entry has credentials of its own.
    tokens: Option<Arc<Tokens>>,
    pub(super) context: Context,
    loss: watch::Sender<Option<Fault>>,
    last_status: Mutex<Option<StatusCode>>,
    sent_initialize: AtomicBool,
    /// Fires when a session has begun, as one does in place of each that has expired.
    pub new_session: watch::Sender<()>,
}

impl Endpoint {
    pub fn new(remote: &Remote, context: &Context) -> Result<Self, Fault> {
        let url =
            Url::parse(&remote.url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                Fault::lasting(
                    "bad URL",
                    "With its variables filled in, the URL is not a web address",
                    "Check their values.",
                )
            })?;
        let mut headers = HeaderMap::new();
        for (name, value) in &remote.headers {
            let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim())) else {
                let reason = format!("The value of the header “{name}” is not one line of text");
                return Err(Fault::lasting("bad header", reason, "Check the variables in it."));
            };
            if !value.is_empty() && !OWN_HEADERS.contains(&name.as_str()) {
                headers.insert(name, value);
            }
        }
        let has_credentials = remote.has_authorization_header() || !url.username().is_empty();
        Ok(Self {
            tokens: (!has_credentials).then(|| Arc::new(Tokens::new(context.clone(), url.clone()))),
            client: build_client(context, true)?,
            url,
            headers,
            context: context.clone(),
            loss: watch::Sender::new(None),
            last_status: Mutex::new(None),
            sent_initialize: AtomicBool::new(false),
            new_session: watch::Sender::new(()),
        })
    }

    /// Sends a request with the server's credentials. `url` must be of the server's origin. A rate
    /// limit is waited out, unless it lasts beyond `deadline`.
    pub(super) async fn send(
        &self,
        method: Method,
        url: &Url,
        deadline: Option<Instant>,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Fault> {
        // The stream for notifications is optional, so being refused it is no loss.
        let is_vital = method == Method::POST;
        let (mut has_renewed, mut waits) = (false, 0);
        loop {
            self.context.rate_limit.wait_out(deadline).await?;
            let mut request = finish(self.client.request(method.clone(), url.clone()).headers(self.headers.clone()));
            let token = match &self.tokens {
                Some(tokens) => tokens.current().await?,
                None => None,
            };
            if let Some(token) = &token {
                request = request.bearer_auth(token);
            }
            *self.last_status.lock() = None;
            let response = request.send().await.map_err(|error| match error.is_connect() {
                true => self.lose(unreachable(url, error)),
                false => unreachable(url, error),
            })?;
            *self.last_status.lock() = Some(response.status());

            match (response.status(), &self.tokens, token) {
                (StatusCode::TOO_MANY_REQUESTS, ..) => {
                    self.context.rate_limit.extend(retry_after(&response, waits));
                    self.context.log.note(self.context.rate_limit.fault().failure.reason);
                    waits += 1;
                    if waits > MAX_RATE_LIMIT_RETRIES {
                        return Err(self.context.rate_limit.fault());
                    }
                }
                (StatusCode::UNAUTHORIZED, Some(tokens), Some(token))
                    if !has_renewed && tokens.replace(&token).await? =>
                {
                    has_renewed = true;
                }
                (StatusCode::UNAUTHORIZED, ..) if is_vital => return Err(self.lose(self.denial(response).await)),
                (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, ..) => return Err(self.denial(response).await),
                _ => return Ok(response),
            }
        }
    }

    /// What a 401 or 403 means, which depends on whether the server offers OAuth.
    async fn denial(&self, response: Response) -> Fault {
        let status = response.status();
        let challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter().filter_map(|it| it.to_str().ok());
        let challenge = Some(Vec::from_iter(challenges).join(", ")).filter(|challenge| !challenge.is_empty());
        let advice = match &self.tokens {
            Some(tokens) => match tokens.explain_denial(status, challenge).await {
                Some(fault) => return fault,
                None if status == StatusCode::FORBIDDEN => "Check that your account may use it.",
                None => "It offers no sign-in. Give it a key in a header, such as Authorization.",
            },
            None => "Check the credentials in its entry; they may have expired.",
        };
        let evidence = refusal(response).await.failure.evidence;
        Fault::lasting("access refused", format!("The server refused access (HTTP {status})"), advice)
            .with_evidence(evidence)
    }

    /// Marks the connection as beyond use, and hands the fault back.
    pub(super) fn lose(&self, fault: Fault) -> Fault {
        self.loss.send_replace(Some(fault.clone()));
        fault
    }

    /// Why the connection was lost, if it was.
    pub fn loss(&self) -> Option<Fault> {
        self.loss.borrow().clone()
    }

    /// A handshake that failed says nothing about the one that then worked.
    pub(super) fn forget_loss(&self) {
        self.loss.send_replace(None);
    }

    /// Resolves when the connection is beyond use, and keeps its tokens fresh until then.
    pub async fn lost(&self) -> Fault {
        let mut losses = self.loss.subscribe();
        let refresh = async {
            if let Some(tokens) = &self.tokens {
                tokens.keep_fresh().await;
            }
            std::future::pending().await
        };
        tokio::select! {
            Ok(loss) = losses.wait_for(Option::is_some) => loss.clone(),
            never = refresh => never,
        }
        .unwrap_or_else(|| Fault::passing("connection closed", "The connection closed", "Try again."))
    }

    pub(super) fn last_status(&self) -> Option<StatusCode> {
        *self.last_status.lock()
    }

    /// Whether the last answer was the one that a server gives to the other HTTP transport.
    pub(super) fn was_wrong_door(&self) -> bool {
        self.last_status().is_some_and(|status| matches!(status.as_u16(), 400 | 404 | 405))
    }

    pub(super) fn note_initialize(&self) {
        self.sent_initialize.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_sent_initialize(&self) -> bool {
        self.sent_initialize.load(Ordering::Relaxed)
    }
}

/// The fault that a response with an unwanted status stands for.
pub(super) async fn refusal(response: Response) -> Fault {
    let location = response.headers().get(header::LOCATION).and_then(|to| response.url().join(to.to_str().ok()?).ok());
    let status = response.status();
    if let Some(location) = location.filter(|_| status.is_redirection()) {
        let reason = format!("The server redirects to {}{}", location.origin().ascii_serialization(), location.path());
        return Fault::lasting("redirects elsewhere", reason, "If you trust that address, make it the server's URL.");
    }
    refusal_with_body(status, &read_bounded(response, 1 << 20).await.unwrap_or_default())
}

pub(super) fn refusal_with_body(status: StatusCode, body: &[u8]) -> Fault {
    let (brief, reason) = (format!("HTTP {}", status.as_u16()), format!("The server answered HTTP {status}"));
    let fault = match status.is_server_error() {
        true => Fault::passing(brief, reason, "The fault is on its side, and the request's outcome is unknown.")
            .after_sending(),
        false => {
            Fault::lasting(brief, reason, "Check the URL and the transport. Most MCP addresses end in /mcp or /sse.")
        }
    };
    let said = one_line(&String::from_utf8_lossy(&body[..body.len().min(4_096)]), 1_000);
    fault.with_evidence(Vec::from_iter(Some(said).filter(|said| !said.is_empty() && !said.starts_with('<'))))
}

/// `Retry-After` is seconds or a date. Without it, each wait doubles.
fn retry_after(response: &Response, waits: u32) -> Duration {
    let value = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let seconds = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let date = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    seconds.or_else(date).unwrap_or(Duration::from_secs(1 << waits)).min(LONGEST_RATE_LIMIT)
}
