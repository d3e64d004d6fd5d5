//! Scrolling text. Only what is in view is wrapped, and a resize keeps the reader's place.

use std::collections::VecDeque;

use patchbay_api::text::printable;
use ratatui::{
    layout::Size,
    style::Style,
    text::{Line, Span},
};
use textwrap::{Options, WordSeparator, WordSplitter};

use super::{keys::Command, view::cut};

const KEPT_PARAGRAPHS: usize = 20_000;
const MAX_PARAGRAPH_CHARS: usize = 10_000;

/// Text whose later rows hang under its first, past the lead.
#[derive(Clone)]
pub struct Paragraph {
    lead: Vec<Span<'static>>,
    text: String,
    style: Style,
    is_one_row: bool,
}

impl Paragraph {
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        let mut text = printable(text.as_ref()).replace('\t', "    ");
        if let Some((end, _)) = text.char_indices().nth(MAX_PARAGRAPH_CHARS) {
            text.replace_range(end.., "…");
        }
        Self { lead: Vec::new(), text, style, is_one_row: false }
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::new(text, Style::new())
    }

    /// Puts a label, which must be printable, before all that is there.
    pub fn after(mut self, label: impl Into<Span<'static>>) -> Self {
        self.lead.insert(0, label.into());
        self
    }

    /// Cut off at the edge instead of wrapped.
    pub fn on_one_row(self) -> Self {
        Self { is_one_row: true, ..self }
    }

    pub fn rows(&self, width: u16) -> Vec<Line<'static>> {
        let indent: usize = self.lead.iter().map(Span::width).sum();
        let room = usize::from(width).saturating_sub(indent).max(8);
        let text = if self.is_one_row { &cut(&self.text, room) } else { &self.text };
        let options = Options::new(room)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        let rows = textwrap::wrap(text, options).into_iter().enumerate().map(|(number, row)| {
            let lead = if number == 0 { self.lead.clone() } else { vec![" ".repeat(indent).into()] };
            Line::from_iter(lead.into_iter().chain([Span::styled(row.into_owned(), self.style)]))
        });
        rows.collect()
    }
}

/// A paragraph, and a row within it.
type Place = (usize, usize);

#[derive(Clone, Default)]
pub struct Pager {
    paragraphs: VecDeque<Paragraph>,
    top: Place,
    /// Whether the end, once reached, stays in view as text is added.
    follows: bool,
    is_at_end: bool,
    /// As last drawn.
    size: Size,
}

impl Pager {
    pub fn following() -> Self {
        Self { follows: true, is_at_end: true, ..Self::default() }
    }

    pub fn of(paragraphs: Vec<Paragraph>) -> Self {
        Self { paragraphs: paragraphs.into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.paragraphs.is_empty()
    }

    pub fn push(&mut self, paragraph: Paragraph) {
        if self.paragraphs.len() == KEPT_PARAGRAPHS {
            self.paragraphs.pop_front();
            self.top.0 = self.top.0.saturating_sub(1);
        }
        self.paragraphs.push_back(paragraph);
    }

    /// Other text, at the same place.
    pub fn replace(&mut self, paragraphs: Vec<Paragraph>) {
        self.paragraphs = paragraphs.into();
    }

    /// Shows the text from the paragraph that is pushed next.
    pub fn stay_here(&mut self) {
        (self.top, self.is_at_end) = ((self.paragraphs.len(), 0), false);
    }

    pub fn scroll(&mut self, command: Command) {
        let page = usize::from(self.size.height.saturating_sub(1).max(1));
        let top = match command {
            Command::Up => self.above(self.top, 1),
            Command::PageUp => self.above(self.top, page),
            Command::Down => self.below(self.top, 1),
            Command::PageDown => self.below(self.top, page),
            Command::First => (0, 0),
            Command::Last => (self.paragraphs.len(), 0),
            _ => return,
        };
        self.top = top.min(self.last_top());
        self.is_at_end = self.top == self.last_top();
    }

    /// The rows in view, and words for what is out of it.
    pub fn view(&mut self, size: Size) -> (Vec<Line<'static>>, &'static str) {
        self.size = size;
        let last_top = self.last_top();
        self.top = if self.follows && self.is_at_end { last_top } else { self.top.min(last_top) };
        self.is_at_end = self.top == last_top;
        let rows = self.paragraphs.iter().skip(self.top.0).flat_map(|paragraph| paragraph.rows(size.width));
        let more = match (self.top > (0, 0), self.top < last_top) {
            (true, true) => "↑↓ more",
            (true, false) => "↑ more",
            (false, true) => "↓ more",
            (false, false) => "",
        };
        (rows.skip(self.top.1).take(size.height.into()).collect(), more)
    }

    fn last_top(&self) -> Place {
        self.above((self.paragraphs.len(), 0), self.size.height.into())
    }

    fn above(&self, from: Place, rows: usize) -> Place {
        let earlier = (0..=from.0).rev().flat_map(|at| self.places(at).rev()).filter(|place| *place < from);
        earlier.take(rows).last().unwrap_or(from)
    }

    fn below(&self, from: Place, rows: usize) -> Place {
        let later = (from.0..self.paragraphs.len()).flat_map(|at| self.places(at)).filter(|place| *place > from);
        later.take(rows).last().unwrap_or(from)
    }

    fn places(&self, at: usize) -> impl DoubleEndedIterator<Item = Place> {
        let rows = self.paragraphs.get(at).map_or(0, |paragraph| paragraph.rows(self.size.width).len());
        (0..rows).map(move |row| (at, row))
    }
}
