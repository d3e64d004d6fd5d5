//! Keeping a server's results as it sent them. rmcp would read each into a type of its own, which
//! drops the fields that it does not know.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rmcp::model::{CustomResult, ServerJsonRpcMessage, ServerResult, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Log;

const WRAPPER: &str = "patchbay/raw";

/// JavaScript servers that cut a text in the middle of an emoji send half of a surrogate pair, which
/// JSON's grammar allows and serde refuses.
pub fn parse(json: &str) -> Option<Value> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab][[:xdigit:]]{2}\\ud[c-f][[:xdigit:]]{2}|(\\ud[89a-f][[:xdigit:]]{2})";
        Regex::new(pattern).expect("the pattern is fixed")
    });
    let mend = |escape: &Captures| if escape.get(1).is_some() { "\u{fffd}".to_owned() } else { escape[0].to_owned() };
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&ESCAPE.replace_all(json, mend))).ok()
}

/// Reads a message for rmcp, with any result but the handshake's left as it is.
pub fn read(mut message: Value) -> Option<ServerJsonRpcMessage> {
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
