//! Reading a process's output, whatever it holds, in bounded memory.

use std::sync::LazyLock;

use futures::{SinkExt, channel::mpsc::Sender};
use patchbay_api::state::LogOrigin;
use regex::bytes::Regex;
use rmcp::{ErrorData, model::ServerJsonRpcMessage};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use crate::{Log, MAX_MESSAGE_BYTES, log::KEPT_BYTES, raw};

/// Enough of an overlong line's end to hold a message's id.
const TAIL_BYTES: usize = 128;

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
        let text = String::from_utf8_lossy(&line.head);
        let (stray, message) = match &line.tail {
            Some(tail) => {
                ("", refuse_unread(&line.head[..TAIL_BYTES], tail, "its reply is larger than the limit of 16 MiB"))
            }
            None => split_message(&text),
        };
        if !stray.trim_start_matches('\u{feff}').trim().is_empty() {
            if !std::mem::replace(&mut has_warned, true) {
                log.note("The server prints other text on stdout than MCP messages; it is logged and passed over");
            }
            log.add(LogOrigin::Stdout, stray);
        }
        // With nobody left to take messages, the pipe is still drained so that the server can end.
        if let Some(message) = message {
            let _ = messages.send(message).await;
        }
    }
}

/// A line's message, and the text before it: a banner need not end in a line feed.
fn split_message(line: &str) -> (&str, Option<ServerJsonRpcMessage>) {
    let Some((before, json)) = line.find('{').map(|start| line.split_at(start)) else { return (line, None) };
    let Some(message) = raw::parse(json) else {
        let is_reply = json.contains(r#""jsonrpc""#) && !json.contains(r#""method""#);
        return (line, refuse_unread(json.as_bytes(), json.as_bytes(), "its reply is not JSON").filter(|_| is_reply));
    };
    let is_reply = message["jsonrpc"].is_string() && message["method"].is_null();
    let id = message["id"].clone();
    match raw::read(message) {
        Some(message) => (before, Some(message)),
        // A malformed reply fails its request at once, rather than at the time limit.
        None => (line, failure(id, "its reply is malformed").filter(|_| is_reply)),
    }
}

/// Fails the request of a reply that cannot be parsed. Its id stands before or after the result,
/// depending on the server's library.
fn refuse_unread(head: &[u8], tail: &[u8], reason: &'static str) -> Option<ServerJsonRpcMessage> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\{[^{]*"id": *([0-9]+)|"id": *([0-9]+)[^}]*\}\r?$"#).expect("the pattern is fixed")
    });
    let found = ID.captures(head).or_else(|| ID.captures(tail))?;
    let id = serde_json::from_slice(found.get(1).or(found.get(2))?.as_bytes()).ok()?;
    failure(id, reason)
}

fn failure(id: Value, reason: &'static str) -> Option<ServerJsonRpcMessage> {
    Some(ServerJsonRpcMessage::error(ErrorData::parse_error(reason, None), Some(serde_json::from_value(id).ok()?)))
}

#[derive(Default)]
struct Line {
    head: Vec<u8>,
    /// The end of a line that was too long to keep.
    tail: Option<Vec<u8>>,
}

async fn next_line(reader: &mut BufReader<impl AsyncRead + Unpin>, limit: usize) -> Option<Line> {
    let mut line = Line::default();
    loop {
        let buffer = reader.fill_buf().await.ok()?;
        if buffer.is_empty() {
            return Some(line).filter(|line| !line.head.is_empty());
        }
        let end = buffer.iter().position(|byte| *byte == b'\n');
        let piece = &buffer[..end.unwrap_or(buffer.len())];
        let (kept, excess) = piece.split_at(piece.len().min(limit - line.head.len()));
        line.head.extend_from_slice(kept);
        if !excess.is_empty() {
            let tail = line.tail.get_or_insert_with(|| line.head[limit - TAIL_BYTES..].to_vec());
            tail.extend_from_slice(excess);
            tail.drain(..tail.len() - TAIL_BYTES);
        }
        let used = piece.len() + usize::from(end.is_some());
        reader.consume(used);
        // A flood is always ready to read, and must not keep other servers waiting.
        tokio::task::consume_budget().await;
        if end.is_some() {
            return Some(line);
        }
    }
}
