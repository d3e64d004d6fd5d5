//! Fitting a call to the tool's live schema, since hosted services change without notice.

use patchbay_api::{Error, Result};
use serde_json::{Map, Value};

use crate::host::Server;

/// A key that ends in `?` is left out if the tool does not take it, and a null is always left out.
/// Any other mismatch is an error: a filter or a text must not be dropped unnoticed.
pub fn fit(server: &Server, tool: &str, wanted: Value) -> Result<Map<String, Value>> {
    let mismatch = |fault: String| Error::failed(format!("“{}” {fault}.", server.name));
    let schema =
        &server.tool(tool).ok_or_else(|| mismatch(format!("does not offer the tool “{tool}”")))?["inputSchema"];
    let mut arguments = Map::new();
    for (key, value) in wanted.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let name = key.trim_end_matches('?');
        let fitted = match schema["properties"].as_object().filter(|properties| !properties.is_empty()) {
            Some(properties) => properties.get(name).and_then(|property| convert(value, property)),
            None => Some(value.clone()).filter(|_| name == key),
        };
        match fitted {
            Some(value) => drop(arguments.insert(name.to_owned(), value)),
            None if name != key => {}
            None => return Err(mismatch(format!("does not take this “{name}” in its tool “{tool}”"))),
        }
    }
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| !arguments.contains_key(*name)) {
        Some(name) => Err(mismatch(format!("needs “{name}” for its tool “{tool}”, which Patchbay cannot supply"))),
        None => Ok(arguments),
    }
}

fn convert(value: &Value, property: &Value) -> Option<Value> {
    let kind = &property["type"];
    let kind = kind.as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null")).unwrap_or(kind);
    let value = match (kind.as_str(), value) {
        (Some("integer" | "number"), Value::String(digits)) => digits.parse::<u64>().ok()?.into(),
        (Some("string"), Value::Number(number)) => number.to_string().into(),
        (Some("string"), Value::Array(items)) => {
            Vec::from_iter(items.iter().filter_map(Value::as_str)).join(",").into()
        }
        _ => value.clone(),
    };
    property["enum"].as_array().is_none_or(|allowed| allowed.contains(&value)).then_some(value)
}

#[cfg(test)]
mod tests {
    use patchbay_api::state::ServerState;
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_follow_the_schema_or_the_call_is_not_made() {
        let properties =
            json!({"id": {"type": "integer"}, "tags": {"type": ["null", "string"]}, "scope": {"enum": ["a"]}});
        let server = Server {
            name: "s".into(),
            address: String::new(),
            header_names: Vec::new(),
            tools: Some(
                vec![json!({"name": "t", "inputSchema": {"properties": properties, "required": ["id"]}})].into(),
            ),
            state: ServerState::Ready,
            connecting_since: None,
            failure: None,
            limited_until: None,
        };
        let fitted = fit(&server, "t", json!({"id": "7", "tags": ["a", "b"], "page?": 1, "scope": null}));
        assert_eq!(Value::Object(fitted.unwrap()), json!({"id": 7, "tags": "a,b"}));
        for (wanted, fault) in [
            (json!({"id": 7, "folder": 1}), "does not take this “folder”"),
            (json!({"id": 7, "scope": "b"}), "does not take this “scope”"),
            (json!({"id": "seven"}), "does not take this “id”"),
            (json!({}), "needs “id”"),
        ] {
            assert!(fit(&server, "t", wanted).unwrap_err().message.contains(fault), "{fault}");
        }
    }
}
