use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::{Line, Span, Text},
};

use super::{ACCENT, BAD, CHOSEN, FAINT, first_row, pane, with_corner};
use crate::console::{
    form::{Form, Part, TRANSPORTS},
    pager::Paragraph,
};

const LABEL_WIDTH: u16 = 15;

pub fn draw(frame: &mut Frame, area: Rect, form: &Form) {
    let title = form.editing.as_ref().map_or("Add a server".to_owned(), |name| format!("Edit {name}"));
    let corner = match form.queue.len() {
        0 if form.shows_secrets => "secrets shown".to_owned(),
        0 => String::new(),
        more => format!("{more} more after this one"),
    };
    let block = with_corner(pane(&title, true), &corner);
    let inner = block.inner(area);
    frame.render_widget(block, area);

    let note = match &form.error {
        Some(error) => Paragraph::new(&error.message, BAD).after(Span::styled("✕ ", BAD)),
        None => Paragraph::new(advice(form), FAINT),
    };
    let note = note.rows(inner.width);
    let shown = Vec::from_iter(form.rows.iter().enumerate().filter(|(_, row)| form.is_shown(row.part)));
    let height = shown.len().min(usize::from(inner.height).saturating_sub(note.len() + 1).max(1));
    let [fields, note_area] =
        Layout::vertical([Constraint::Length(height as u16), Constraint::Fill(1)]).spacing(1).areas(inner);
    frame.render_widget(Text::from(note), note_area);

    let focus = shown.iter().position(|(at, _)| *at == form.focus).unwrap_or(0);
    let mut part_above = None;
    for ((at, row), area) in shown.iter().skip(first_row(focus, shown.len(), height)).zip(fields.rows()) {
        let [label_area, field] =
            Layout::horizontal([Constraint::Length(LABEL_WIDTH), Constraint::Fill(1)]).areas(area);
        let (is_focused, (label, placeholder)) = (*at == form.focus, words(row.part));
        let label = if part_above.replace(row.part) == Some(row.part) { "" } else { label };
        let is_at_fault = form.error.as_ref().is_some_and(|error| error.field.as_deref() == Some(row.part.key()));
        let style = if is_at_fault { BAD } else { ACCENT };
        let label =
            if is_focused { Span::styled(format!("› {label}"), style.bold()) } else { format!("  {label}").into() };
        frame.render_widget(label, label_area);
        match row.part {
            Part::Transport => frame.render_widget(transports(form, is_focused), field),
            _ => row.field.draw(frame, field, if row.may_be_empty { "(empty)" } else { placeholder }, is_focused),
        }
    }
}

fn transports(form: &Form, is_focused: bool) -> Line<'static> {
    Line::from_iter(TRANSPORTS.into_iter().flat_map(|transport| {
        let choice = match (transport == form.transport, transport.as_str()) {
            (true, name) if is_focused => Span::styled(format!("(•) {name}"), CHOSEN),
            (true, name) => format!("(•) {name}").into(),
            (false, name) => format!("( ) {name}").dim(),
        };
        [choice, "  ".into()]
    }))
}

/// A part's label and placeholder.
fn words(part: Part) -> (&'static str, &'static str) {
    match part {
        Part::Name => ("Name", ""),
        Part::Transport => ("Transport", ""),
        Part::Command => ("Command", "such as npx"),
        Part::Args => ("Arguments", "+ an argument"),
        Part::Env => ("Environment", "+ NAME=value"),
        Part::Url => ("URL", "such as https://example.com/mcp"),
        Part::Headers => ("Headers", "+ Name: value"),
    }
}

fn advice(form: &Form) -> &'static str {
    match form.rows[form.focus].part {
        Part::Name if form.editing.is_none() && !form.is_changed() => {
            "Type a name, or paste a command line, a URL or JSON to fill in the whole form."
        }
        Part::Name if form.editing.is_none() => "A new server is off until you switch it on.",
        Part::Name => "A server keeps its sign-in under a new name.",
        Part::Transport => "← and → choose. stdio runs a program here; http and sse reach a URL.",
        Part::Command if form.can_split() => "Ctrl+T splits this into a program and its arguments.",
        Part::Command => "Only the program. What follows it goes in the arguments.",
        Part::Args => "One argument a row, saved exactly as typed: no quotes are needed.",
        Part::Url if form.editing.is_some() => "Another URL clears the server's sign-in.",
        Part::Url => "If the server wants a sign-in, you can give it after saving.",
        Part::Env | Part::Headers => {
            "A masked value that you leave alone is kept. Patchbay fills in ${VAR}; Jan does not."
        }
    }
}
