//! Keeping a server's results as it sent them. rmcp would read each into a type of its own, which
//! drops the fields that it does not know.

use std::sync::LazyLock;

use patchbay_api::wire::{MAX_NESTING, nests_too_deep};
use regex::{Captures, Regex, bytes};
use rmcp::model::{CustomResult, ErrorData, RequestId, ServerJsonRpcMessage, ServerResult, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Log, MAX_MESSAGE_BYTES};

const WRAPPER: &str = "patchbay/raw";

/// Why a message was not read. It goes after "The reply" or "The request".
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unread {
    #[error("is larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    #[error("is nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("is not JSON")]
    NotJson,
    #[error("is malformed")]
    Malformed,
}

impl Unread {
    /// The error that takes the place of a server's reply.
    pub fn in_reply(self) -> ErrorData {
        ErrorData::parse_error(format!("its reply {self}"), None)
    }
}

/// JavaScript programs that cut a text in the middle of an emoji send half of a surrogate pair, which
/// JSON's grammar allows and serde refuses.
pub fn parse(json: &str) -> Result<Value, Unread> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab][[:xdigit:]]{2}\\ud[c-f][[:xdigit:]]{2}|(\\ud[89a-f][[:xdigit:]]{2})";
        Regex::new(pattern).expect("the pattern is fixed")
    });
    let mend = |escape: &Captures| if escape.get(1).is_some() { "\u{fffd}".to_owned() } else { escape[0].to_owned() };
    match serde_json::from_str(json).or_else(|_| serde_json::from_str(&ESCAPE.replace_all(json, mend))) {
        Ok(message) if nests_too_deep(&message) => Err(Unread::TooDeep),
        Ok(message) => Ok(message),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(Unread::TooDeep),
        Err(_) => Err(Unread::NotJson),
    }
}

/// What can be told of a message that was not read, so that nobody waits for it in vain.
pub enum Envelope {
    Request(RequestId),
    Reply(RequestId),
}

impl Envelope {
    /// The id and the method stand before or after the content, depending on the sender's library.
    pub fn around(head: &[u8], tail: &[u8]) -> Option<Self> {
        /// Finds a field of the outermost object, at the message's start and at its end.
        fn patterns(name: &str) -> [bytes::Regex; 2] {
            let field = format!(r#""{name}": *([0-9]+|"[^"]*")"#);
            [format!(r"^\{{[^{{]*{field}"), format!(r"{field}[^}}]*\}}\s*$")]
                .map(|pattern| bytes::Regex::new(&pattern).expect("the pattern is fixed"))
        }
        static FIELDS: LazyLock<[[bytes::Regex; 2]; 2]> = LazyLock::new(|| ["id", "method"].map(patterns));
        let [id, method] = FIELDS.each_ref().map(|[first, last]| first.captures(head).or_else(|| last.captures(tail)));
        let id = serde_json::from_slice(&id?[1]).ok()?;
        Some(if method.is_some() { Self::Request(id) } else { Self::Reply(id) })
    }
}

/// A server's message for rmcp. A reply that cannot be read becomes the failure of its request, which
/// would otherwise wait for its time limit.
pub fn from_server(json: &str) -> Option<ServerJsonRpcMessage> {
    match parse(json).and_then(|message| read(message).ok_or(Unread::Malformed)) {
        Ok(message) => Some(message),
        Err(why) if json.contains(r#""jsonrpc""#) => refuse_reply(json.as_bytes(), json.as_bytes(), why),
        Err(_) => None,
    }
}

pub fn refuse_reply(head: &[u8], tail: &[u8], why: Unread) -> Option<ServerJsonRpcMessage> {
    let Envelope::Reply(id) = Envelope::around(head, tail)? else { return None };
    Some(ServerJsonRpcMessage::error(why.in_reply(), Some(id)))
}

/// Reads a message for rmcp, with any result but the handshake's left as it is.
fn read(mut message: Value) -> Option<ServerJsonRpcMessage> {
    let result = &message["result"];
    if !result.is_object() || result.get("protocolVersion").or(result.get("supportedVersions")).is_some() {
        return ServerJsonRpcMessage::deserialize(message).ok();
    }
    let id = Deserialize::deserialize(&message["id"]).ok()?;
    Some(ServerJsonRpcMessage::response(ServerResult::CustomResult(CustomResult(message["result"].take())), id))
}

/// For a message that rmcp parses by itself: puts its result where none of rmcp's types looks.
pub fn wrap(message: &mut Value) {
    if let Some(result) = message.get_mut("result") {
        *result = Value::Object([(WRAPPER.to_owned(), result.take())].into_iter().collect());
    }
}

pub fn result(result: ServerResult) -> Value {
    match result {
        ServerResult::CustomResult(CustomResult(mut raw)) => raw.get_mut(WRAPPER).map(Value::take).unwrap_or(raw),
        typed => json!(typed),
    }
}

/// One malformed tool would make a client refuse the whole list.
pub fn drop_malformed_tools(page: &mut Value, log: &Log) {
    let Some(tools) = page.get_mut("tools").and_then(Value::as_array_mut) else { return };
    tools.retain(|tool| {
        let problem = Tool::deserialize(tool).err().map(|error| error.to_string()).or_else(|| {
            let is_of_objects = tool["inputSchema"].get("type").is_none_or(|kind| kind == "object");
            (!is_of_objects).then(|| "its inputSchema must be of type object".to_owned())
        });
        problem
            .inspect(|problem| log.note(format!("Left out the malformed tool {}: {problem}", tool["name"])))
            .is_none()
    });
}
