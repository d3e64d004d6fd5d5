//! What connecting or disconnecting would make of an app's file. Nothing here changes it.

use patchbay_api::{
    Error, ErrorCode, Result,
    apps::{AppChange, Wiring},
    diff::Diff,
    text::one_line,
};
use serde_json::Value;

use super::{
    Apps,
    app_file::{AppFile, Listed, member, read_bytes},
    arrivals::Arrivals,
    format::{Change, Edit},
    record::{Moved, Record, Records, digest},
    table::{App, Mark},
};
use crate::{ConfigFile, Settings, diff, file, with_tilde};

/// Far more than an entry has, so that masking sees where the lines that are shown stand.
const MARGIN_LINES: usize = 1_000;

pub struct Plan {
    /// The file afterwards.
    pub after: AppFile,
    /// The record afterwards, but for what only the write can tell.
    pub record: Record,
    /// The servers that must be on in Patchbay first.
    pub arrivals: Arrivals,
    notes: Vec<String>,
}

impl Plan {
    pub fn show(&self, before: &AppFile) -> AppChange {
        let diff = (before.bytes != self.after.bytes).then(|| diff_near_change(&before.text, &self.after.text));
        AppChange { file: with_tilde(&before.path), diff, notes: self.notes.clone(), backup: None }
    }
}

impl Apps {
    pub(super) fn plan(&self, file: &AppFile, record: Record, wiring: &Wiring) -> Result<Plan> {
        let record = Record { connected: matches!(wiring, Wiring::Connect { .. }), ..record };
        let plan = match wiring {
            Wiring::Connect { moving } => self.plan_connection(file, record, moving)?,
            Wiring::Disconnect { write_back } => self.plan_disconnection(file, record, *write_back)?,
        };
        // Servers are switched on before the file is written, so a refusal must come earlier than that.
        if plan.after.bytes != file.bytes {
            file::check_replaceable(&file.path).map_err(file::cannot("write", &file.path))?;
        }
        Ok(plan)
    }

    fn plan_connection(&self, file: &AppFile, mut record: Record, moving: &[String]) -> Result<Plan> {
        let (app, entries, mut notes) = (file.app, file.entries(), self.notes_on(file));
        let mut edits = match self.ours(&entries).first() {
            Some(ours) if ours.problem.is_none() => Vec::new(),
            Some(ours) => self.update(app, ours),
            None => {
                // A moved server needs its name to come back to.
                let taken = entries.iter().map(|it| &it.name).chain(record.moved.iter().map(|it| &it.name));
                let (edit, note) = self.addition(app, &Vec::from_iter(taken));
                notes.extend(note);
                record.made_section = member(&file.root, app.section).is_none_or(|(key, _)| key != app.section);
                vec![edit]
            }
        };
        let arrivals = self.plan_moves(file, &entries, moving, &mut notes)?;
        let leaving = Vec::from_iter(entries.iter().filter(|it| it.project.is_none() && moving.contains(&it.name)));
        let removals = Vec::from_iter(leaving.iter().map(|entry| Edit { change: Change::MoveOut, ..entry.removal() }));
        let sources = app.format.sources(&file.text, &removals).map_err(file::cannot("edit", &file.path))?;
        edits.extend(removals);
        // They go back in the order of the file, which reading TOML does not keep.
        let mut leaving = Vec::from_iter(leaving.into_iter().zip(sources));
        leaving.sort_by_cached_key(|(_, source)| file.text.find(source.as_deref()?));
        for (entry, source) in leaving {
            let Listed { parents, name, value, .. } = entry.clone();
            record.moved.retain(|earlier| (&earlier.parents, &earlier.name) != (&parents, &name));
            record.moved.push(Moved { parents, name, value, source });
        }

        if file.bytes.is_none() {
            notes.push(format!("{} has no config yet, so the file is new.", app.name));
        }
        let after = without_harmful_mark(edited(file, &edits)?, &mut notes);
        if let Some(ours) = self.ours(&after.entries()).first().filter(|ours| ours.listed.is_excluded) {
            if !moving.is_empty() {
                let why = format!("{}'s own settings leave Patchbay's entry out, so it would lose them", app.name);
                let advice = format!("Allow “{}” there first", one_line(&ours.listed.name, 60));
                return Err(Error::new(ErrorCode::Conflict, format!("No servers can be moved: {why}. {advice}.")));
            }
            notes.push(format!("{}'s own settings leave this entry out. Allow it there.", app.name));
        }
        notes.extend(app.advice.map(String::from));
        Ok(Plan { after, record, arrivals, notes })
    }

    fn plan_moves(
        &self,
        file: &AppFile,
        entries: &[Listed],
        moving: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Arrivals> {
        if moving.is_empty() {
            return Ok(Arrivals::default());
        }
        let (app, config, settings) = (file.app, ConfigFile(&self.folder).load()?, Settings::load(&self.folder)?);
        let (mut arrivals, servers) = (Arrivals::among(&config), self.servers(app, entries, &config, &settings));
        for name in moving {
            let refuse = |reason: &str| {
                Err(Error::new(ErrorCode::Conflict, format!("“{}” cannot be moved. {reason}", one_line(name, 60))))
            };
            let mut named =
                servers.iter().filter(|(entry, _)| entry.project.is_none() && entry.name == *name).peekable();
            if named.peek().is_none() {
                return refuse(&format!("{} has no such server for all projects.", app.name));
            }
            for (entry, shown) in named {
                if let Some(reason) = &shown.stays {
                    return refuse(reason);
                }
                arrivals.add(app, app.name, self.translate(app, entry).map_err(Error::failed)?);
            }
        }
        for arrival in arrivals.by_id.values() {
            let name = one_line(&arrival.name, 60);
            match arrival.is_on_here {
                None => notes.push(format!("“{name}” is added to Patchbay and switched on.")),
                Some(false) => notes.push(format!("“{name}” is switched on in Patchbay.")),
                Some(true) => {}
            }
            notes.extend(arrival.show(&settings).notes.iter().map(|note| format!("“{name}”: {note}")));
        }
        let may_sign_in = |remote: &crate::Remote| !remote.has_authorization_header();
        if arrivals.by_id.values().any(|arrival| arrival.server.entry.remote().is_some_and(may_sign_in)) {
            notes.push(format!("Sign-ins stay in {}, so a remote server may ask you to sign in again.", app.name));
        }
        Ok(arrivals)
    }

    fn plan_disconnection(&self, file: &AppFile, mut record: Record, write_back: bool) -> Result<Plan> {
        let (app, entries, mut notes) = (file.app, file.entries(), Vec::new());
        let (ours, mut edits) = (self.ours(&entries), Vec::new());
        // The way back must work even if Patchbay's own config cannot be read.
        let mut here = ConfigFile(&self.folder).load().ok().map(|config| Arrivals::among(&config));
        for Moved { parents, name, value, source } in record.moved.extract_if(.., |_| write_back) {
            match entries.iter().find(|entry| entry.project.is_none() && entry.name == name) {
                None => {
                    notes.extend(here.as_mut().and_then(|here| self.note_on_return(app, here, &name, &value)));
                    edits.push(Edit { parents, key: name, change: Change::MoveBack { value, source } });
                }
                Some(entry) if entry.value == value => {}
                Some(_) => notes.push(format!("{} has another “{}” now, which stays.", app.name, one_line(&name, 60))),
            }
        }
        let section = file.root[app.section].as_object();
        let holds_only_ours = edits.is_empty() && !ours.is_empty() && section.is_some_and(|it| it.len() == ours.len());
        if record.made_section && holds_only_ours && ours.iter().all(|it| it.listed.parents == [app.section]) {
            edits.push(Edit { parents: Vec::new(), key: app.section.to_owned(), change: Change::Remove });
        } else {
            edits.extend(ours.iter().map(|ours| ours.listed.removal()));
        }

        let mut after = edited(file, &edits)?;
        if !edits.is_empty() {
            let original = self.original(file, &record).filter(|original| has_same_entries(original, &after));
            after = without_harmful_mark(original.unwrap_or(after), &mut notes);
            notes.extend(after.bytes.is_none().then(|| "Patchbay made this file, and removes it.".to_owned()));
        }
        Ok(Plan { after, record, arrivals: Arrivals::default(), notes })
    }

    /// An entry goes back as it left, which may undo what the user has done to the server since.
    fn note_on_return(&self, app: &App, here: &mut Arrivals, name: &str, value: &Value) -> Option<String> {
        let server = self.translate(app, &Listed::new(name, value)).ok()?;
        let since = match here.add(app, app.name, server).is_on_here {
            Some(true) => return None,
            Some(false) => "switched off",
            None => "changed or removed",
        };
        let name = one_line(name, 60);
        Some(format!("“{name}” has since been {since} in Patchbay, but {} will run it as before.", app.name))
    }

    /// The file before Patchbay changed it, if nobody else has since.
    fn original(&self, file: &AppFile, record: &Record) -> Option<AppFile> {
        if record.written != digest(file.bytes.as_deref()?) {
            return None;
        }
        let bytes = match record.original {
            Some(number) => {
                Some(read_bytes(&Records::of(&self.folder, file.app, &file.path).backup_path(number)).ok()??)
            }
            None => None,
        };
        AppFile::parse(file.app, &file.path, bytes).ok()
    }
}

/// Masking all of a large file would take seconds, and only the lines around the change are shown.
fn diff_near_change(old: &str, new: &str) -> Diff {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let same = |(old, new): &(&&str, &&str)| old == new;
    let start = old.iter().zip(&new).take_while(same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    let (start, end) = (start.saturating_sub(MARGIN_LINES), end.saturating_sub(MARGIN_LINES));
    let mut diff = diff(&old[start..old.len() - end].concat(), &new[start..new.len() - end].concat());
    diff.hunks.iter_mut().flatten().for_each(|line| line.number += start);
    diff
}

/// Parses the result too, so that no edit can leave a file that does not.
fn edited(file: &AppFile, edits: &[Edit]) -> Result<AppFile> {
    let text = match edits {
        [] => file.text.clone(),
        edits => file.app.format.edit(&file.text, edits).map_err(file::cannot("edit", &file.path))?,
    };
    let exists = file.bytes.is_some() || !edits.is_empty();
    AppFile::parse(file.app, &file.path, exists.then(|| file::encode(text, file.mark())))
}

/// An app that would lose its servers to a byte order mark is never given one, not even its own back.
fn without_harmful_mark(file: AppFile, notes: &mut Vec<String>) -> AppFile {
    if file.app.mark != Mark::LosesServers || file.mark().is_none() {
        return file;
    }
    notes.push("The file is saved as plain UTF-8, without a byte order mark.".to_owned());
    AppFile { bytes: Some(file.text.clone().into_bytes()), ..file }
}

fn has_same_entries(one: &AppFile, other: &AppFile) -> bool {
    let (one, other) = (one.entries(), other.entries());
    one.len() == other.len() && one.iter().all(|entry| other.contains(entry))
}
