//! Turning another app's entry into one of Patchbay's, and naming what is lost on the way.

use std::path::Path;

use patchbay_api::text::one_line;
use serde_json::{Value, json};

use super::{
    Apps,
    app_file::Listed,
    fields::{Fields, text},
    memory_file::FILE_VARIABLE,
    table::{App, Timeout, Variables},
};
use crate::{Entry, Launch, ServerOptions, servers::parse_json, variables::placeholders};

/// Without these a server would not work, or would be allowed more than it was.
const NEEDED_KEYS: [&str; 8] = [
    "envfile",
    "headershelper",
    "httpheadershelper",
    "authprovidertype",
    "enabledtools",
    "includetools",
    "sandbox",
    "sandboxenabled",
];
/// Switches, which are read apart, and labels.
const QUIET_KEYS: [&str; 9] =
    ["disabled", "enabled", "active", "name", "description", "source", "official", "gallery", "version"];
const DAY_SECONDS: f64 = 86_400.0;

#[derive(Clone)]
pub struct Translated {
    pub entry: Entry,
    pub launch: Launch,
    /// Not carried over, but it tells servers with one command apart.
    pub env_file: Option<String>,
    pub options: ServerOptions,
    pub start_seconds: Option<u64>,
    pub is_off: bool,
    pub remarks: Remarks,
}

#[derive(Clone, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// The first note that keeps the server from running as it did.
    pub lack: Option<String>,
}

impl Remarks {
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn lack(&mut self, note: String) {
        self.lack.get_or_insert_with(|| note.clone());
        self.note(note);
    }
}

impl Apps {
    /// Fails with what is wrong with the entry, as a sentence without its full stop.
    pub(super) fn translate(&self, app: &App, listed: &Listed) -> Result<Translated, String> {
        let (mut fields, mut remarks) = (Fields::of(&listed.value), Remarks::default());
        if !fields.names_a_server() {
            return Err("It has no command and no URL; an extension may provide it".into());
        }
        let is_off = listed.is_excluded || listed.is_shadowed || fields.off_switch().is_some();
        let mut launch = launch_fields(app, &mut fields);
        let mut has_placeholders = read_entry(listed, &launch)?.launch.is_ok_and(|it| self.expanded(&it) != Ok(it));
        if launch["env"][FILE_VARIABLE].as_str().is_some_and(|path| path.starts_with("${workspace")) {
            let why = "the server would look for a relative path in its own package, and find no memories";
            remarks.lack(format!("Give its {FILE_VARIABLE} a full path: {why}."));
        }
        for_each_text(&mut launch, &mut |text| *text = self.with_placeholders(app, text, &mut remarks));
        add_named_variables(&mut launch, &mut fields);
        let entry = read_entry(listed, &launch)?;
        let mut launch = entry.launch.clone()?;
        if let (Launch::Process(process), Some(project)) = (&mut launch, &listed.project) {
            let within = |cwd: &String| Path::new(project).join(cwd).display().to_string();
            process.cwd = Some(process.cwd.as_ref().map_or_else(|| project.clone(), within));
        }

        let mut options = oauth_client(&mut fields, &mut remarks);
        for text in [&mut options.client_id, &mut options.client_secret] {
            has_placeholders |= placeholders(text).next().is_some();
            *text = self.with_placeholders(app, text, &mut remarks);
        }
        if has_placeholders && app.variables == Variables::None {
            remarks.lack(format!("Patchbay fills in ${{…}} from the environment, which {} does not.", app.name));
        }
        options.disabled_tools = fields.take_list(&["disabledtools", "excludetools"]).iter().map(text).collect();
        let (call_seconds, start_seconds) = timeouts(app, &mut fields, &mut remarks);
        options.call_timeout_seconds = call_seconds.unwrap_or_default();

        name_the_rest(&fields, "", &mut remarks);
        if listed.has_tool_rules {
            remarks.lack(format!("The rules under “tools” or “permission” in {} are not carried over.", app.name));
        }
        if let Some(project) = &listed.off_in_project {
            let project = one_line(project, 120);
            remarks.lack(format!("{} has it off for {project}, which is not carried over.", app.name));
        }
        if listed.is_shadowed {
            remarks.note(format!("{} uses the entry of this name under “servers”, not the older one.", app.name));
        }
        if let Some(project) = &listed.project {
            remarks.note(format!("{} has it only for {}.", app.name, one_line(project, 120)));
        }
        let env_file = fields.take_text(&["envfile"]);
        Ok(Translated { entry, launch, env_file, options, start_seconds, is_off, remarks })
    }
}

fn read_entry(listed: &Listed, launch: &Value) -> Result<Entry, String> {
    let tree = parse_json(&launch.to_string())?;
    Ok(Entry::read_object(listed.name.clone(), &tree.object_value_or_set()))
}

/// What starts or reaches the server, under the keys of `mcp_config.json`.
fn launch_fields(app: &App, fields: &mut Fields) -> Value {
    let has_command = fields.get("command").is_some_and(|command| command != "");
    let transport = match fields.take(&["type", "transporttype", "transport"]) {
        // OpenCode's word for either remote transport.
        Some(stated) if stated == "remote" => None,
        None if fields.get("httpurl").is_some() => Some("http".into()),
        None if app.bare_url_is_sse && !has_command => Some("sse".into()),
        stated => stated,
    };
    json!({
        "type": transport,
        "command": fields.take(&["command"]),
        "args": fields.take(&["args"]),
        "env": fields.take(&["env", "environment"]),
        "cwd": fields.take(&["cwd"]),
        "url": fields.take(&["httpurl", "url", "serverurl"]),
        "headers": fields.take(&["headers", "httpheaders"]),
    })
}

/// Codex has no placeholders, and names variables in keys of its own.
fn add_named_variables(launch: &mut Value, fields: &mut Fields) {
    let mut add = |key: &str, name: &str, value: String| {
        if launch[key].is_null() || (launch[key].is_object() && launch[key].get(name).is_none()) {
            launch[key][name] = value.into();
        }
    };
    for variable in fields.take_list(&["envvars"]) {
        let name = text(variable.get("name").unwrap_or(&variable));
        add("env", &name, format!("${{{name}}}"));
    }
    for (header, name) in fields.take(&["envhttpheaders"]).unwrap_or_default().as_object().into_iter().flatten() {
        add("headers", header, format!("${{{}}}", text(name)));
    }
    let named_token = fields.take_text(&["bearertokenenvvar"]).map(|name| format!("${{{name}}}"));
    if let Some(token) = named_token.or(fields.take_text(&["bearertoken"])) {
        add("headers", "Authorization", format!("Bearer {token}"));
    }
}

fn for_each_text(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_text(item, visit)),
        Value::Object(members) => members.values_mut().for_each(|member| for_each_text(member, visit)),
        _ => {}
    }
}

fn oauth_client(fields: &mut Fields, remarks: &mut Remarks) -> ServerOptions {
    let mut client = Fields::of(&fields.take(&["oauth", "auth"]).unwrap_or_default());
    let mut options = ServerOptions::default();
    options.client_id = client.take_text(&["clientid"]).unwrap_or_default();
    options.client_secret = client.take_text(&["clientsecret"]).unwrap_or_default();
    options.callback_port = client.take_text(&["callbackport"]).and_then(|port| port.parse().ok()).unwrap_or_default();
    name_the_rest(&client, " of its sign-in", remarks);
    options
}

/// The limits of a call and of the start, in whole seconds.
fn timeouts(app: &App, fields: &mut Fields, remarks: &mut Remarks) -> (Option<u64>, Option<u64>) {
    let from_milliseconds = |number: f64| number / 1000.0;
    let mut call = fields.take_number(&["tooltimeoutsec"]);
    let start_milliseconds = fields.take_number(&["startuptimeoutms"]);
    let mut start = fields.take_number(&["startuptimeoutsec"]).or(start_milliseconds.map(from_milliseconds));
    match (fields.take_number(&["timeout"]), app.timeout) {
        (None, _) => {}
        (Some(number), Timeout::CallSeconds) => call = Some(number),
        (Some(number), Timeout::CallMilliseconds) => call = Some(from_milliseconds(number)),
        (Some(number), Timeout::StartMilliseconds) => start = Some(from_milliseconds(number)),
        (Some(number), Timeout::Unknown) => {
            remarks.note(format!("Its “timeout” of {number} is not carried over, as apps differ in its unit."));
        }
    }
    let whole = |seconds: f64| seconds.min(DAY_SECONDS).ceil() as u64;
    (call.map(whole), start.map(whole))
}

fn name_the_rest(fields: &Fields, owner: &str, remarks: &mut Remarks) {
    let mut others = Vec::new();
    for (key, written, value) in fields.rest().filter(|(key, _, value)| !QUIET_KEYS.contains(key) && **value != false) {
        let quoted = format!("“{}”", one_line(written, 40));
        if NEEDED_KEYS.contains(&key) {
            remarks.lack(format!("Patchbay has nothing like its {quoted}, so check the server before you use it."));
        } else if ![json!([]), json!({}), json!("")].contains(value) {
            others.push(quoted);
        }
    }
    if !others.is_empty() {
        remarks.note(format!("Not carried over: {}{owner}.", others.join(", ")));
    }
}
