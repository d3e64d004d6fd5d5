//! Where an app's file is. Some apps have had it in more than one place.

use std::path::{Path, PathBuf};

use patchbay_api::Result;

use super::{
    Apps,
    app_file::AppFile,
    record::{Record, Records},
    table::{APPS, App, Root},
};

impl Apps {
    /// The files that [`Self::list`] depends on. Where a folder is missing, the outermost one stands for them.
    pub fn watched_paths(&self) -> Vec<PathBuf> {
        let of_app = |app: &'static App| {
            let file = self.locate(app);
            let switches = app.switches_file.map(|name| file.with_file_name(name));
            self.places(app).into_iter().chain(switches).chain([Records::of(&self.folder, app, &file).path()])
        };
        let paths = APPS.iter().flat_map(of_app).chain([self.folder.config_path(), self.folder.settings_path()]);
        paths.map(|path| path.ancestors().take_while(|it| !it.exists()).last().unwrap_or(&path).to_owned()).collect()
    }

    pub(super) fn places(&self, app: &App) -> Vec<PathBuf> {
        let moved = app.variable.and_then(|(name, rest)| {
            let value = PathBuf::from(self.variable(name)?);
            let start = value.strip_prefix("~").map_or_else(|_| value.clone(), |rest| self.home.join(rest));
            std::path::absolute(below(start, rest)).ok()
        });
        let usual = || app.places.iter().map(|(root, path)| below(self.root(*root), path)).collect();
        moved.map_or_else(usual, |path| vec![path])
    }

    pub(super) fn other_places(&self, app: &App, place: &Path) -> Vec<PathBuf> {
        self.places(app).into_iter().filter(|other| other != place).collect()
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

    /// The file that the app reads, or would read if it were there.
    pub(super) fn locate(&self, app: &App) -> PathBuf {
        let places = self.places(app);
        let found = places.iter().find(|place| place.exists());
        let found = found.or_else(|| places.iter().find(|place| self.shows_app(place)));
        found.or(places.get(app.usual_place)).or(places.first()).cloned().unwrap_or_default()
    }

    /// The file that has our entry, or that Patchbay has changed, even if the app has turned to another since.
    pub(super) fn locate_changed(&self, app: &'static App) -> PathBuf {
        let existing = Vec::from_iter(self.places(app).into_iter().filter(|place| place.exists()));
        let connected = existing.iter().find(|place| existing.len() == 1 || self.has_our_entry(app, place));
        let changed = || existing.iter().find(|place| Records::of(&self.folder, app, place).path().exists());
        connected.or_else(changed).cloned().unwrap_or_else(|| self.locate(app))
    }

    /// The app's files, other than `place`, that have our entry.
    pub(super) fn others_connected(&self, app: &'static App, place: &Path) -> Vec<PathBuf> {
        self.other_places(app, place).into_iter().filter(|other| self.has_our_entry(app, other)).collect()
    }

    fn has_our_entry(&self, app: &'static App, place: &Path) -> bool {
        AppFile::open(app, place).is_ok_and(|file| !self.ours(&file.entries()).is_empty())
    }

    /// The record of one file, with the servers moved out of any of the app's: it may have moved its file since.
    pub(super) fn record(&self, app: &App, place: &Path) -> Result<Record> {
        let mut record = Records::of(&self.folder, app, place).load()?;
        for other in self.other_places(app, place) {
            let mut moved = Records::of(&self.folder, app, &other).load()?.moved;
            moved.retain(|theirs| !record.moved.iter().any(|own| own.name == theirs.name));
            record.moved.extend(moved);
        }
        Ok(record)
    }

    /// Whether the file is there, or a folder that the app made for it.
    pub(super) fn shows_app(&self, file: &Path) -> bool {
        file.exists() || file.parent().is_some_and(|folder| folder != self.home && folder.is_dir())
    }
}

/// Joins with the system's own separator.
fn below(mut start: PathBuf, path: &str) -> PathBuf {
    start.extend(path.split('/').filter(|part| !part.is_empty()));
    start
}
