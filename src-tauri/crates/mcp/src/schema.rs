//! Finding the slip in a tool's schema that makes a model's provider refuse all of an agent's tools.

use serde_json::Value;

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
/// Keywords that hold a schema or a list of them. The others, such as `default`, hold data.
const NESTING: [&str; 7] = ["items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not"];
const NESTING_BY_NAME: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

/// A `type` that JSON Schema does not have, such as `int`.
pub fn unknown_type(schema: &Value) -> Option<&Value> {
    schema.as_object()?.iter().find_map(|(keyword, value)| {
        let mut each = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        match keyword.as_str() {
            "type" => each.find(|name| name.as_str().is_none_or(|name| !TYPES.contains(&name))),
            keyword if NESTING.contains(&keyword) => each.find_map(unknown_type),
            keyword if NESTING_BY_NAME.contains(&keyword) => value.as_object()?.values().find_map(unknown_type),
            _ => None,
        }
    })
}
