use std::io::{self, IsTerminal, Read};

use anyhow::{Context as _, Result};
use patchbay_api::settings::{RemoveSecret, SetSecret, Setting};
use patchbay_config::{ConfigFile, Settings, file, settings};

use super::Context;
use crate::{
    args::SecretCommand,
    output::{self, cell},
};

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

pub async fn secret(context: &Context, command: SecretCommand) -> Result<()> {
    let done = match command {
        SecretCommand::Set { name } => {
            let value = read_secret().context("The secret could not be read")?;
            let placeholder = context.hub().await?.ask(SetSecret { name, value }).await?;
            format!("Stored. Use it as {placeholder} in env, headers or url. Jan cannot read it.")
        }
        SecretCommand::Remove { name } => {
            context.hub().await?.ask(RemoveSecret { name: name.clone() }).await?;
            format!("Removed the secret “{name}”.")
        }
    };
    Ok(output::line(done)?)
}

fn read_secret() -> io::Result<String> {
    if io::stdin().is_terminal() {
        return rpassword::prompt_password("Value (not shown): ");
    }
    let mut bytes = Vec::new();
    io::stdin().take(file::MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(file::decode(&bytes)?.trim_end_matches(['\r', '\n']).to_owned())
}
