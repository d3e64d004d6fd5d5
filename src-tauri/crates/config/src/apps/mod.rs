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
mod memory_file;
mod placeholders;
mod places;
mod plan;
mod record;
mod survey;
mod table;
mod translate;
mod wire;

use std::path::PathBuf;

pub use memory_file::MemoryClash;
use patchbay_api::{Error, Result, text::one_line};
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

    fn variable(&self, name: &str) -> Option<String> {
        (self.environment)(name).filter(|value| !value.is_empty())
    }
}

fn find(id: &str) -> Result<&'static App> {
    let id = id.to_lowercase();
    APPS.iter().find(|app| app.id == id || app.alias == Some(id.as_str())).ok_or_else(|| match id.as_str() {
        "jan" => Error::invalid("Jan already shares Patchbay's config, so there is nothing to import or connect."),
        _ => Error::invalid(format!("No app has the id “{}”. `patchbay apps` lists them.", one_line(&id, 40))),
    })
}
