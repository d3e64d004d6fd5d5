//! Reading an app's file as plain values, and editing it without touching the rest.

use jsonc_parser::cst::{CstInputValue, CstObject};
use serde_json::Value;
use similar::{Algorithm, DiffTag};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::{
    project::parse_toml,
    servers::document::{copy, named_properties, parse_json, read_json},
};

const NO_OBJECT: &str = "it must hold one object, in { and }";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Toml,
}

/// Gives a key its value, or removes it if there is none.
pub struct Edit {
    /// The keys that lead to `key`. Those that are missing are added.
    pub parents: Vec<String>,
    pub key: String,
    pub value: Option<Value>,
}

impl Format {
    /// Fails with the reason, as a phrase. An empty text is an empty object.
    pub fn read(self, text: &str) -> Result<Value, String> {
        let value = match self {
            Self::Json => read_json(text)?,
            Self::Toml => parse_toml(text)?,
        };
        if value.is_object() || value.is_null() { Ok(value) } else { Err(NO_OBJECT.into()) }
    }

    pub fn edit(self, text: &str, edits: &[Edit]) -> Result<String, String> {
        Ok(match self {
            // The library drops the blank lines at either end of an object that it adds to.
            Self::Json => in_layout_of(text, &edit_json(text, edits)?, str::is_empty),
            // The library drops every carriage return, and the comments above a table that it removes.
            Self::Toml => in_layout_of(text, &edit_toml(text, edits)?, |line| line.starts_with('#')),
        })
    }
}

fn edit_json(text: &str, edits: &[Edit]) -> Result<String, String> {
    let tree = parse_json(if text.trim().is_empty() { "{}\n" } else { text })?;
    let root = tree.object_value_or_create().ok_or(NO_OBJECT)?;
    // Unlike Patchbay, other apps read a key only in its exact spelling.
    let named = |object: &CstObject, key: &str| {
        Vec::from_iter(named_properties(object).into_iter().filter(|(name, _)| name == key).map(|(_, found)| found))
    };
    let slot = |object: &CstObject, key: &str| {
        named(object, key).pop().unwrap_or_else(|| object.append(key, CstInputValue::Null))
    };
    for Edit { parents, key, value } in edits {
        let object = parents.iter().fold(root.clone(), |object, parent| slot(&object, parent).object_value_or_set());
        match value {
            Some(value) => slot(&object, key).set_value(copy(parse_json(&value.to_string())?.value())),
            None => named(&object, key).into_iter().for_each(|found| found.remove()),
        }
    }
    Ok(tree.to_string())
}

fn edit_toml(text: &str, edits: &[Edit]) -> Result<String, String> {
    let mut document = text.parse::<DocumentMut>().map_err(|error| error.message().to_owned())?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    for Edit { parents, key, value } in edits {
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for parent in parents {
            let item = table.entry(parent).or_insert(Item::Table(headless.clone()));
            table = item.as_table_like_mut().ok_or_else(|| format!("“{parent}” must be a table"))?;
        }
        match value.as_ref().map(toml_value) {
            Some(toml_edit::Value::InlineTable(entry)) => table.insert(key, Item::Table(entry.into_table())),
            Some(value) => table.insert(key, Item::Value(value)),
            None => table.remove(key),
        };
    }
    Ok(document.to_string())
}

fn toml_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(boolean) => (*boolean).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::Array(items) => items.iter().map(toml_value).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key.as_str(), toml_value(member))).collect(),
        Value::String(_) | Value::Null => value.as_str().unwrap_or_default().into(),
    }
}

/// `new`, with the line endings of `old`, and with those of its dropped lines that `must_stay`.
fn in_layout_of(old: &str, new: &str, must_stay: fn(&str) -> bool) -> String {
    let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let (old_lines, new_lines) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let with_endings = Vec::from_iter(old.split_inclusive('\n'));
    let mut text = String::with_capacity(new.len());
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (tag, in_old, in_new) = step.as_tag_tuple();
        let is_equal = tag == DiffTag::Equal;
        let stays = |line: &&&str| is_equal || must_stay(line.trim());
        let (old, added) = (&with_endings[in_old], new_lines[in_new].iter().filter(|_| !is_equal));
        let (above, below) = old.split_at(old.iter().take_while(stays).count());
        for line in above.iter().chain(added).chain(below.iter().filter(stays)) {
            text.push_str(line);
            text.push_str(if line.ends_with('\n') { "" } else { newline });
        }
    }
    if !old.is_empty() && !old.ends_with('\n') {
        text.truncate(text.strip_suffix(newline).unwrap_or(&text).len());
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edit(value: Option<Value>) -> [Edit; 1] {
        [Edit { parents: vec!["s".into()], key: "ours".into(), value }]
    }

    #[test]
    fn an_entry_comes_and_goes_and_nothing_else_moves() {
        for (format, without, with) in [
            (
                Format::Json,
                "{\r\n\t\"s\": {\r\n\r\n\t\t\"a\": 1 // one\r\n\r\n\t}\n}",
                "{\r\n\t\"s\": {\r\n\r\n\t\t\"a\": 1, // one\r\n\t\t\"ours\": {\r\n\t\t\t\"n\": 1\r\n\t\t}\r\n\r\n\t}\n}",
            ),
            (
                Format::Toml,
                "m = '''\r\nx\n'''\r\n[s.a] # one\r\nb=2",
                "m = '''\r\nx\n'''\r\n[s.a] # one\r\nb=2\r\n\r\n[s.ours]\r\nn = 1",
            ),
            (Format::Toml, "", "[s.ours]\nn = 1\n"),
        ] {
            assert_eq!(format.edit(without, &edit(Some(json!({"n": 1})))).unwrap(), with);
            assert_eq!(format.edit(with, &edit(None)).unwrap(), without);
        }
    }

    #[test]
    fn comments_above_a_removed_table_stay() {
        let text = "[s.a]\nb = 2\n# c = 3\n\n[s.ours]\nn = 1\n\n[z]\n";
        assert_eq!(Format::Toml.edit(text, &edit(None)).unwrap(), "[s.a]\nb = 2\n# c = 3\n\n[z]\n");
    }

    #[test]
    fn every_way_to_write_a_table_takes_an_entry() {
        for text in ["s = { a = { b = 2 } }", "s.a.b = 2\nz = 1", "[s]\na = { b = 2 }", "[s.a]\nb = 2\n[z]"] {
            let edited = Format::Toml.edit(text, &edit(Some(json!({"n": [r"C:\a", 1.5]})))).unwrap();
            assert_eq!(Format::Toml.read(&edited).unwrap()["s"], json!({"a": {"b": 2}, "ours": {"n": [r"C:\a", 1.5]}}));
        }
    }
}
