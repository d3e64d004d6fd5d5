//! The content security policy of an MCP App's view.
//!
//! What a view declares is the server's text. Each entry is parsed as an origin and written out
//! afresh, so none can add a directive or a keyword, or name one of the window's own addresses.

use patchbay_api::text::{is_safe_to_open, one_line};
use serde_json::Value;
use url::Url;

/// Of each kind.
const MAX_DECLARED: usize = 64;
/// Stands in for `*` while an address is parsed.
const ANY_LABEL: &str = "any-label.";

#[derive(Default)]
pub struct AppPolicy {
    pub header: String,
    /// Every origin in the header, once.
    pub addresses: Vec<String>,
    /// Each with its reason.
    pub refused: Vec<String>,
}

impl AppPolicy {
    /// `declared` is a resource's `_meta.ui.csp`.
    pub fn of(declared: &Value) -> Self {
        let mut policy = Self::default();
        let [connect, resources, base] =
            ["connectDomains", "resourceDomains", "baseUriDomains"].map(|kind| policy.admit(&declared[kind], origin));
        policy.admit(&declared["frameDomains"], |_| Err("a nested page would not be held to the view's addresses"));
        let or_none = |sources: &str| if sources.is_empty() { " 'none'".to_owned() } else { sources.to_owned() };
        policy.header = format!(
            "sandbox allow-scripts allow-forms; default-src 'none'; form-action 'none'; frame-src 'none'; \
             worker-src 'none'; webrtc 'block'; script-src 'unsafe-inline'{resources}; \
             style-src 'unsafe-inline'{resources}; img-src data:{resources}; font-src data:{resources}; \
             media-src data:{resources}; connect-src{}; base-uri{}",
            or_none(&connect),
            or_none(&base),
        );
        policy
    }

    /// The entries that pass `check`, each after a space.
    fn admit(&mut self, declared: &Value, check: fn(&str) -> Result<String, &'static str>) -> String {
        let entries = declared.as_array().map_or(&[][..], Vec::as_slice);
        let mut sources = String::new();
        for entry in entries.iter().take(MAX_DECLARED).filter_map(Value::as_str) {
            match check(entry) {
                Ok(origin) => {
                    sources.extend([" ", &origin]);
                    self.addresses.extend(Some(origin).filter(|origin| !self.addresses.contains(origin)));
                }
                Err(reason) => self.refused.push(format!("{}: {reason}", one_line(entry, 200))),
            }
        }
        if entries.len() > MAX_DECLARED {
            self.refused.push(format!("{} more: the limit is {MAX_DECLARED} of a kind", entries.len() - MAX_DECLARED));
        }
        sources
    }
}

/// A bare host means https, and `*.` may stand before a domain.
fn origin(declared: &str) -> Result<String, &'static str> {
    const MALFORMED: &str = "it is not the address of one site";
    let (scheme, rest) = declared.trim().split_once("://").unwrap_or(("https", declared.trim()));
    let (wildcard, rest) = rest.strip_prefix("*.").map_or(("", rest), |domain| (ANY_LABEL, domain));
    let mut url = Url::parse(&format!("{scheme}://{wildcard}{rest}")).map_err(|_| MALFORMED)?;
    let host = url.host_str().unwrap_or_default().to_owned();
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    let is_too_wide = !wildcard.is_empty() && host.split('.').count() < 3;
    if !host.split('.').all(is_label)
        || host.len() > 253
        || is_too_wide
        || rest.ends_with(':')
        || url.authority().contains('@')
    {
        return Err(MALFORMED);
    }
    // Windows serves the window's pages, its IPC and the views from such names.
    if host.ends_with(".localhost") {
        return Err("names under localhost are the window's own");
    }
    let origin = url.origin().ascii_serialization();
    // A WebSocket is as safe as the request that opens it.
    let _ = url.set_scheme(&url.scheme().replace("ws", "http"));
    if origin == "null" || !is_safe_to_open(url.as_str()) {
        return Err("only https, wss and addresses on this computer are allowed");
    }
    Ok(if wildcard.is_empty() { origin } else { origin.replacen(ANY_LABEL, "*.", 1) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_declared_site_becomes_its_origin() {
        for (declared, written) in [
            ("https://API.example.com:443/v1; script-src *", "https://api.example.com"),
            (" cdn.example.com:8443 ", "https://cdn.example.com:8443"),
            ("https://*.example.com", "https://*.example.com"),
            ("wss://bücher.example", "wss://xn--bcher-kva.example"),
            ("ws://localhost:81", "ws://localhost:81"),
            ("http://127.0.0.1:8080", "http://127.0.0.1:8080"),
        ] {
            assert_eq!(origin(declared).as_deref(), Ok(written));
        }
    }

    #[test]
    fn nothing_else_reaches_the_policy() {
        let wide = ["", "*", "https:", "https://*", "https://*.com", "https://a.*.com", "http://localhost:*", "data:"];
        let injected = ["'self'", "a.example;sandbox", "a.example,b", "a.example *", "https://me@a.example"];
        let own = ["ipc:", "ipc://localhost", "tauri://localhost", "view://localhost", "http://ipc.localhost"];
        let disguised = ["https://IPC.localhost", "https://ipc.localhost.", "https://ipc%2Elocalhost", "*.localhost"];
        let unsafe_to_use = ["http://a.example", "http://ipc.example", "ws://a.example", "ftp://a.example", "file:///"];
        let all = [&wide[..], &injected, &own, &disguised, &unsafe_to_use].concat();

        let policy = AppPolicy::of(&json!({ "connectDomains": all, "frameDomains": ["https://a.example"] }));
        assert_eq!(policy.addresses, [""; 0]);
        assert_eq!((policy.header, policy.refused.len()), (AppPolicy::of(&Value::Null).header, all.len() + 1));
    }

    #[test]
    fn each_kind_opens_only_its_own_directives() {
        let header =
            AppPolicy::of(&json!({ "connectDomains": ["a.example"], "resourceDomains": ["b.example"] })).header;
        let naming = |host| {
            Vec::from_iter(header.split("; ").filter(|it| it.contains(host)).flat_map(|it| it.split('-').next()))
        };
        assert_eq!(naming("a.example"), ["connect"]);
        assert_eq!(naming("b.example"), ["script", "style", "img", "font", "media"]);
    }
}
