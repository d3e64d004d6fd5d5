//! The least that a Tauri window can be. `tests/benchmarks/window.mjs` measures Patchbay's against it.

use tauri::{WebviewUrl, WebviewWindowBuilder, http::Response};

const PAGE: &str = r#"<!doctype html>
<p style="position: fixed; top: 120px; left: 520px">A line where Patchbay shows a server's detail.
<p style="position: fixed; top: 414px; left: 200px">A line where it lists the servers."#;

fn main() -> tauri::Result<()> {
    tauri::Builder::default()
        .register_uri_scheme_protocol("bare", |_, _| {
            Response::builder().header("content-type", "text/html").body(PAGE.as_bytes()).unwrap_or_default()
        })
        .setup(|app| {
            let page = WebviewUrl::CustomProtocol("bare://localhost".parse()?);
            WebviewWindowBuilder::new(app, "main", page).title("Patchbay").inner_size(1120.0, 720.0).build()?;
            Ok(())
        })
        .run(tauri::generate_context!())
}
