//! Serves MCP Apps' views to their frames, each under its own content security policy.
//!
//! A page written into a frame would inherit the window's policy, so views have a scheme of their
//! own. docs/mcp-apps.md says what keeps them from the IPC on each system.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tauri::{
    Manager, State, UriSchemeContext, Wry,
    http::{Request, Response, StatusCode, header},
};
use url::Url;

pub const SCHEME: &str = "view";

/// No content security policy holds WebRTC yet, and the window's own page has no use for it.
pub const WITHOUT_WEBRTC: &str = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection;";

/// One view is shown at a time, and may reload itself.
const KEPT_PAGES: usize = 2;

#[derive(Default)]
pub struct Pages(Mutex<VecDeque<Page>>);

struct Page {
    /// Random, so that no view can load another.
    id: String,
    html: String,
    policy: String,
}

impl Pages {
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

#[tauri::command]
pub fn serve_app_view(pages: State<Pages>, id: String, html: String, policy: String) {
    let mut pages = pages.0.lock();
    pages.push_front(Page { id, html, policy });
    pages.truncate(KEPT_PAGES);
}

pub fn respond(context: UriSchemeContext<'_, Wry>, request: Request<Vec<u8>>) -> Response<Vec<u8>> {
    let pages = context.app_handle().state::<Pages>();
    let pages = pages.0.lock();
    let found = pages.iter().find(|page| request.uri().path().strip_prefix('/') == Some(&page.id));
    let response = found.and_then(|page| {
        Response::builder()
            .header(header::CONTENT_TYPE, "text/html; charset=utf-8")
            .header(header::CONTENT_SECURITY_POLICY, &page.policy)
            .header(header::CACHE_CONTROL, "no-store")
            .header(header::REFERRER_POLICY, "no-referrer")
            .header(header::X_DNS_PREFETCH_CONTROL, "off")
            .body(page.html.clone().into_bytes())
            .ok()
    });
    response.unwrap_or_else(|| {
        let mut missing = Response::default();
        *missing.status_mut() = StatusCode::NOT_FOUND;
        missing
    })
}

/// Off Windows, the http form would be a real request to this machine.
pub fn is_view(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("view.localhost")) } else { (SCHEME, Some("localhost")) };
    (url.scheme(), url.host_str()) == own
}
