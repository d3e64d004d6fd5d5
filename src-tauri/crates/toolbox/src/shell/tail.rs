//! The end of a command's output, kept in bounded memory.

use std::collections::VecDeque;

use patchbay_api::text::printable;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{MAX_REPLY_BYTES, MAX_REPLY_LINES};

#[derive(Default)]
pub struct Tail {
    bytes: VecDeque<u8>,
    is_cut: bool,
}

impl Tail {
    pub async fn read(&mut self, mut stream: impl AsyncRead + Unpin) {
        let mut chunk = vec![0; MAX_REPLY_BYTES];
        while let Ok(length @ 1..) = stream.read(&mut chunk).await {
            self.bytes.extend(&chunk[..length]);
            let excess = self.bytes.len().saturating_sub(MAX_REPLY_BYTES);
            self.bytes.drain(..excess);
            self.is_cut |= excess > 0;
        }
    }

    /// Whole lines, each with its line feed.
    pub fn into_text(mut self) -> String {
        let text = String::from_utf8_lossy(self.bytes.make_contiguous());
        // Of a line that a progress bar wrote over, a terminal would show the last state.
        let last_state = |line: &str| printable(line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
        let lines = Vec::from_iter(text.lines().map(last_state));
        let first = lines.len().saturating_sub(MAX_REPLY_LINES);
        let note = (self.is_cut || first > 0).then_some("[Earlier output is left out.]");
        note.into_iter().chain(lines[first..].iter().map(String::as_str)).flat_map(|line| [line, "\n"]).collect()
    }
}
