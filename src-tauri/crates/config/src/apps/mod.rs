//! Other apps' MCP configs: importing their servers, and giving them the gateway.
//!
//! An app is a row in `table.rs`. Its file is read anew for every step, since apps rewrite theirs at
//! any time, and one that does not parse is never written.

mod app_file;
mod arrivals;
mod edit_json;
mod edit_toml;
mod fields;
mod format;
mod gateway;
mod import;
mod placeholders;
mod plan;
mod record;
mod survey;
mod table;
mod translate;
mod wire;

use std::path::{Path, PathBuf};

use app_file::AppFile;
use patchbay_api::{Error, Result, text::one_line};
use record::{Record, Records};
use table::Root;
pub use table::{APPS, App};

use crate::DataFolder;

type Environment = dyn Fn(&str) -> Option<String> + Send + Sync;

/// The apps of one user. All of its methods block.
pub struct Apps {
    folder: DataFolder,
    program: PathBuf,
    home: PathBuf,
    environment: Box<Environment>,
}

impl Apps {
    /// `environment` gives the user's variables, which the hub does not have as its own.
    pub fn new(
        folder: &DataFolder,
        environment: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Result<Self> {
        let home = environment(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).filter(|home| !home.is_empty());
        let home = home.map(PathBuf::from).or_else(dirs::home_dir);
        let home = home.ok_or_else(|| Error::failed("There is no home folder to look for other apps in."))?;
        let program =
            patchbay_api::program().map_err(|error| Error::failed(format!("Patchbay's path is unknown: {error}.")))?;
        Ok(Self { folder: folder.clone(), program, home, environment: Box::new(environment) })
    }

    /// The files that [`Self::list`] depends on. Where a folder is missing, the outermost one stands for them.
    pub fn watched_paths(&self) -> Vec<PathBuf> {
        let of_app = |app| {
            let record = Records::of(&self.folder, app, &self.locate(app)).path();
            self.places(app).into_iter().chain([record])
        };
        let paths = APPS.iter().flat_map(of_app).chain([self.folder.config_path(), self.folder.settings_path()]);
        paths.map(|path| path.ancestors().take_while(|it| !it.exists()).last().unwrap_or(&path).to_owned()).collect()
    }

    fn variable(&self, name: &str) -> Option<String> {
        (self.environment)(name).filter(|value| !value.is_empty())
    }

    fn places(&self, app: &App) -> Vec<PathBuf> {
        let moved = app.variable.and_then(|(name, rest)| {
            let value = PathBuf::from(self.variable(name)?);
            let start = value.strip_prefix("~").map_or_else(|_| value.clone(), |rest| self.home.join(rest));
            std::path::absolute(below(start, rest)).ok()
        });
        let usual = || app.places.iter().map(|(root, path)| below(self.root(*root), path)).collect();
        moved.map_or_else(usual, |path| vec![path])
    }

    fn root(&self, root: Root) -> PathBuf {
        let named = |name, default| {
            let folder = self.variable(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
            folder.unwrap_or_else(|| below(self.home.clone(), default))
        };
        match root {
            Root::Home => self.home.clone(),
            Root::Config if cfg!(windows) => named("APPDATA", "AppData/Roaming"),
            Root::Config if cfg!(target_os = "macos") => self.home.join("Library/Application Support"),
            Root::Config | Root::Xdg => named("XDG_CONFIG_HOME", ".config"),
            Root::LocalAppData => named("LOCALAPPDATA", "AppData/Local"),
        }
    }

    /// The file that the app reads. One that has our entry, or that Patchbay has changed, comes first, so
    /// that the change can be undone.
    fn locate(&self, app: &'static App) -> PathBuf {
        let places = self.places(app);
        let existing = Vec::from_iter(places.iter().filter(|place| place.exists()));
        let connected = existing.iter().find(|place| existing.len() == 1 || self.has_our_entry(app, place));
        let changed = || existing.iter().find(|place| Records::of(&self.folder, app, place).path().exists());
        let found = connected.or_else(changed).or(existing.first()).copied();
        let found = found.or_else(|| places.iter().find(|place| self.shows_app(place)));
        found.or(places.get(app.usual_place)).or(places.first()).cloned().unwrap_or_default()
    }

    fn has_our_entry(&self, app: &'static App, place: &Path) -> bool {
        AppFile::open(app, place).is_ok_and(|file| !self.ours(&file.entries()).is_empty())
    }

    fn other_places(&self, app: &App, place: &Path) -> Vec<PathBuf> {
        self.places(app).into_iter().filter(|other| other != place).collect()
    }

    /// The record of one file, with the servers moved out of any of the app's: it may have moved its file since.
    fn record(&self, app: &App, place: &Path) -> Result<Record> {
        let mut record = Records::of(&self.folder, app, place).load()?;
        for other in self.other_places(app, place) {
            let mut moved = Records::of(&self.folder, app, &other).load()?.moved;
            moved.retain(|theirs| !record.moved.iter().any(|own| own.name == theirs.name));
            record.moved.extend(moved);
        }
        Ok(record)
    }

    /// Whether the file is there, or a folder that the app made for it.
    fn shows_app(&self, file: &Path) -> bool {
        file.exists() || file.parent().is_some_and(|folder| folder != self.home && folder.is_dir())
    }
}

/// Joins with the system's own separator.
fn below(mut start: PathBuf, path: &str) -> PathBuf {
    start.extend(path.split('/').filter(|part| !part.is_empty()));
    start
}

fn find(id: &str) -> Result<&'static App> {
    let id = id.to_lowercase();
    APPS.iter().find(|app| app.id == id || app.alias == Some(id.as_str())).ok_or_else(|| match id.as_str() {
        "jan" => Error::invalid("Jan already shares Patchbay's config, so there is nothing to import or connect."),
        _ => Error::invalid(format!("No app has the id “{}”. `patchbay apps` lists them.", one_line(&id, 40))),
    })
}
