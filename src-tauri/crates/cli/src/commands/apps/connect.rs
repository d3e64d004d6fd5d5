use anyhow::Result;
use patchbay_api::{
    apps::{AppChange, AppState, Wiring},
    text::count,
};

use super::{Context, app_ids, apps, quoted};
use crate::{
    input::{ask, is_confirmed},
    output::{self, Emphasis},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  patchbay connect claude-code
  patchbay connect codex --move --yes")]
pub struct ConnectArgs {
    #[arg(ignore_case = true, value_parser = app_ids())]
    app: String,
    /// Take the app's own servers out of it, once they are in Patchbay and switched on
    #[arg(long = "move")]
    moves: bool,
    /// Move only this server; repeat it for more
    #[arg(long, value_name = "NAME", requires = "moves")]
    only: Vec<String>,
    /// Do not ask. Without this and without a terminal, only the preview is shown
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  patchbay disconnect codex --write-back")]
pub struct DisconnectArgs {
    #[arg(ignore_case = true, value_parser = app_ids())]
    app: String,
    /// Return the servers that were moved out of the app. They stay in Patchbay too
    #[arg(long)]
    write_back: bool,
    /// Do not ask whether to write servers back
    #[arg(long, short)]
    yes: bool,
}

pub fn connect(context: &Context, ConnectArgs { app, moves, only, yes }: ConnectArgs) -> Result<()> {
    let apps = apps(context)?;
    let app = apps.get(&app)?;
    let movable = app.servers.iter().filter(|server| server.stays.is_none());
    let doubled = Vec::from_iter(movable.clone().filter(|it| it.is_doubled).map(|it| it.name.clone()));
    let question = format!("{} would load {} twice. Move to Patchbay?", app.name, quoted(&doubled));
    let moving = match moves {
        true if only.is_empty() => movable.map(|server| server.name.clone()).collect(),
        false if !yes && !doubled.is_empty() && ask(&question)? => doubled,
        _ => only.clone(),
    };
    let wiring = Wiring::Connect { moving: moving.clone() };

    let preview = apps.preview_wiring(&app.id, &wiring)?;
    app.problem.iter().for_each(output::message);
    show(&preview)?;
    for server in app.servers.iter().filter(|server| !moving.contains(&server.name) || server.stays.is_some()) {
        let (name, twice) = (&server.name, format!("so {} loads it twice", app.name));
        match (&server.stays, server.is_doubled) {
            (None, true) => output::message(format!("“{name}” is on in Patchbay too, {twice}. --move mends that.")),
            (Some(reason), true) => output::message(format!("“{name}” cannot be moved, {twice}. {reason}")),
            (Some(reason), false) if moves && only.is_empty() => output::message(format!("“{name}” stays. {reason}")),
            _ => {}
        }
    }
    if preview.diff.is_none() {
        return Ok(output::line(format!("{} is already connected.", app.name))?);
    }
    if !is_confirmed(yes, "Make this change?")? {
        return Ok(());
    }
    let change = context.edits().bring_in(|| apps.wire(&app.id, &wiring))?;
    let moved =
        if moving.is_empty() { String::new() } else { format!(", and moved {}", count(moving.len(), "server")) };
    output::line(format!("Connected {}{moved}. Restart it if it is open.", app.name))?;
    tell_of_backup(&change);
    Ok(())
}

pub fn disconnect(context: &Context, DisconnectArgs { app, write_back, yes }: DisconnectArgs) -> Result<()> {
    let apps = apps(context)?;
    let app = apps.get(&app)?;
    let question = format!("Write {} back into {}?", quoted(&app.moved), app.name);
    let write_back = !app.moved.is_empty() && (write_back || (!yes && ask(&question)?));
    let change = apps.wire(&app.id, &Wiring::Disconnect { write_back })?;
    show(&change)?;
    output::line(match app.state {
        AppState::Connected | AppState::Outdated => format!("Disconnected {}.", app.name),
        _ if change.diff.is_some() => format!("Wrote the servers back into {}.", app.name),
        _ => format!("{} is not connected.", app.name),
    })?;
    if !write_back && !app.moved.is_empty() {
        let (name, moved, id) = (&app.name, quoted(&app.moved), &app.id);
        output::message(format!("{name} is without {moved} until `patchbay disconnect {id} --write-back`."));
    }
    tell_of_backup(&change);
    Ok(())
}

fn show(change: &AppChange) -> Result<()> {
    if let Some(diff) = &change.diff {
        output::styled([(change.file.as_str(), Emphasis::Strong)])?;
        output::diff(diff)?;
    }
    change.notes.iter().for_each(output::message);
    Ok(())
}

fn tell_of_backup(change: &AppChange) {
    if let Some(backup) = &change.backup {
        output::message(format!("The file as it was is in {backup}."));
    }
}
