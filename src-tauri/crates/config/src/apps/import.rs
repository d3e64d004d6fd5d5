//! Bringing servers in from apps, files and snippets. The source is only ever read.

use std::{path::Path, sync::LazyLock};

use patchbay_api::{
    Error, ErrorCode, Result,
    apps::{ImportPreview, ImportSource},
    servers::Transport,
    text::one_line,
};
use regex::Regex;
use serde_json::{Value, json};

use super::{
    Apps,
    app_file::{AppFile, Listed, entries_of, member, read_bytes},
    arrivals::{self, Arrivals},
    fields::Fields,
    find,
    format::Format,
    gateway,
    table::{ANY, APPS, App},
};
use crate::{
    ConfigFile, Settings, file, read_pasted,
    secrets::pattern,
    servers::{URL_KEYS, pasted_json, unfenced},
    with_tilde,
};

const MAX_SERVERS: usize = 1_000;

/// The entries of one file or snippet.
struct Batch {
    app: &'static App,
    from: String,
    entries: Vec<Listed>,
}

impl Apps {
    pub fn preview_import(&self, source: &ImportSource) -> Result<ImportPreview> {
        let ((arrivals, problems), settings) = (self.gather(source)?, Settings::load(&self.folder)?);
        Ok(ImportPreview { servers: arrivals.by_id.values().map(|it| it.show(&settings)).collect(), problems })
    }

    /// Adds the previewed servers that have these ids and are still new. Returns their names.
    pub fn import(&self, source: &ImportSource, ids: &[String], activate: bool) -> Result<Vec<String>> {
        let (arrivals, _) = self.gather(source)?;
        if !ids.iter().all(|id| arrivals.by_id.contains_key(id)) {
            let message = "A server has changed since the preview, so nothing was imported. Look again.";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let chosen =
            Vec::from_iter(arrivals.by_id.values().filter(|it| it.is_on_here.is_none() && ids.contains(&it.id)));
        arrivals::save(&self.folder, &chosen, activate)?;
        Ok(chosen.iter().map(|arrival| arrival.name.clone()).collect())
    }

    fn gather(&self, source: &ImportSource) -> Result<(Arrivals, Vec<String>)> {
        let (mut arrivals, mut problems) = (Arrivals::among(&ConfigFile(&self.folder).load()?), Vec::new());
        let dialect = |app: &Option<String>| app.as_deref().map(find).transpose();
        let batches = match source {
            ImportSource::AllApps => {
                let batches = APPS.iter().flat_map(|app| self.read_app(app));
                batches.filter_map(|batch| batch.map_err(|error| problems.push(error.message)).ok()).collect()
            }
            ImportSource::App { app } => self.read_one_app(find(app)?)?,
            ImportSource::File { path, app } => vec![self.read_file(path, dialect(app)?)?],
            ImportSource::Text { text, app } => vec![read_snippet(text, dialect(app)?)?],
        };
        for Batch { app, from, entries } in batches {
            for entry in entries.iter().filter(|entry| !gateway::is_gateway(&entry.value)) {
                match self.translate(app, entry) {
                    Ok(server) => _ = arrivals.add(app, &from, server),
                    Err(reason) => {
                        problems.push(format!("“{}” in {from} is left out. {reason}.", one_line(&entry.name, 60)));
                    }
                }
                if arrivals.by_id.len() + problems.len() > MAX_SERVERS {
                    return Err(Error::invalid(format!(
                        "That is more than {MAX_SERVERS} servers. Import fewer at once."
                    )));
                }
            }
        }
        Ok((arrivals, problems))
    }

    /// Every file of the app, also one that it no longer reads.
    fn read_app(&self, app: &'static App) -> Vec<Result<Batch>> {
        let used = self.locate(app);
        let read = |path: &Path| {
            let from = if path == used { app.name.to_owned() } else { with_tilde(path) };
            Ok(Batch { app, from, entries: AppFile::open(app, path)?.entries() })
        };
        self.places(app).iter().filter(|path| path.exists()).map(|path| read(path)).collect()
    }

    fn read_one_app(&self, app: &'static App) -> Result<Vec<Batch>> {
        let batches = self.read_app(app);
        if batches.is_empty() {
            return Err(Error::failed(format!("{} has no config at {}.", app.name, with_tilde(&self.locate(app)))));
        }
        batches.into_iter().collect()
    }

    fn read_file(&self, typed: &Path, app: Option<&'static App>) -> Result<Batch> {
        // Joining keeps an absolute path as it is. The window's folder is the home folder.
        let path = self.home.join(typed.strip_prefix("~").unwrap_or(typed));
        let bytes = read_bytes(&path)?.ok_or_else(|| file::cannot("read", &path)("there is no such file"))?;
        let text = file::decode(&bytes).map_err(file::cannot("read", &path))?;
        let is_toml = is_toml(&text) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        let root = match is_toml {
            true => Format::Toml.read(&text),
            false => Format::Json.read(&pasted_json(&unfenced(&text)).unwrap_or(text)),
        };
        let named = || APPS.iter().find(|app| app.places.iter().any(|(_, place)| path.ends_with(last_two(place))));
        batch(&root.map_err(file::cannot("read", &path))?, app.or_else(named), with_tilde(&path))
    }
}

/// A project's file is named as the user's is, as in `.cursor/mcp.json`.
fn last_two(place: &str) -> &str {
    place.rmatch_indices('/').nth(1).map_or(place, |(at, _)| &place[at + 1..])
}

fn is_toml(text: &str) -> bool {
    static SECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*\[?[ \t]*mcp_servers[ \t]*[.=\]]"));
    SECTION.is_match(text)
}

fn read_snippet(pasted: &str, app: Option<&'static App>) -> Result<Batch> {
    let (text, from) = (unfenced(pasted), "the snippet".to_owned());
    let root = match pasted_json(&text) {
        Some(json) => Format::Json.read(&json),
        None if is_toml(&text) => Format::Toml.read(&text),
        None => Ok(Value::from_iter(read_pasted(pasted)?.into_iter().map(|draft| {
            let (env, headers) = (Value::from_iter(draft.env), Value::from_iter(draft.headers));
            let entry = match draft.transport {
                Transport::Stdio => json!({"command": draft.command, "args": draft.args, "env": env}),
                transport => json!({"type": transport, "url": draft.url, "headers": headers}),
            };
            (draft.name, entry)
        }))),
    };
    batch(&root.map_err(|reason| Error::invalid(format!("Cannot read the snippet: {reason}.")))?, app, from)
}

fn batch(root: &Value, app: Option<&'static App>, from: String) -> Result<Batch> {
    let may_be_vs_code = app.is_none_or(|app| app.id == "vscode");
    let root = if may_be_vs_code && is_vs_codes(&root["mcp"]) { &root["mcp"] } else { root };
    // Only a key that one app alone uses tells the dialect.
    let has_own_key = |app: &&App| app.section != ANY.section && member(root, app.section).is_some();
    let by_key = || APPS.iter().find(has_own_key).filter(|_| member(root, ANY.section).is_none());
    let app = app.or_else(by_key).unwrap_or(&ANY);
    let mut entries = entries_of(app, root);
    if entries.is_empty() {
        entries = entries_anywhere("", root);
    }
    if entries.is_empty() {
        return Err(Error::invalid(format!("There is no server in {from}: nothing has a “command” or a “url”.")));
    }
    Ok(Batch { app, from, entries })
}

/// VS Code's `settings.json` has its servers where OpenCode does, under `mcp.servers`, but words them otherwise.
fn is_vs_codes(mcp: &Value) -> bool {
    let is_its_entry =
        |entry: &Value| entry["command"].is_string() || entry["type"] == "http" || entry["type"] == "sse";
    mcp["servers"].as_object().is_some_and(|servers| mcp["inputs"].is_array() || servers.values().any(is_its_entry))
}

fn entries_anywhere(name: &str, value: &Value) -> Vec<Listed> {
    let Some(members) = value.as_object() else { return Vec::new() };
    let has_launch = ["command", "transport"].iter().chain(&URL_KEYS).any(|key| member(value, key).is_some());
    if has_launch && Fields::of(value).names_a_server() {
        return vec![Listed::new(name, value)];
    }
    members.iter().flat_map(|(name, member)| entries_anywhere(name, member)).collect()
}
