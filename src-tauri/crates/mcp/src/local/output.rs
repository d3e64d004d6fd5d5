//! Reading a process's output, whatever it holds, in bounded memory.

use futures::{SinkExt, channel::mpsc::Sender};
use patchbay_api::state::LogOrigin;
use rmcp::model::{ErrorCode, ServerJsonRpcMessage};
use tokio::io::{AsyncRead, BufReader};

use crate::{
    Log, MAX_MESSAGE_BYTES,
    context::off_thread,
    lines::next_line,
    log::KEPT_BYTES,
    raw::{self, Unread},
};

/// Parsing more than this would hold up the other servers for over a millisecond.
const LONG_LINE_BYTES: usize = 128 << 10;

pub async fn log_stderr(stderr: impl AsyncRead + Unpin, log: Log) {
    let mut stderr = BufReader::new(stderr);
    while let Some(line) = next_line(&mut stderr, KEPT_BYTES).await {
        log.add(LogOrigin::Stderr, &String::from_utf8_lossy(&line.head));
    }
}

/// Passes on the protocol's messages. Anything else, such as a banner, goes to the log.
pub async fn read_stdout(stdout: impl AsyncRead + Unpin, mut messages: Sender<ServerJsonRpcMessage>, log: Log) {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    let mut has_warned = false;
    while let Some(line) = next_line(&mut stdout, MAX_MESSAGE_BYTES).await {
        let is_long = line.head.len() > LONG_LINE_BYTES;
        let read = move || match &line.tail {
            Some(tail) => (String::new(), raw::refuse_reply(&line.head, tail, Unread::TooLarge)),
            None => split_message(&String::from_utf8_lossy(&line.head)),
        };
        let (stray, message) = if is_long { off_thread(read).await } else { read() };
        if !stray.trim_start_matches('\u{feff}').trim().is_empty() {
            if !std::mem::replace(&mut has_warned, true) {
                log.note("The server prints other text on stdout than MCP messages; it is logged and passed over");
            }
            log.add(LogOrigin::Stdout, &stray);
        }
        // With nobody left to take messages, the pipe is still drained so that the server can end.
        if let Some(message) = message {
            let _ = messages.send(message).await;
        }
    }
}

/// A line's message, and the text before it: a banner need not end in a line feed.
fn split_message(line: &str) -> (String, Option<ServerJsonRpcMessage>) {
    let (before, json) = line.split_at(line.find('{').unwrap_or(line.len()));
    match raw::from_server(json) {
        // What was refused is worth a look.
        Some(ServerJsonRpcMessage::Error(refusal)) if refusal.error.code == ErrorCode::PARSE_ERROR => {
            (line.to_owned(), Some(ServerJsonRpcMessage::Error(refusal)))
        }
        Some(message) => (before.to_owned(), Some(message)),
        None => (line.to_owned(), None),
    }
}
