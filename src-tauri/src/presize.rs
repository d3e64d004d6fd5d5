//! GTK gives the page of a hidden window no size, so the page would be laid out twice: for nothing,
//! and again when the window shows. This tells it the size beforehand.

use gtk::{Allocation, Window, prelude::*};
use tauri::webview::PlatformWebview;

pub fn to_window(webview: PlatformWebview) {
    let webview = webview.inner();
    if let Some(window) = webview.toplevel().and_downcast::<Window>().filter(|window| !window.is_visible()) {
        let (width, height) = window.size();
        webview.size_allocate(&Allocation::new(0, 0, width, height));
    }
}
