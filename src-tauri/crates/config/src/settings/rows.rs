//! Settings as rows of text, from which every front end draws and changes them.
//!
//! A row's key is the name of its field in [`Settings`] or, after `servers.NAME.`, in
//! [`ServerOptions`].

use std::path::Path;

use patchbay_api::{
    Error, Result,
    settings::{Setting, SettingKind},
    text::one_line,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    ServerOptions, Settings, TokenStore,
    table::{CALL_LIMIT, Kind, ROWS, Row, SERVER_ROWS, SIGN_IN},
};
use crate::{Config, ConfigFile, DataFolder, Entry, Timing, secrets::MASK};

pub fn rows(settings: &Settings, config: &Config) -> Vec<Setting> {
    let mut values = json!(settings);
    values[CALL_LIMIT] = config.timing.call_limit.as_secs().into();
    ROWS.iter().map(|row| row.show("", &values)).collect()
}

pub fn server_rows(settings: &Settings, entry: &Entry) -> Vec<Setting> {
    let name = &entry.draft.name;
    let values = json!(settings.options(name));
    let can_sign_in = entry.remote().is_some_and(|remote| !remote.has_authorization_header());
    let offered = SERVER_ROWS.iter().filter(|row| row.group != SIGN_IN || can_sign_in);
    offered.map(|row| row.show(&format!("servers.{name}."), &values)).collect()
}

pub fn unknown_setting(key: &str) -> Error {
    Error::invalid(format!("No setting is named “{}”. `patchbay settings` lists them.", one_line(key, 80)))
}

/// A checked change to one setting.
pub struct Change {
    server: Option<String>,
    key: &'static str,
    /// `None` brings back the default.
    value: Option<Value>,
}

impl Change {
    pub fn parse(key: &str, text: &str) -> Result<Self> {
        let of_server = key.strip_prefix("servers.").and_then(|rest| rest.rsplit_once('.'));
        let (server, field, rows) = match of_server {
            Some((server, field)) => (Some(server.to_owned()), field, SERVER_ROWS),
            None => (None, key, ROWS),
        };
        let row = rows
            .iter()
            .find(|row| row.key.eq_ignore_ascii_case(&field.replace('-', "_")))
            .ok_or_else(|| unknown_setting(key))?;
        let value = Some(text.trim()).filter(|text| !text.is_empty()).map(|text| row.kind.parse(text));
        let value = value.transpose().map_err(|wanted| Error::invalid(format!("The value must be {wanted}.")))?;
        Ok(Self { server, key: row.key, value })
    }

    /// Where tokens are to be kept, if that is what changes.
    pub fn token_store(&self) -> Option<TokenStore> {
        let chosen = || self.value.clone().and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default();
        (self.key == "token_store").then(chosen)
    }

    fn apply_to(&self, settings: &mut Settings) -> Result<()> {
        match &self.server {
            Some(server) => self.set_field::<ServerOptions>(settings.servers.entry(server.clone()).or_default()),
            None => self.set_field(settings),
        }
    }

    pub fn save(&self, folder: &DataFolder) -> Result<()> {
        if let Some(server) = &self.server {
            ConfigFile(folder).load()?.entry(server)?;
        }
        if self.key == CALL_LIMIT {
            let seconds = self.value.as_ref().and_then(Value::as_u64).unwrap_or(Timing::default().call_limit.as_secs());
            return ConfigFile(folder).set_call_limit(seconds as usize);
        }
        Settings::update(folder, |settings| self.apply_to(settings))
    }

    fn set_field<T: Default + Serialize + DeserializeOwned>(&self, target: &mut T) -> Result<()> {
        let mut fields = json!(target);
        fields[self.key] = self.value.clone().unwrap_or_else(|| json!(T::default())[self.key].take());
        *target = serde_json::from_value(fields)?;
        Ok(())
    }
}

impl Row {
    fn show(&self, prefix: &str, values: &Value) -> Setting {
        let value = match &values[self.key] {
            Value::String(text) if matches!(self.kind, Kind::Secret) && !text.is_empty() => MASK.to_owned(),
            Value::String(text) if matches!(self.kind, Kind::Url) => crate::secrets::masked_url(text),
            Value::String(text) => text.clone(),
            Value::Array(lines) => Vec::from_iter(lines.iter().filter_map(Value::as_str)).join("\n"),
            other => other.to_string(),
        };
        let kind = match self.kind {
            Kind::Text | Kind::HttpsUrl | Kind::Url | Kind::File => SettingKind::Text,
            Kind::Secret => SettingKind::Secret,
            Kind::Number(min, max) => SettingKind::Number { min, max },
            Kind::Choice(options) => SettingKind::Choice { options: options.iter().map(|&it| it.into()).collect() },
            Kind::Folders | Kind::Hosts | Kind::Lines => SettingKind::Lines,
        };
        let (group, label, help) = (self.group.into(), self.label.into(), self.help.into());
        Setting { key: format!("{prefix}{}", self.key), group, label, help, kind, value }
    }
}

impl Kind {
    /// Fails with what the value must be.
    fn parse(self, text: &str) -> Result<Value, String> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        match self {
            Self::Secret | Self::Url if text.contains(MASK) => Err("typed in full".into()),
            Self::Text | Self::Secret => Ok(text.into()),
            Self::Number(min, max) => match text.parse::<u64>() {
                Ok(number) if (min..=max).contains(&number) => Ok(number.into()),
                _ => Err(format!("a whole number from {min} to {max}")),
            },
            Self::Choice(options) => match options.iter().find(|option| option.eq_ignore_ascii_case(text)) {
                Some(&option) => Ok(option.into()),
                None => Err(options.join(" or ")),
            },
            Self::HttpsUrl => match url::Url::parse(text) {
                Ok(url) if url.scheme() == "https" && url.path() != "/" => Ok(text.into()),
                _ => Err("an https address with a path".into()),
            },
            Self::Url => match url::Url::parse(text) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(text.into()),
                _ => Err("an http or https address".into()),
            },
            Self::Hosts => {
                lines.map(|line| host(line).ok_or_else(|| "hosts such as localhost:3000, or *".into())).collect()
            }
            Self::File => existing_path(text, "file", Path::is_file),
            Self::Folders => lines.map(|line| existing_path(line, "folder", Path::is_dir)).collect(),
            Self::Lines => Ok(lines.collect()),
        }
    }
}

/// A host with any port, as URLs spell it. A pasted address gives its own.
fn host(text: &str) -> Option<String> {
    // A scheme that has no default port keeps any that is given.
    let url = url::Url::parse(&if text.contains("://") { text.into() } else { format!("host://{text}") }).ok()?;
    let host = url.host_str().filter(|host| *host == "*" || !host.contains(['*', ',']))?;
    let port = if text.contains("://") { url.port_or_known_default() } else { url.port() };
    let host = url::Host::parse(host).ok()?;
    Some(port.map_or(host.to_string(), |port| format!("{host}:{port}")))
}

/// A folder as the user typed it, perhaps with `~`, as an absolute path.
pub fn existing_folder(text: &str) -> Result<String> {
    let path = existing_path(text.trim(), "folder", Path::is_dir);
    Ok(serde_json::from_value(path.map_err(|wanted| Error::invalid(format!("This must be {wanted}.")))?)?)
}

/// The absolute path, since the hub that will use it runs in another folder.
fn existing_path(text: &str, noun: &str, is_wanted: fn(&Path) -> bool) -> Result<Value, String> {
    let in_home = Path::new(text).strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    match std::path::absolute(in_home.unwrap_or_else(|| text.into())) {
        Ok(path) if is_wanted(&path) => Ok(path.to_string_lossy().into()),
        _ => Err(format!("the path of a {noun}, and “{}” is none", one_line(text, 120))),
    }
}
