//! Writing an entry in the form that Jan reads, touching only the values that differ.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp};
use patchbay_api::servers::{Draft, Transport};
use serde_json::Value;

use super::{
    document::{named_properties, property, rename},
    entry::URL_KEYS,
};

/// Makes `entry` say what `draft` says. Keys that Patchbay does not know stay as they are.
pub fn write_entry(entry: &CstObject, draft: &Draft, active: bool) {
    let is_local = draft.transport == Transport::Stdio;
    // Jan needs `command` and `args` of remote servers too.
    set(&slot(entry, "command"), draft.command.as_str());
    set_list(entry, "args", &draft.args);
    set_pairs(entry, "env", &draft.env);
    if !is_local || property(entry, "type").is_some() || property(entry, "transport").is_some() {
        set(&slot(entry, "type"), draft.transport.as_str());
    }
    if !is_local {
        set(&slot(entry, "url"), draft.url.as_str());
    } else if draft.url.is_empty() {
        URL_KEYS.iter().filter_map(|key| property(entry, key)).for_each(|url| url.remove());
    }
    set_pairs(entry, "headers", &draft.headers);
    set_active(entry, active);
}

pub fn set_active(entry: &CstObject, active: bool) {
    set(&slot(entry, "active"), active);
}

/// Sets a value unless it is already there, as it may be written with escapes.
pub fn set(slot: &CstObjectProp, value: impl Into<CstInputValue> + Into<Value> + Copy) {
    if slot.to_serde_value() != Some(value.into()) {
        slot.set_value(value.into());
    }
}

/// The property `key`, added if it is missing, and spelled as Jan spells it.
pub fn slot(object: &CstObject, key: &str) -> CstObjectProp {
    let found = property(object, key).unwrap_or_else(|| object.append(key, CstInputValue::Null));
    if found.decoded_name().as_deref() != Some(key) {
        rename(&found, key);
    }
    found
}

/// Keeps the items that both lists start and end with, and so the comments beside them.
fn set_list(entry: &CstObject, key: &str, items: &[String]) {
    let array = slot(entry, key).array_value_or_set();
    let old = array.elements();
    let same = |(old, new): &(&CstNode, &String)| old.to_serde_value().is_some_and(|old| old == **new);
    let start = old.iter().zip(items).take_while(same).count();
    let end = old[start..].iter().rev().zip(items[start..].iter().rev()).take_while(same).count();
    for (at, item) in items.iter().enumerate().take(items.len() - end).skip(start) {
        array.insert(at, item.as_str().into());
    }
    old[start..old.len() - end].iter().cloned().for_each(CstNode::remove);
}

fn set_pairs(entry: &CstObject, key: &str, pairs: &[(String, String)]) {
    if pairs.is_empty() && property(entry, key).is_none() {
        return;
    }
    let object = slot(entry, key).object_value_or_set();
    let old = named_properties(&object);
    for (name, value) in pairs {
        match old.iter().rfind(|(found, _)| found == name) {
            Some((_, member)) => set(member, value.as_str()),
            None => drop(object.append(name, value.as_str().into())),
        }
    }
    let dropped = old.into_iter().filter(|(name, _)| !pairs.iter().any(|(kept, _)| kept == name));
    dropped.for_each(|(_, member)| member.remove());
}
