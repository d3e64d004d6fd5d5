use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, IsTerminal, Read},
};

use anyhow::{Context as _, Result};
use patchbay_api::settings::{RemoveSecret, SetSecret, Setting};
use patchbay_config::{
    ConfigFile, Launch, Settings, file, settings,
    variables::{Placeholder, placeholders},
};
use serde_json::json;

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
        SecretCommand::List { json } => return list_secrets(context, json).await,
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

/// Also lists a secret that an entry reads and the keychain lacks.
async fn list_secrets(context: &Context, json: bool) -> Result<()> {
    let stored = context.keychain().secret_names().await?;
    let mut users = BTreeMap::from_iter(stored.iter().map(|name| (name.clone(), BTreeSet::new())));
    let (settings, config) = (Settings::load(&context.folder)?, ConfigFile(&context.folder).load()?);
    for (server, entry) in &config.entries {
        // As text, so that a bad entry counts too.
        let texts = json!([entry.draft, settings.options(server).client_secret]).to_string();
        for placeholder in placeholders(&texts).chain(entry.launch.iter().flat_map(Launch::placeholders)) {
            if let Placeholder::Secret(name) = placeholder {
                users.entry(name).or_default().insert(server.as_str());
            }
        }
    }
    if json {
        let row = |(name, servers)| json!({ "name": name, "stored": stored.contains(name), "used_by": servers });
        output::json(&Vec::from_iter(users.iter().map(row)))?;
    } else if users.is_empty() {
        output::message("The keychain holds no secrets of Patchbay's. Store one with `patchbay secret set NAME`.");
    } else {
        let rows = users.into_iter().map(|(name, servers)| {
            let state = if stored.contains(&name) { "stored" } else { "missing" };
            vec![cell(name), cell(state), cell(Vec::from_iter(servers).join(", "))]
        });
        output::table(&["NAME", "STATE", "USED BY"], rows)?;
    }
    Ok(())
}

fn read_secret() -> io::Result<String> {
    if io::stdin().is_terminal() {
        return rpassword::prompt_password("Value (not shown): ");
    }
    let mut bytes = Vec::new();
    io::stdin().take(file::MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(file::decode(&bytes)?.trim_end_matches(['\r', '\n']).to_owned())
}
