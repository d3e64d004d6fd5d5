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

/// Grows when the hub learns a request. A hub serves every older client.
pub const PROTOCOL: u32 = 2;

/// Room for the largest message that a server may send, after escaping.
const MAX_LINE_BYTES: usize = 64 << 20;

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
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    sink.write_all(&line).await
}
