//! WebKit acts on `<link rel="preconnect">` and `dns-prefetch` whatever the content security policy
//! says, so a view could reach any host with them. This switches them off on Linux.
#![allow(unsafe_code, reason = "the webkit2gtk crate lacks the feature list of WebKitGTK 2.42")]

use std::ffi::{CStr, c_char, c_int, c_void};

use tauri::webview::PlatformWebview;
use webkit2gtk::{WebViewExt, ffi::WebKitSettings, glib::ObjectType};

const FEATURES: [&CStr; 3] = [c"LinkPreconnect", c"LinkPreconnectEarlyHints", c"LinkDNSPrefetch"];

unsafe extern "C" {
    fn webkit_settings_get_all_features() -> *mut c_void;
    fn webkit_feature_list_get_length(list: *mut c_void) -> usize;
    fn webkit_feature_list_get(list: *mut c_void, index: usize) -> *mut c_void;
    fn webkit_feature_list_unref(list: *mut c_void);
    fn webkit_feature_get_identifier(feature: *mut c_void) -> *const c_char;
    fn webkit_settings_set_feature_enabled(settings: *mut WebKitSettings, feature: *mut c_void, enabled: c_int);
}

pub fn switch_off(webview: PlatformWebview) {
    let Some(settings) = WebViewExt::settings(&webview.inner()) else { return };
    // SAFETY: Tauri calls this on GTK's thread. The list owns its features and their names, and is released last.
    unsafe {
        let list = webkit_settings_get_all_features();
        for index in 0..webkit_feature_list_get_length(list) {
            let feature = webkit_feature_list_get(list, index);
            if FEATURES.contains(&CStr::from_ptr(webkit_feature_get_identifier(feature))) {
                webkit_settings_set_feature_enabled(settings.as_ptr(), feature, 0);
            }
        }
        webkit_feature_list_unref(list);
    }
}
