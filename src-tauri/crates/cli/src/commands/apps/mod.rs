//! Other apps. None of these needs a hub.

mod connect;
mod import;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};
pub use connect::{ConnectArgs, DisconnectArgs, connect, disconnect};
pub use import::{ImportArgs, import};
use patchbay_api::apps::OtherApp;
use patchbay_config::{APPS, App, Apps};
use serde_json::json;

use super::Context;
use crate::output::{self, cell};

pub fn list(context: &Context, json: bool) -> Result<()> {
    let apps = apps(context)?.list();
    if json {
        let row = |OtherApp { id, name, state, file, problem, notes, warnings, .. }| {
            json!({
                "id": id, "name": name, "state": state, "file": file,
                "problem": problem, "notes": notes, "warnings": warnings,
            })
        };
        return Ok(output::json(&Vec::from_iter(apps.into_iter().map(row)))?);
    }
    let row = |app: &OtherApp| vec![cell(&app.id), cell(&app.status), cell(&app.file)];
    output::table(&["APP", "STATUS", "FILE"], apps.iter().map(row))?;
    for OtherApp { name, problem, notes, warnings, .. } in &apps {
        problem.iter().chain(warnings).chain(notes).for_each(|remark| output::message(format!("{name}: {remark}")));
    }
    Ok(())
}

fn apps(context: &Context) -> Result<Apps> {
    Ok(Apps::new(&context.folder, |name| std::env::var(name).ok())?)
}

/// Jan's id is taken too, so that the answer can say why it needs nothing.
fn app_ids() -> PossibleValuesParser {
    let value = |app: &App| PossibleValue::new(app.id).aliases(app.alias).help(app.name);
    PossibleValuesParser::new(APPS.iter().map(value).chain([PossibleValue::new("jan").hide(true)]))
}

fn quoted<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("“{name}”"))).join(", ")
}
