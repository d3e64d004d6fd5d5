//! Reading a server's lists whole, whatever it does with its pages.

use std::collections::HashSet;

use indexmap::IndexMap;
use rmcp::{
    ServiceError,
    model::{ClientRequest, CustomRequest, ErrorCode},
};
use serde_json::{Value, json};

use super::Connection;
use crate::{Fault, raw, unknown_type};

const MAX_ITEMS: usize = 20_000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum List {
    Tools,
    Prompts,
    Resources,
    Templates,
}

impl List {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Prompts, Self::Resources, Self::Templates];

    pub fn method(self) -> &'static str {
        self.words().0
    }

    /// The result's field that holds the items.
    pub fn field(self) -> &'static str {
        self.words().1
    }

    /// The item's field that tells it from the others.
    pub fn key(self) -> &'static str {
        self.words().2
    }

    pub fn capability(self) -> &'static str {
        if self == Self::Templates { "resources" } else { self.field() }
    }

    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Tools => ("tools/list", "tools", "name"),
            Self::Prompts => ("prompts/list", "prompts", "name"),
            Self::Resources => ("resources/list", "resources", "uri"),
            Self::Templates => ("resources/templates/list", "resourceTemplates", "uriTemplate"),
        }
    }
}

impl Connection {
    /// Every item, each once. A malformed tool is left out and named in the log.
    pub async fn list(&self, list: List) -> Result<Vec<Value>, Fault> {
        let (mut items, mut cursors, mut params, mut bytes) = (IndexMap::new(), HashSet::new(), json!({}), 0);
        loop {
            let request = ClientRequest::CustomRequest(CustomRequest::new(list.method(), Some(params)));
            let mut page = match self.send(request, None).await {
                Ok(page) => raw::result(page),
                // Some servers have tools without declaring them, so all are asked.
                Err(ServiceError::McpError(_)) if self.capabilities()[list.capability()].is_null() => break,
                // One capability covers resources and templates, and a server may have only either.
                Err(ServiceError::McpError(error))
                    if error.code == ErrorCode::METHOD_NOT_FOUND && list.capability() == "resources" =>
                {
                    break;
                }
                Err(error) => return Err(self.explain(error, &format!("list its {}", list.capability())).await),
            };
            bytes += page.to_string().len();
            raw::drop_malformed_tools(&mut page, &self.context.log);
            for item in page.get_mut(list.field()).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
            {
                if let Some(key) = item[list.key()].as_str() {
                    items.entry(key.to_owned()).or_insert(item);
                }
            }
            if items.len().max(cursors.len()) > MAX_ITEMS || bytes > MAX_BYTES {
                let reason =
                    format!("The server's list goes on past {MAX_ITEMS} {} or pages, or 64 MiB", list.capability());
                // A fault in listing tools fails the server, and is logged as that.
                if list != List::Tools {
                    self.context.log.note(format!("{reason}; it is left out"));
                }
                return Err(Fault::lasting("endless list", reason, "Report this to the server's authors."));
            }
            // A cursor that comes round again would never end the list.
            match page["nextCursor"].as_str().filter(|&next| cursors.insert(next.to_owned())) {
                Some(next) => params = json!({ "cursor": next }),
                None => break,
            }
        }
        for (name, kind) in items.iter().filter_map(|(name, item)| Some((name, unknown_type(&item["inputSchema"])?))) {
            self.context.log.note(format!("Agents are not offered the tool “{name}”: JSON Schema has no type {kind}"));
        }
        Ok(items.into_values().collect())
    }
}
