//! Commands that ask the hub about live connections.

use anyhow::{Result, bail};
use comfy_table::Color;
use jiff::tz::TimeZone;
use patchbay_api::{
    Step,
    servers::{CallTool, GetState, ListTools, Reconnect, WatchLog},
    state::{LogLine, LogOrigin, Server, ServerState},
    text::{count, one_line},
    time::time_in,
};
use patchbay_hub::read_arguments;
use serde_json::{Map, Value, json};

use super::{Context, entries};
use crate::output::{self, cell, coloured};

#[derive(clap::Args)]
pub struct CallArgs {
    name: String,
    tool: String,
    /// The tool's arguments, as a JSON object
    #[arg(value_name = "JSON", value_parser = read_arguments)]
    arguments: Option<Map<String, Value>>,
    /// Values for a form that the server asks to have filled in [default: decline]
    #[arg(long, value_name = "JSON", value_parser = read_arguments)]
    answer: Option<Map<String, Value>>,
    /// Print the whole MCP result
    #[arg(long)]
    json: bool,
}

pub async fn status(context: &Context, json: bool, wait: bool) -> Result<()> {
    let state = context.hub().await?.ask(GetState { settled: wait }).await?;
    match state.config_error {
        Some(error) if state.servers.is_empty() => bail!(error),
        Some(error) => output::message(format!("Warning: {error} These servers are from its last good version.")),
        None => {}
    }
    if json {
        output::json(&Vec::from_iter(state.servers.iter().map(status_json)))?;
    } else {
        output::table_or(entries::NO_SERVERS, &["NAME", "STATUS"], state.servers.iter().map(status_row))?;
        for server in &state.servers {
            match &server.failure {
                Some(failure) if server.status.state == ServerState::NeedsSignIn => {
                    let name = shell_words::quote(&server.name);
                    output::line(format!("\n{}: {}. Run `patchbay login {name}`.", server.name, failure.reason))?;
                }
                Some(failure) => output::line(format!("\n{}: {failure}", server.name))?,
                None => {}
            }
        }
    }
    entries::warn(&state.warnings);
    super::history::offer(state.vanished.as_ref());
    Ok(())
}

fn status_json(server: &Server) -> Value {
    json!({
        "name": server.name,
        "active": server.active,
        "state": server.status.state,
        "tool_count": server.tool_count,
        "error": server.failure.as_ref().map(ToString::to_string),
        "status": server.status.text,
    })
}

fn status_row(server: &Server) -> Vec<comfy_table::Cell> {
    let colour = match server.status.state {
        ServerState::Disabled | ServerState::Connecting => Color::Reset,
        ServerState::Ready => Color::DarkGreen,
        ServerState::NeedsSignIn => Color::DarkYellow,
        ServerState::Failed => Color::DarkRed,
    };
    vec![cell(&server.name), coloured(format!("{} {}", server.status.state.symbol(), server.status.text), colour)]
}

pub async fn tools(context: &Context, name: String, json: bool) -> Result<()> {
    let tools = context.hub().await?.ask(ListTools { name }).await?;
    if json {
        return Ok(output::json(&tools)?);
    }
    let text = |tool: &Value, key: &str| cell(one_line(tool[key].as_str().unwrap_or_default(), 160));
    let rows = tools.iter().map(|tool| vec![text(tool, "name"), text(tool, "description")]);
    Ok(output::table_or("The server has no tools.", &["TOOL", "DESCRIPTION"], rows)?)
}

pub async fn call(context: &Context, CallArgs { name, tool, arguments, answer, json }: CallArgs) -> Result<()> {
    let call = CallTool { name, tool, arguments: arguments.unwrap_or_default(), answers: answer };
    let result = context.hub().await?.ask(call).await?;
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    if json {
        output::json(&result)?;
    } else if blocks.is_empty() && !result["structuredContent"].is_null() {
        output::json(&result["structuredContent"])?;
    } else {
        blocks.iter().try_for_each(print_block)?;
    }
    if result["isError"] == true {
        bail!("The tool failed or refused.");
    }
    Ok(())
}

/// Prints the text of a content block or a resource, or a note of what it is.
pub(super) fn print_block(block: &Value) -> std::io::Result<()> {
    let body = block.get("resource").unwrap_or(block);
    let field = |of: &Value, key: &str| of[key].as_str().map(str::to_owned);
    let text = field(body, "text").unwrap_or_else(|| {
        let about = [field(block, "type"), field(body, "mimeType"), field(body, "uri")].into_iter().flatten();
        format!("[{}; --json prints it]", Vec::from_iter(about).join(" "))
    });
    output::line(text.strip_suffix('\n').unwrap_or(&text))
}

pub async fn logs(context: &Context, name: String, follow: bool, json: bool) -> Result<()> {
    let mut batches = context.hub().await?.start(WatchLog { name })?;
    while let Step::Update(lines) = batches.next().await? {
        match json {
            true => output::json(&lines)?,
            false => {
                lines.iter().try_for_each(|line| output::line(log_lead(line, &TimeZone::system()) + &line.text))?
            }
        }
        if !follow {
            break;
        }
    }
    Ok(())
}

/// The time and origin that stand before a line's text.
pub fn log_lead(line: &LogLine, zone: &TimeZone) -> String {
    let origin = match line.origin {
        LogOrigin::Patchbay => "patchbay",
        LogOrigin::Stderr => "stderr",
        LogOrigin::Stdout => "stdout",
    };
    format!("{} {origin:8} ", time_in(zone, line.at, "%H:%M:%S"))
}

pub async fn reconnect(context: &Context, name: String) -> Result<()> {
    let hub = context.hub().await?;
    hub.ask(Reconnect { name: name.clone() }).await?;
    let tools = hub.ask(ListTools { name: name.clone() }).await?;
    Ok(output::line(format!("Reconnected “{name}”, with {}.", count(tools.len(), "tool")))?)
}
