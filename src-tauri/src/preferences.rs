//! What only the window cares about: its theme, its last view and its selection.

use std::sync::Arc;

use patchbay_config::DataFolder;
use serde_json::{Map, Value};
use tauri::{AppHandle, State, Theme, WebviewWindow, Wry};
use tauri_plugin_store::{Store, StoreExt};

/// The page gets this one store, and not the plugin's commands, which would write to any path.
pub struct Preferences(Arc<Store<Wry>>);

impl Preferences {
    pub fn load(app: &AppHandle, folder: &DataFolder) -> tauri_plugin_store::Result<Self> {
        app.store_builder(folder.own_dir().join("window.json")).default("version", 1).build().map(Self)
    }

    pub fn set(&self, key: &str, value: impl Into<Value>) {
        self.0.set(key, value);
    }

    /// `None` follows the system.
    pub fn theme(&self) -> Option<Theme> {
        match self.0.get("theme")?.as_str()? {
            "light" => Some(Theme::Light),
            "dark" => Some(Theme::Dark),
            _ => None,
        }
    }

    /// Runs before the page's own code, so that the first frame already has the right theme and view.
    pub fn script(&self) -> String {
        format!("window.savedPreferences = {};", Value::Object(Map::from_iter(self.0.entries())))
    }
}

#[tauri::command]
pub fn set_preference(
    window: WebviewWindow,
    preferences: State<Preferences>,
    key: &str,
    value: String,
) -> tauri::Result<()> {
    preferences.set(key, value);
    if key == "theme" { window.set_theme(preferences.theme()) } else { Ok(()) }
}
