//! Our own entry in an app's file: writing it, and knowing it again under any name.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

use super::{
    Apps,
    app_file::Listed,
    fields::Fields,
    format::{Change, Edit},
    table::{App, Shape},
};
use crate::with_tilde;

const NAME: &str = "patchbay";
/// Stands in when the user has a server of that name. Apps put the name before each tool's, and
/// have room for about eight letters.
const SPARE_NAME: &str = "pbay";
const DATA_FLAG: &str = "--data-dir";

/// An entry that gives an app all the servers of this data folder.
pub struct Ours {
    pub listed: Listed,
    /// Why connecting would change it, if it would.
    pub problem: Option<String>,
    /// Flags that the user added, such as `--project`.
    extra_args: Vec<String>,
}

/// Whether an entry runs any Patchbay's gateway, even through `cmd /c` or `sh -c`. Imported, it would
/// have Patchbay serve itself.
pub fn is_gateway(entry: &Value) -> bool {
    let words = Fields::of(entry).words();
    let mut words = words.iter().flat_map(|word| word.split_whitespace()).map(|word| word.trim_matches(['"', '\'']));
    words.any(is_patchbay) && words.any(|word| word == "gateway")
}

fn is_patchbay(command: &str) -> bool {
    let file_name = command.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    file_name.trim_end_matches(".exe") == NAME
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Whether Patchbay wrote this entry for a data folder that has been moved since. A path with a
/// variable in it is the user's own, and only the app knows where it leads.
fn was_left_behind(entry: &Listed, data_folder: &str) -> bool {
    let is_plain = Path::new(data_folder).is_absolute() && !data_folder.contains(['$', '{', '%']);
    is_plain && [NAME, SPARE_NAME].contains(&entry.name.as_str()) && !Path::new(data_folder).exists()
}

fn environment_of(entry: &Fields) -> BTreeMap<String, String> {
    let variables = ["env", "environment"].into_iter().filter_map(|key| entry.get(key)?.as_object()).flatten();
    variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect()
}

impl Apps {
    /// Best first.
    pub(super) fn ours(&self, entries: &[Listed]) -> Vec<Ours> {
        let for_all_projects = entries.iter().filter(|entry| entry.project.is_none());
        let mut ours = Vec::from_iter(for_all_projects.filter_map(|entry| self.recognise(entry)));
        ours.sort_by_key(|ours| ours.problem.is_some());
        ours
    }

    fn recognise(&self, listed: &Listed) -> Option<Ours> {
        let fields = Fields::of(&listed.value);
        let mut words = fields.words().into_iter();
        let command = words.next().filter(|command| is_patchbay(command))?;
        let (mut is_gateway, mut data_folder, mut extra_args) = (false, None, Vec::new());
        while let Some(word) = words.next() {
            match word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value))) {
                ("gateway", None) if !is_gateway => is_gateway = true,
                (DATA_FLAG, value) => data_folder = value.map(str::to_owned).or_else(|| words.next()),
                // The user's own, narrower way in.
                ("--server", _) => return None,
                _ => extra_args.push(word.clone()),
            }
        }
        let names_this_folder = data_folder.as_ref().is_some_and(|folder| {
            is_same_file(Path::new(&folder.replace("${userHome}", &self.home.to_string_lossy())), self.folder.path())
        });
        let is_for_this_folder = match &data_folder {
            Some(folder) => names_this_folder || was_left_behind(listed, folder),
            None => self.folder.is_default_in(&environment_of(&fields)),
        };
        if !is_gateway || !is_for_this_folder {
            return None;
        }
        let command = Path::new(&command);
        let problem = if !command.is_absolute() {
            Some("Its entry counts on finding Patchbay on the PATH, which apps often lack.".to_owned())
        } else if !is_same_file(command, &self.program) {
            let fate = if command.exists() { "another copy of Patchbay" } else { "no longer there" };
            Some(format!("Its entry runs {}, which is {fate}.", with_tilde(command)))
        } else if !names_this_folder {
            Some("Its entry does not name this data folder.".to_owned())
        } else {
            fields.off_switch().map(|_| "Its entry for Patchbay is switched off.".to_owned())
        };
        Some(Ours { listed: listed.clone(), problem, extra_args })
    }

    fn gateway_entry(&self, app: &App, extra_args: &[String]) -> Value {
        let (command, folder) = (self.program.to_string_lossy(), self.folder.path().to_string_lossy());
        let mut args = vec!["gateway", DATA_FLAG, &folder];
        args.extend(extra_args.iter().map(String::as_str));
        match app.shape {
            Shape::Plain => json!({"command": command, "args": args}),
            Shape::Typed => json!({"type": "stdio", "command": command, "args": args}),
            Shape::List => json!({"type": "local", "command": ([vec![&*command], args].concat())}),
        }
    }

    /// Adds our entry under a name that is not `taken`.
    pub(super) fn addition(&self, app: &App, taken: &[&String]) -> (Edit, Option<String>) {
        let numbered = (2..).map(|number| format!("{SPARE_NAME}{number}"));
        let mut names = [NAME, SPARE_NAME].map(String::from).into_iter().chain(numbered);
        let key = names.find(|name| !taken.iter().any(|it| it.eq_ignore_ascii_case(name))).unwrap_or_default();
        let note = (key != NAME).then(|| format!("{} already has a “{NAME}”, so this entry is “{key}”.", app.name));
        (Edit { parents: vec![app.section.to_owned()], key, change: Change::Set(self.gateway_entry(app, &[])) }, note)
    }

    /// Brings an entry up to date, and keeps its name and whatever else the user gave it.
    pub(super) fn update(&self, app: &App, Ours { listed, extra_args, .. }: &Ours) -> Vec<Edit> {
        let parents = listed.removal().path();
        let edit = |key: &str, value: Option<&Value>| Edit {
            parents: parents.clone(),
            key: key.to_owned(),
            change: value.cloned().map_or(Change::Remove, Change::Set),
        };
        let (wanted, fields) = (self.gateway_entry(app, extra_args), Fields::of(&listed.value));
        let changed = wanted.as_object().into_iter().flatten().filter(|(key, value)| listed.value[key] != **value);
        let nested_launch = listed.value["transport"].is_object().then_some("transport");
        let dropped = fields.off_switch().map(String::as_str).into_iter().chain(nested_launch);
        changed.map(|(key, value)| edit(key, Some(value))).chain(dropped.map(|key| edit(key, None))).collect()
    }
}
