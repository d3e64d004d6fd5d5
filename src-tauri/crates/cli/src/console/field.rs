//! One line of text that the user edits. It holds any character, and shows only safe ones.

use ratatui::{Frame, layout::Rect, style::Stylize, text::Line};
use textwrap::core::display_width;
use tui_input::backend::crossterm::EventHandler;

use super::effect::Input;

/// Far above any real value, and low enough that a key never lags.
pub const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Field(tui_input::Input);

impl Field {
    pub fn new(text: impl Into<String>) -> Self {
        Self(tui_input::Input::new(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Returns whether the text changed.
    pub fn handle(&mut self, input: &Input) -> bool {
        let Input::Paste(pasted) = input else { return self.0.handle_event(input).is_some_and(|change| change.value) };
        let (before, after) = self.around_cursor();
        let before = before + pasted.trim_matches('\n');
        self.0 = tui_input::Input::new(format!("{before}{after}")).with_cursor(before.chars().count());
        true
    }

    fn around_cursor(&self) -> (String, String) {
        let mut characters = self.text().chars();
        (characters.by_ref().take(self.0.cursor()).collect(), characters.collect())
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect, placeholder: &str, is_focused: bool) {
        let (before, after) = self.around_cursor();
        let (mut before, after) = (visible(&before), visible(&after));
        if is_focused {
            // As much of what precedes the cursor as leaves a cell for it.
            let mut room = usize::from(area.width.saturating_sub(1));
            let mut start = before.len();
            for (at, character) in before.char_indices().rev() {
                let Some(left) = room.checked_sub(display_width(character.encode_utf8(&mut [0; 4]))) else { break };
                (room, start) = (left, at);
            }
            before = before.split_off(start);
            frame.set_cursor_position((area.x + display_width(&before) as u16, area.y));
        }
        let line = match self.text() {
            "" => Line::from(placeholder.dim()),
            _ if is_focused => Line::from(before + &after),
            _ => Line::from(super::view::cut(&(before + &after), area.width.into())),
        };
        frame.render_widget(line, area);
    }
}

/// Marks what cannot be shown rather than dropping it, as it is saved with the rest.
fn visible(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' => '↵',
        '\t' => '⇥',
        _ if character.is_ascii_graphic() => character,
        _ => patchbay_api::text::printable(character.encode_utf8(&mut [0; 4])).chars().next().unwrap_or('\u{fffd}'),
    };
    text.chars().map(shown).collect()
}
