//! Printing. All of it goes through here, so that no control code from a server reaches the terminal.

use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{Attribute, Cell, Color, ContentArrangement, Table, presets};
use patchbay_api::{
    diff::{Diff, LineChange},
    text::{count, printable},
};
use serde::Serialize;
use tracing_subscriber::{filter::Targets, prelude::*};

pub fn line(text: impl AsRef<str>) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(text.as_ref()))
}

/// For the user rather than for a pipe.
pub fn message(text: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", printable(text.as_ref()));
}

/// Replaces the last such line, in a terminal only. An empty text clears it.
pub fn progress(text: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\r\x1b[K{}", printable(text));
    }
}

#[derive(Clone, Copy)]
pub enum Emphasis {
    None,
    Strong,
    Faint,
    Marked,
    Added,
    Removed,
}

/// One line made of pieces.
pub fn styled<'a>(pieces: impl IntoIterator<Item = (&'a str, Emphasis)>) -> io::Result<()> {
    let piece = |(text, emphasis)| {
        let style = match emphasis {
            Emphasis::Strong if wants_colour() => Style::new().bold(),
            Emphasis::Faint if wants_colour() => Style::new().dimmed(),
            Emphasis::Marked if wants_colour() => AnsiColor::Yellow.on_default(),
            Emphasis::Added if wants_colour() => AnsiColor::Green.on_default(),
            Emphasis::Removed if wants_colour() => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}", printable(text))
    };
    writeln!(io::stdout(), "{}", String::from_iter(pieces.into_iter().map(piece)))
}

/// Each line with its number and sign.
pub fn diff(diff: &Diff) -> io::Result<()> {
    let width = diff.hunks.iter().flatten().map(|line| line.number.to_string().len()).max().unwrap_or(0);
    for (at, hunk) in diff.hunks.iter().enumerate() {
        if at > 0 {
            styled([(format!("{:>width$}", "⋮").as_str(), Emphasis::Faint)])?;
        }
        for line in hunk {
            let emphasis = match line.change {
                LineChange::Kept => Emphasis::None,
                LineChange::Added => Emphasis::Added,
                LineChange::Removed => Emphasis::Removed,
            };
            let (number, text) = (format!("{:>width$} ", line.number), format!("{} {}", line.change.sign(), line.text));
            styled([(number.as_str(), Emphasis::Faint), (text.as_str(), emphasis)])?;
        }
    }
    match diff.omitted {
        0 if diff.hunks.is_empty() => line("No line differs."),
        0 => Ok(()),
        omitted => line(format!("… and {}.", count(omitted, "more line"))),
    }
}

/// Puts the core's warnings on stderr. Libraries' are left out, as they may quote secrets.
pub fn show_warnings() {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).without_time().with_target(false);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("patchbay", tracing::Level::WARN))
        .init();
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    // JSON escapes only the first 32 control codes by itself.
    let mut text = String::new();
    for character in serde_json::to_string_pretty(value)?.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => text.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => text.push(character),
        }
    }
    writeln!(io::stdout(), "{text}")
}

pub fn cell(text: impl AsRef<str>) -> Cell {
    Cell::new(printable(text.as_ref()).replace('\t', " "))
}

pub fn coloured(text: impl AsRef<str>, colour: Color) -> Cell {
    if wants_colour() { cell(text).fg(colour) } else { cell(text) }
}

/// Columns with no rules, which wrap only in a terminal.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> io::Result<()> {
    let heading = |text| if wants_colour() { cell(text).add_attribute(Attribute::Dim) } else { cell(text) };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings.iter().map(heading)).add_rows(rows);
    table.set_content_arrangement(ContentArrangement::Dynamic);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    writeln!(io::stdout(), "{}", table.trim_fmt())
}

/// [`table`], or the message `none` if there are no rows.
pub fn table_or(none: &str, headings: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> io::Result<()> {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_none() {
        message(none);
        return Ok(());
    }
    table(headings, rows)
}

pub fn wants_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
