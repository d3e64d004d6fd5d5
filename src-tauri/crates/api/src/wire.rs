//! The messages on the hub's socket, one JSON value a line.
//!
//! The greeting and the welcome only ever gain optional fields, so that any two releases can tell
//! which of them is newer.

use std::{collections::BTreeMap, io, path::PathBuf};

use futures::StreamExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{FramedRead, LinesCodec};

use crate::Error;

/// Grows when the hub learns a request, or a field that the window needs. A hub serves every older client.
pub const PROTOCOL: u32 = 3;

/// Room for the largest message that a server may send, after escaping.
const MAX_LINE_BYTES: usize = 64 << 20;

/// How deep an MCP message may nest. serde_json reads 127 levels, and this socket adds some: a line
/// that cannot be read would end every request on it.
pub const MAX_NESTING: usize = 120;

pub fn nests_too_deep(value: &Value) -> bool {
    fn is_deeper(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
            Value::Object(fields) => levels == 0 || fields.values().any(|field| is_deeper(field, levels - 1)),
            _ => false,
        }
    }
    is_deeper(value, MAX_NESTING)
}

/// A client's first line. Servers started for this client run in its folder and environment.
#[derive(Clone, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
    /// Jan's model provider, whose key is kept from servers.
    pub provider: Option<String>,
    /// How to name the client among a server's users.
    pub name: Option<String>,
    /// It is an agent with MCP roots, and will send them.
    #[serde(default)]
    pub has_roots: bool,
}

impl Greeting {
    /// Greets with this process's environment, less any variable that is not Unicode.
    pub fn new(project: PathBuf) -> Self {
        let env = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        Self { protocol: PROTOCOL, project, env, provider: None, name: None, has_roots: false }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Welcome {
    pub protocol: u32,
    /// The hub is older than the client and idle, and is ending to make room for the client's own.
    pub retiring: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromClient {
    Request { id: u64, method: String, params: Value },
    Cancel { id: u64 },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromHub {
    Update { id: u64, value: Value },
    Reply { id: u64, value: Value },
    Error { id: u64, error: Error },
}

impl FromHub {
    /// Like [`write()`], but a message too long for the client to read fails its own request.
    pub async fn write(&self, sink: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let (Self::Update { id, .. } | Self::Reply { id, .. } | Self::Error { id, .. }) = *self;
        let line = to_line(self)?;
        if line.len() > MAX_LINE_BYTES {
            let error = Error::failed("The answer is larger than the limit of 64 MiB. Switch some servers off.");
            return write(sink, &Self::Error { id, error }).await;
        }
        sink.write_all(&line).await
    }
}

pub struct Reader<R>(FramedRead<R, LinesCodec>);

impl<R: AsyncRead + Unpin> Reader<R> {
    pub fn new(source: R) -> Self {
        Self(FramedRead::new(source, LinesCodec::new_with_max_length(MAX_LINE_BYTES)))
    }

    /// `None` once the peer has left, or has sent what is not a message.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.next().await?.ok()?).ok()
    }
}

pub async fn write(sink: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let line = to_line(message)?;
    sink.write_all(&line).await
}

fn to_line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reply_too_long_to_read_fails_its_own_request() {
        let mut sent = Vec::new();
        FromHub::Reply { id: 7, value: "x".repeat(MAX_LINE_BYTES).into() }.write(&mut sent).await.unwrap();
        let read = Reader::new(sent.as_slice()).next().await;
        assert!(matches!(read, Some(FromHub::Error { id: 7, error }) if error.message.contains("64 MiB")));
    }
}
