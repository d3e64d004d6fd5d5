//! Requests about other apps: importing their servers, and giving them the gateway.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{diff::Diff, request::requests};

requests! {
    /// Every app that Patchbay knows, and again whenever one of their files changes.
    WatchApps {} streams Vec<OtherApp>, -> ();

    PreviewImport { source: ImportSource } -> ImportPreview;
    /// Adds the previewed servers that have these ids, all or none, and replies with their names.
    Import { source: ImportSource, ids: Vec<String>, activate: bool } -> Vec<String>;

    PreviewWiring { app: String, wiring: Wiring } -> AppChange;
    /// Changes the app's file as it is now, which may be later than the preview.
    Wire { app: String, wiring: Wiring } -> AppChange;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct OtherApp {
    pub id: String,
    pub name: String,
    pub state: AppState,
    /// Such as "Not connected · 3 servers".
    pub status: String,
    /// The file that is used, or would be made.
    pub file: String,
    /// Why it is outdated or unreadable.
    pub problem: Option<String>,
    pub notes: Vec<String>,
    /// What can lose the user's data, each with what to do.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Those that it runs by itself.
    pub servers: Vec<AppServer>,
    /// The servers that were moved out of it, and can be written back.
    pub moved: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AppState {
    NotFound,
    Disconnected,
    Connected,
    /// It has our entry, but not as connecting would write it.
    Outdated,
    Unreadable,
    /// Jan, which reads the same config.
    Sharing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct AppServer {
    pub name: String,
    /// Its command line or URL, with secrets masked.
    pub target: String,
    /// Such as "Also on in Patchbay".
    pub status: String,
    pub is_new: bool,
    /// It is on both here and there, so a connected app gets its tools twice.
    pub is_doubled: bool,
    /// Why it cannot be moved, if it cannot.
    pub stays: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ImportSource {
    AllApps,
    App {
        app: String,
    },
    /// Without `app`, the dialect follows from the file's name and keys.
    File {
        path: PathBuf,
        app: Option<String>,
    },
    /// JSON, TOML, a URL or a command line.
    Text {
        text: String,
        app: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ImportPreview {
    pub servers: Vec<ImportedServer>,
    /// The files and entries that could not be read, each with the reason.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ImportedServer {
    /// The same for as long as the server is started or reached in the same way.
    pub id: String,
    /// The name that it has, or will have, in Patchbay.
    pub name: String,
    /// Its command line or URL, with secrets masked.
    pub target: String,
    /// The apps or the file that have it.
    pub from: Vec<String>,
    /// False if Patchbay has it already.
    pub is_new: bool,
    /// It is off where it comes from, or lacks something, so importing never switches it on.
    pub stays_off: bool,
    /// What changes on the way, and what cannot be carried over.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Wiring {
    /// Adds or updates our entry. The servers named in `moving` leave the app once they are on in Patchbay.
    Connect { moving: Vec<String> },
    /// Removes our entry and, with `write_back`, returns the servers that were moved.
    Disconnect { write_back: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct AppChange {
    pub file: String,
    /// `None` if there is nothing to change.
    pub diff: Option<Diff>,
    pub notes: Vec<String>,
    /// Where the file as it was is kept, once the change is made.
    pub backup: Option<String>,
}
