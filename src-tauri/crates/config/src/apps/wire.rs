//! Writing to an app's file, in an order that loses nothing if it is cut short: first the moved
//! servers are on in Patchbay, then the backup and the record are saved, and last the file is replaced.

use std::{
    fs,
    path::{Path, PathBuf},
};

use patchbay_api::{
    Result,
    apps::{AppChange, Wiring},
};

use super::{
    App, Apps,
    app_file::{AppFile, read_bytes},
    arrivals::{self, Arrivals},
    find,
    plan::Plan,
    record::{Record, Records, digest},
};
use crate::{ConfigFile, file, with_tilde};

/// Apps rewrite their files at any time, and take no lock of ours.
const ATTEMPTS: u32 = 5;

impl Apps {
    pub fn preview_wiring(&self, id: &str, wiring: &Wiring) -> Result<AppChange> {
        let app = find(id)?;
        let file = AppFile::open(app, &self.file_for(app, wiring))?;
        let mut change = self.plan(&file, self.record(app, &file.path)?, wiring)?.show(&file);
        change.notes.extend(self.copies(app, &file.path, wiring).into_iter().map(|copy| note_on_copy(&copy)));
        Ok(change)
    }

    /// Changes the file as it is now, whatever it was at the preview.
    pub fn wire(&self, id: &str, wiring: &Wiring) -> Result<AppChange> {
        let app = find(id)?;
        let path = self.file_for(app, wiring);
        let mut change = self.wire_file(app, &path, wiring)?;
        for copy in self.copies(app, &path, wiring) {
            self.wire_file(app, &copy, wiring)?;
            change.notes.push(note_on_copy(&copy));
        }
        if matches!(wiring, Wiring::Disconnect { write_back: true }) {
            // The servers are back, wherever they were moved from.
            for other in self.other_places(app, &path) {
                Records::of(&self.folder, app, &other).save(&Record::default())?;
            }
        }
        Ok(change)
    }

    fn file_for(&self, app: &'static App, wiring: &Wiring) -> PathBuf {
        match wiring {
            Wiring::Connect { .. } => self.locate(app),
            Wiring::Disconnect { .. } => self.locate_changed(app),
        }
    }

    /// The app's other files that a disconnect must change too.
    fn copies(&self, app: &'static App, path: &Path, wiring: &Wiring) -> Vec<PathBuf> {
        match wiring {
            Wiring::Connect { .. } => Vec::new(),
            Wiring::Disconnect { .. } => self.others_connected(app, path),
        }
    }

    fn wire_file(&self, app: &'static App, path: &Path, wiring: &Wiring) -> Result<AppChange> {
        let records = Records::of(&self.folder, app, path);
        let _lock = records.lock()?;
        for _ in 0..ATTEMPTS {
            let (file, old_record) = (AppFile::open(app, path)?, self.record(app, path)?);
            let mut plan = self.plan(&file, old_record.clone(), wiring)?;
            let mut change = plan.show(&file);
            if change.diff.is_some() {
                self.take_in(&plan.arrivals)?;
                let backup = file.bytes.as_ref().map(|bytes| records.back_up(bytes, &old_record)).transpose()?;
                change.backup = backup.map(|number| with_tilde(&records.backup_path(number)));
                note_write(&mut plan, &file, backup);
                // Until the file is written, the record must still hold the servers that go back into it.
                let written_back = old_record.moved.iter().filter(|moved| !plan.record.moved.contains(moved));
                let moved = written_back.chain(&plan.record.moved).cloned().collect();
                records.save(&Record { moved, ..plan.record.clone() })?;
                let outcome = replace_unless_changed(&file, &plan);
                if outcome != Ok(true) {
                    records.save(&old_record)?;
                    outcome?;
                    continue;
                }
            }
            let is_over = !plan.record.connected && plan.record.moved.is_empty();
            records.save(&if is_over { Record::default() } else { plan.record })?;
            return Ok(change);
        }
        Err(file::cannot("write", path)(format!("{} keeps changing it; close it and try again", app.name)))
    }

    fn take_in(&self, arrivals: &Arrivals) -> Result<()> {
        let (new, present): (Vec<_>, Vec<_>) = arrivals.by_id.values().partition(|it| it.is_on_here.is_none());
        arrivals::save(&self.folder, &new, true)?;
        present.iter().try_for_each(|arrival| ConfigFile(&self.folder).set_active(&arrival.name, true))
    }
}

fn note_on_copy(copy: &Path) -> String {
    format!("Patchbay's entry is taken out of {} too.", with_tilde(copy))
}

fn note_write(Plan { after, record, .. }: &mut Plan, before: &AppFile, backup: Option<u64>) {
    if before.bytes.as_deref().map(digest).as_ref() != Some(&record.written) {
        let target = file::follow_links(&before.path);
        record.made_folders = target.ancestors().skip(1).take_while(|it| !it.exists()).map(Path::to_owned).collect();
        record.original = backup;
    }
    record.written = after.bytes.as_deref().map(digest).unwrap_or_default();
}

/// False if the file is no longer as `before` has it.
fn replace_unless_changed(before: &AppFile, Plan { after, record, .. }: &Plan) -> Result<bool> {
    let path = &before.path;
    let is_unchanged = || read_bytes(path).is_ok_and(|now| now == before.bytes);
    match &after.bytes {
        Some(bytes) => file::replace_if(path, bytes, is_unchanged).map_err(file::cannot("write", path)),
        None if is_unchanged() => {
            fs::remove_file(file::follow_links(path)).map_err(file::cannot("remove", path))?;
            // One that the app has put something in since is not empty, and stays.
            let _ = record.made_folders.iter().try_for_each(fs::remove_dir);
            Ok(true)
        }
        None => Ok(false),
    }
}
