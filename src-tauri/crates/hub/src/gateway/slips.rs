//! Mending the slips in one tool for which a strict client, such as the TypeScript SDK's, would refuse
//! the tools of all servers. None of it changes what the tool means.

use serde_json::{Map, Value, json};

pub fn mend(tool: &mut Value) {
    drop_nulls(tool);
    for (field, value) in tool.as_object_mut().into_iter().flatten() {
        match (field.as_str(), value) {
            ("annotations" | "execution", value) => drop_nulls(value),
            ("icons", Value::Array(icons)) => icons.iter_mut().for_each(drop_nulls),
            ("outputSchema", Value::Object(schema)) => mend_schema(schema),
            ("inputSchema", Value::Object(schema)) => {
                schema.entry("type").or_insert_with(|| "object".into());
                mend_schema(schema);
            }
            _ => {}
        }
    }
}

/// Many libraries write a field that is not set as null.
fn drop_nulls(object: &mut Value) {
    if let Value::Object(fields) = object {
        fields.retain(|_, value| !value.is_null());
    }
}

fn mend_schema(schema: &mut Map<String, Value>) {
    // Go writes an empty list as null, and PHP an empty object as a list.
    schema.retain(|keyword, value| match keyword.as_str() {
        "properties" => value.is_object(),
        "required" => value.as_array().is_some_and(|names| names.iter().all(Value::is_string)),
        _ => true,
    });
    // `true` and `false` are schemas too, but such a client wants an object.
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    for property in properties.filter(|property| !property.is_object()) {
        *property = if *property == false { json!({ "not": {} }) } else { json!({}) };
    }
}
