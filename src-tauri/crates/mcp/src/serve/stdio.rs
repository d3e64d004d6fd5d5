//! A client on standard input and output. rmcp writes to it, but would say nothing to most requests
//! that it cannot read, and the client would wait for their answers.

use std::io;

use futures::{StreamExt, stream::BoxStream};
use rmcp::{
    ErrorData, RoleServer,
    model::{CallToolRequest, ClientJsonRpcMessage, ClientRequest, RequestId, ServerJsonRpcMessage},
    transport::{
        Transport,
        async_rw::AsyncRwTransport,
        io::{StdioWriter, stdio_pipes},
    },
};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{BufReader, Empty};

use crate::{
    MAX_MESSAGE_BYTES,
    lines::{Line, next_line},
    raw::{self, Envelope, Unread},
};

pub struct Stdio {
    /// A stream, since rmcp drops a `receive` that is under way and the line so far must outlast that.
    lines: BoxStream<'static, Line>,
    output: AsyncRwTransport<RoleServer, Empty, StdioWriter>,
}

impl Stdio {
    pub fn open() -> Self {
        let (input, output) = stdio_pipes();
        let lines = futures::stream::unfold(BufReader::with_capacity(64 << 10, input), |mut input| async {
            Some((next_line(&mut input, MAX_MESSAGE_BYTES).await?, input))
        });
        Self { lines: lines.fuse().boxed(), output: AsyncRwTransport::new(tokio::io::empty(), output) }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let line = self.lines.next().await?;
            let why = match read(&line) {
                Ok(message) => return Some(message),
                Err(why) => why,
            };
            match Envelope::around(&line.head, line.tail.as_ref().unwrap_or(&line.head)) {
                Some(Envelope::Request(id)) => {
                    let refusal = ErrorData::invalid_request(format!("The request {why}. Nothing ran."), None);
                    tokio::spawn(self.output.send(ServerJsonRpcMessage::error(refusal, Some(id))));
                }
                Some(Envelope::Reply(id)) => return Some(ClientJsonRpcMessage::error(why.in_reply(), Some(id))),
                None => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

fn read(line: &Line) -> Result<ClientJsonRpcMessage, Unread> {
    if line.tail.is_some() {
        return Err(Unread::TooLarge);
    }
    let text = str::from_utf8(&line.head).map_err(|_| Unread::NotJson)?;
    let message = raw::parse(text.trim_start_matches('\u{feff}'))?;
    tool_call(&message).or_else(|| Deserialize::deserialize(message).ok()).ok_or(Unread::Malformed)
}

/// rmcp finds a message's kind by trying each in turn, which is a third of the gateway's work for a call.
fn tool_call(message: &Value) -> Option<ClientJsonRpcMessage> {
    if message["method"] != "tools/call" || message["jsonrpc"] != "2.0" {
        return None;
    }
    let (call, id) = (CallToolRequest::deserialize(message).ok()?, RequestId::deserialize(&message["id"]).ok()?);
    Some(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(call), id))
}
