//! The HTTP client: whom it trusts, which proxy it uses, and where it will not follow.

use std::time::Duration;

use patchbay_api::state::Action;
use patchbay_config::file;
use reqwest::{Certificate, Client, NoProxy, Proxy, redirect::Policy};
use url::Url;

use crate::{Context, Fault, fault::root_cause};

const CONNECT_LIMIT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 5;
/// A proxy cannot reach this machine's servers, and should not see their traffic.
const NEVER_PROXIED: &str = "localhost,127.0.0.0/8,::1";

/// Blocks while it reads the system's certificates.
///
/// With `follow`, redirects within one origin that keep the request as it is are followed. No other
/// ever is, since headers and bodies hold secrets.
pub fn build_client(context: &Context, follow: bool) -> Result<Client, Fault> {
    let redirects = Policy::custom(move |attempt| {
        let is_safe = matches!(attempt.status().as_u16(), 307 | 308)
            && attempt.previous().len() <= MAX_REDIRECTS
            && attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        if follow && is_safe { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = Client::builder()
        .user_agent(concat!("patchbay/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_LIMIT)
        .redirect(redirects)
        .referer(false)
        .tls_certs_merge(extra_authorities(context)?);
    // With none of these set, reqwest uses the system's proxy settings.
    for proxy in proxies(context)? {
        builder = builder.proxy(proxy);
    }
    builder.build().map_err(|error| {
        let reason = format!("Secure connections cannot be set up: {}", root_cause(&error));
        Fault::lasting(
            "no certificates",
            reason,
            "Install the system's CA certificates, or name a CA file in Settings.",
        )
    })
}

fn extra_authorities(context: &Context) -> Result<Vec<Certificate>, Fault> {
    let read = |path: &str| -> Result<_, Box<dyn std::error::Error>> {
        let certificates = Certificate::from_pem_bundle(file::read_text(path.as_ref(), file::MAX_BYTES)?.as_bytes())?;
        if certificates.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(certificates) }
    };
    let mut authorities = context.environment.get("SSL_CERT_FILE").and_then(|path| read(path).ok()).unwrap_or_default();
    let path = &context.settings.ca_file;
    if !path.is_empty() {
        authorities.extend(read(path).map_err(|error| {
            let reason = format!("The CA file {path} cannot be used: {error}");
            Fault::lasting("bad CA file", reason, "Name another in Settings.").fixed_by(Action::Reconnect)
        })?);
    }
    Ok(authorities)
}

/// From the client's environment, which is not the hub's.
fn proxies(context: &Context) -> Result<Vec<Proxy>, Fault> {
    let variable = |name: &str| {
        let environment = &context.environment;
        environment.get(&name.to_lowercase()).or(environment.get(name)).filter(|value| !value.is_empty())
    };
    let exceptions = NoProxy::from_string(&format!("{NEVER_PROXIED},{}", variable("NO_PROXY").unwrap_or_default()));
    let kinds =
        [("HTTPS_PROXY", Proxy::https as fn(String) -> _), ("HTTP_PROXY", Proxy::http), ("ALL_PROXY", Proxy::all)];
    let given = kinds.into_iter().filter_map(|(name, kind)| Some((name, kind(variable(name)?.to_owned()))));
    let usable = |(name, proxy): (&str, reqwest::Result<Proxy>)| {
        proxy.map(|proxy| proxy.no_proxy(exceptions.clone())).map_err(|_| {
            Fault::lasting(
                "bad proxy",
                format!("{name} is not the address of a proxy"),
                "Correct or unset the variable.",
            )
            .fixed_by(Action::Reconnect)
        })
    };
    given.map(usable).collect()
}

/// Why a request got no response. The URL may be a secret, so only its host is named.
pub fn unreachable(url: &Url, error: reqwest::Error) -> Fault {
    let (host, is_connect) = (&url[url::Position::BeforeHost..url::Position::AfterPort], error.is_connect());
    let cause = root_cause(&error.without_url());
    if cause.contains("certificate") {
        let advice = "If it is signed by your own or your company's authority, name that CA file in Settings.";
        let reason = format!("The certificate of {host} is not trusted ({cause})");
        Fault::lasting("certificate not trusted", reason, advice).fixed_by(Action::Reconnect)
    } else if is_connect {
        let advice = "Check the URL and your network, and that the server is running.";
        Fault::passing("cannot be reached", format!("Could not connect to {host}: {cause}"), advice)
    } else {
        let advice = "The request's outcome is unknown, and it was not sent again.";
        Fault::passing("connection broke", format!("The connection to {host} broke: {cause}"), advice).after_sending()
    }
}
