//! Every tool. The doc comments of a tool's arguments are what the model is told about it.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use futures::{FutureExt, future::BoxFuture};
use rmcp::{
    model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations},
    schemars::{JsonSchema, generate::SchemaSettings, transform::RestrictFormats},
};
use serde::de::DeserializeOwned;

use crate::{Workspace, files, shell, store, web};

pub fn all() -> Vec<Entry> {
    use Effect::*;
    vec![
        Entry::blocking("read", Reads, files::read),
        Entry::blocking("ls", Reads, files::ls),
        Entry::blocking("find", Reads, files::find),
        Entry::blocking("grep", Reads, files::grep),
        Entry::blocking("write", WritesProject { repeatable: true }, files::write),
        Entry::blocking("edit", WritesProject { repeatable: false }, files::edit),
        Entry::new("shell", Executes, shell::run),
        Entry::blocking("memory_list", Reads, store::memory::list),
        Entry::blocking("memory_read", Reads, store::memory::read),
        Entry::blocking("memory_write", WritesStore, store::memory::write),
        Entry::blocking("memory_search", Reads, store::memory::search),
        Entry::blocking("skill_list", Reads, store::skills::list),
        Entry::blocking("skill_read", Reads, store::skills::read),
        Entry::blocking("skill_write", WritesStore, store::skills::write),
        Entry::new("web_search", ReadsWeb, web::search),
        Entry::new("web_fetch", ReadsWeb, web::fetch),
    ]
}

/// Decides both the flag that a tool needs and its annotations, so that the two cannot disagree.
#[derive(Clone, Copy)]
pub enum Effect {
    Reads,
    ReadsWeb,
    WritesStore,
    WritesProject { repeatable: bool },
    Executes,
}

impl Effect {
    pub fn annotations(self, shell_has_network: bool) -> ToolAnnotations {
        let (read_only, idempotent, open_world) = match self {
            Self::Reads => (true, true, false),
            Self::ReadsWeb => (true, true, true),
            Self::WritesStore => (false, true, false),
            Self::WritesProject { repeatable } => (false, repeatable, false),
            Self::Executes => (false, false, shell_has_network),
        };
        // Every tool that writes can replace what was there.
        ToolAnnotations::new()
            .read_only(read_only)
            .destructive(!read_only)
            .idempotent(idempotent)
            .open_world(open_world)
    }
}

pub struct Reply(pub CallToolResult);

impl From<String> for Reply {
    fn from(text: String) -> Self {
        ContentBlock::text(text).into()
    }
}

impl From<ContentBlock> for Reply {
    fn from(content: ContentBlock) -> Self {
        Self(CallToolResult::success(vec![content]))
    }
}

type Call = BoxFuture<'static, Result<Reply>>;

pub struct Entry {
    pub tool: Tool,
    pub effect: Effect,
    pub call: Box<dyn Fn(Arc<Workspace>, JsonObject) -> Call + Send + Sync>,
}

impl Entry {
    fn new<A, R, F>(
        name: &'static str,
        effect: Effect,
        run: impl Fn(Arc<Workspace>, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Into<Reply> + 'static,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let call = move |workspace, arguments: JsonObject| {
            let running = serde_path_to_error::deserialize(serde_json::Value::Object(arguments))
                .map(|arguments| run(workspace, arguments))
                .map_err(|error| anyhow!("The arguments of {name} are wrong: {error}."));
            async { Ok(running?.await?.into()) }.boxed()
        };
        Self { tool: describe::<A>(name), effect, call: Box::new(call) }
    }

    fn blocking<A, R>(name: &'static str, effect: Effect, run: fn(&Workspace, A) -> Result<R>) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
        R: Into<Reply> + Send + 'static,
    {
        Self::new(name, effect, move |workspace: Arc<Workspace>, arguments| async move {
            tokio::task::spawn_blocking(move || run(&workspace, arguments)).await?
        })
    }
}

/// Some model providers refuse a schema with references or unknown formats, or with no `properties`.
fn describe<A: JsonSchema>(name: &'static str) -> Tool {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.with_transform(RestrictFormats::default()).into_generator().into_root_schema_for::<A>();
    let description = schema.remove("description").unwrap_or_default();
    let mut schema = std::mem::take(schema.ensure_object());
    schema.retain(|key, _| key != "title" && key != "$schema");
    schema.entry("properties").or_insert_with(|| JsonObject::new().into());
    Tool::new(name, description.as_str().unwrap_or_default().replace('\n', " "), schema)
}
