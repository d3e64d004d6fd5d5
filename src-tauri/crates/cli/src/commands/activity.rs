//! `patchbay activity`: the calls that the hub remembers.

use anyhow::Result;
use comfy_table::{Cell, Color};
use patchbay_api::{
    Client, Step,
    activity::{Call, CallOutcome, GetCallDetails, WatchActivity},
    time::local_time,
};
use serde_json::json;

use super::Context;
use crate::output::{self, cell, coloured};

pub async fn activity(context: &Context, server: Option<String>, json: bool) -> Result<()> {
    // A hub that is started for this would have nothing to tell.
    let hub = Client::connect_if_running(context.folder.path(), &context.greeting()?).await?;
    let mut calls = Vec::new();
    if let Some(hub) = &hub
        && let Step::Update(all) = hub.start(WatchActivity {})?.next().await?
    {
        calls = [all.ended, all.running].concat();
    }
    calls.retain(|call| server.is_none() || call.server == server);
    calls.sort_by_key(|call| call.id);

    if json {
        let mut rows = Vec::new();
        for call in &calls {
            let mut row = json!(call);
            if let Some(hub) = &hub {
                row["details"] = json!(hub.ask(GetCallDetails { id: call.id }).await?);
            }
            rows.push(row);
        }
        output::json(&rows)?;
    } else if calls.is_empty() {
        let to = server.map(|name| format!(" to “{name}”")).unwrap_or_default();
        output::message(format!("No calls{to} are on record. They are kept only while Patchbay's hub runs."));
    } else {
        output::table(&["TIME", "CLIENT", "PROJECT", "SERVER", "CALL", "TOOK", "OUTCOME"], calls.iter().map(row))?;
    }
    Ok(())
}

fn row(call: &Call) -> Vec<Cell> {
    let (outcome, colour) = match call.outcome {
        CallOutcome::Running => ("Running", Color::Reset),
        CallOutcome::Ok => ("OK", Color::DarkGreen),
        CallOutcome::ToolError => ("Tool error", Color::DarkRed),
        CallOutcome::Failed => ("Failed", Color::DarkRed),
        CallOutcome::Refused => ("Refused", Color::DarkYellow),
        CallOutcome::Cancelled => ("Cancelled", Color::Reset),
        CallOutcome::Unknown => ("Outcome unknown", Color::DarkYellow),
    };
    vec![
        cell(local_time(call.at, "%H:%M:%S")),
        cell(&call.client),
        cell(&call.project),
        cell(call.server.as_deref().unwrap_or("-")),
        cell(&call.name),
        cell(call.duration_ms.map(|took| format!("{took:.1} ms")).unwrap_or_default()),
        coloured(outcome, colour),
    ]
}
