//! A server's recent output, and what Patchbay did with the server.

use std::collections::VecDeque;

use patchbay_api::{
    state::{LogLine, LogOrigin},
    text::printable,
};
use patchbay_config::secrets::Redactor;
use tokio::sync::watch;

const KEPT_LINES: usize = 1_000;
const SHOWN_CHARS: usize = 2_000;
/// More than is shown, so that a secret is still whole when it is masked.
pub(crate) const KEPT_BYTES: usize = 8_192;
const EVIDENCE_LINES: usize = 12;

/// Lines are cleaned when they are read rather than when they arrive, so a flood costs little.
#[derive(Clone, Default)]
pub struct Log(watch::Sender<Content>);

#[derive(Default)]
struct Content {
    lines: VecDeque<LogLine>,
    redactor: Redactor,
}

impl Log {
    pub fn note(&self, text: impl AsRef<str>) {
        self.add(LogOrigin::Patchbay, text.as_ref());
    }

    pub(crate) fn add(&self, origin: LogOrigin, text: &str) {
        let text = text[..text.floor_char_boundary(KEPT_BYTES)].trim_end().to_owned();
        self.0.send_modify(|Content { lines, .. }| {
            let number = lines.back().map_or(0, |last| last.number) + 1;
            if lines.len() == KEPT_LINES {
                lines.pop_front();
            }
            lines.push_back(LogLine { number, at: crate::now_ms(), origin, text });
        });
    }

    pub(crate) fn learn_secrets(&self, learn: impl FnOnce(&mut Redactor)) {
        self.0.send_if_modified(|content| {
            learn(&mut content.redactor);
            false
        });
    }

    /// Tells `redactor` this server's secrets.
    pub fn share_secrets(&self, redactor: &mut Redactor) {
        redactor.learn_from(&self.0.borrow().redactor);
    }

    /// `text` without control codes or this server's secrets.
    pub fn clean(&self, text: &str) -> String {
        self.0.borrow().redactor.redact(&printable(text))
    }

    pub(crate) fn last_number(&self) -> u64 {
        self.0.borrow().lines.back().map_or(0, |last| last.number)
    }

    pub fn lines_after(&self, number: u64) -> Vec<LogLine> {
        self.shown_after(number).collect()
    }

    /// Each line is cleaned only as it is taken.
    fn shown_after(&self, number: u64) -> impl DoubleEndedIterator<Item = LogLine> {
        let lines = Vec::from_iter(self.0.borrow().lines.iter().filter(|line| line.number > number).cloned());
        lines.into_iter().map(move |mut line| {
            line.text = self.clean(&line.text).chars().take(SHOWN_CHARS).collect();
            line
        })
    }

    pub async fn wait_for_line_after(&self, number: u64) {
        let _ = self.0.subscribe().wait_for(|log| log.lines.back().is_some_and(|last| last.number > number)).await;
    }

    /// The server's last words since line `number`, less the frames of a stack trace.
    pub(crate) fn evidence_after(&self, number: u64) -> Vec<String> {
        let is_telling = |line: &LogLine| {
            line.origin != LogOrigin::Patchbay && !line.text.is_empty() && !line.text.starts_with("    at ")
        };
        let newest_first = self.shown_after(number).rev().filter(is_telling).take(EVIDENCE_LINES);
        let mut lines = Vec::from_iter(newest_first.map(|line| line.text));
        lines.reverse();
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_is_the_last_telling_lines_in_their_order() {
        let log = Log::default();
        for number in 1..=20 {
            log.add(LogOrigin::Stderr, &format!("\x1b[31m{number}"));
            log.add(LogOrigin::Stderr, "    at main.js");
            log.note("Patchbay's own");
        }
        assert_eq!(log.evidence_after(0).join(" "), "9 10 11 12 13 14 15 16 17 18 19 20");
        assert_eq!(log.evidence_after(log.last_number() - 3), ["20"]);
    }
}
