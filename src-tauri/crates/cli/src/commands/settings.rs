use anyhow::Result;
use patchbay_api::settings::Setting;
use patchbay_config::{ConfigFile, Settings, settings};

use super::Context;
use crate::output::{self, cell};

pub async fn settings(context: &Context, key: Option<String>, values: &[String], json: bool) -> Result<()> {
    if let (Some(key), false) = (&key, values.is_empty()) {
        context.edits().set_setting(key, &values.join("\n"), &context.keychain()).await?;
        return Ok(output::line(format!("Changed {key}."))?);
    }
    let (stored, config) = (Settings::load(&context.folder)?, ConfigFile(&context.folder).load()?);
    let mut rows = settings::rows(&stored, &config);
    rows.extend(config.entries.values().flat_map(|entry| settings::server_rows(&stored, entry)));
    let Some(key) = key else {
        let row = |row: &Setting| vec![cell(&row.key), cell(&row.value), cell(&row.label)];
        return Ok(if json {
            output::json(&rows)
        } else {
            output::table(&["KEY", "VALUE", "MEANING"], rows.iter().map(row))
        }?);
    };
    let row = rows.iter().find(|row| row.key == key).ok_or_else(|| settings::unknown_setting(&key))?;
    Ok(if json { output::json(row) } else { output::line(&row.value) }?)
}
