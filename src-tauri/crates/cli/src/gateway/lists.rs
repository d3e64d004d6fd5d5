//! The hub's lists as rmcp takes them, and the news that they have changed.

use parking_lot::Mutex;
use patchbay_mcp::{List, serve::exact_tools};
use rmcp::model::{JsonObject, ListToolsResult, ServerNotification, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;

use super::{link::Link, relay::typed};
use crate::output;

/// An item that cannot be read is left out, or it would fail the list of all servers.
pub fn items<T: DeserializeOwned>(list: List, result: &Value) -> Vec<T> {
    let read = |item: &Value| {
        let complain =
            |error: &_| output::message(format!("MCP: left out the malformed {}: {error}", item[list.key()]));
        T::deserialize(item).inspect_err(complain).ok()
    };
    result[list.field()].as_array().into_iter().flatten().filter_map(read).collect()
}

/// Only the newer generation allows other outputs than objects.
pub fn tools_for_a_session(mut result: Value) -> ListToolsResult {
    for tool in result["tools"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        tool.retain(|field, schema| field != "outputSchema" || schema["type"] == "object");
    }
    exact_tools(result)
}

/// The tools of the last listing whose arguments a stateless agent must repeat in `Mcp-Param` headers.
/// rmcp checks those against a tool's schema, and cannot wait for the hub to give it.
#[derive(Default)]
pub struct HeaderTools(Mutex<Vec<Tool>>);

impl HeaderTools {
    pub fn remember(&self, tools: &[Tool]) {
        *self.0.lock() = tools.iter().filter(|tool| names_a_header(&tool.input_schema)).cloned().collect();
    }

    pub fn get(&self, name: &str) -> Option<Tool> {
        self.0.lock().iter().find(|tool| tool.name == name).cloned()
    }
}

fn names_a_header(schema: &JsonObject) -> bool {
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flat_map(JsonObject::values);
    schema.contains_key("x-mcp-header") || properties.filter_map(Value::as_object).any(names_a_header)
}

pub fn each_change<F, S>(link: &Link, send: S) -> impl Future<Output = ()> + use<F, S>
where
    F: Future<Output = ()>,
    S: Fn(ServerNotification) -> F,
{
    let mut changes = link.changes.subscribe();
    async move {
        loop {
            match changes.recv().await {
                Ok(list) => send(typed(json!({ "method": format!("notifications/{list}/list_changed") }))).await,
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    }
}
