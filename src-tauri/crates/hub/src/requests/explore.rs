use patchbay_api::{
    Error, ErrorCode, Handle, Result, Updates,
    explore::{
        Completable, CompleteArgument, GetCallCommand, GetPrompt, GetTool, ListPrompts, ListResources, ReadResource,
        Resources, RunTool, SummarizeTools, ToolMark, ToolSummary,
    },
    gateway::{Agent, Aside},
    text::one_line,
};
use patchbay_mcp::List;
use serde_json::{Map, Value, json};

use crate::{call_line, gateway::Relayed, servers::Known, session::Session};

/// As many as the protocol allows.
const MAX_SUGGESTIONS: usize = 100;

impl Handle<SummarizeTools> for Session {
    async fn handle(&self, SummarizeTools { name }: SummarizeTools, _: Updates<()>) -> Result<Vec<ToolSummary>> {
        Ok(self.hub.known(&name).await?.tools.iter().map(summary).collect())
    }
}

impl Handle<GetTool> for Session {
    async fn handle(&self, GetTool { name, tool }: GetTool, _: Updates<()>) -> Result<Value> {
        find_tool(&*self.hub.known(&name).await?, &tool).cloned()
    }
}

impl Handle<RunTool> for Session {
    async fn handle(&self, request: RunTool, asides: Updates<Aside>) -> Result<String> {
        let RunTool { name, tool, arguments, confirmed } = request;
        let (arguments, known) = (call_line::read_arguments(&arguments)?, self.hub.known(&name).await?);
        if let Some(warning) = summary(find_tool(&known, &tool)?).warning.filter(|_| !confirmed) {
            return Err(Error::new(ErrorCode::Conflict, format!("{warning} It was not confirmed, so nothing ran.")));
        }
        let params = json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": 0 } });
        Ok(self.send_for_user(&name, "tools/call", params, asides).await?.to_string())
    }
}

impl Handle<GetCallCommand> for Session {
    async fn handle(&self, GetCallCommand { name, tool, arguments }: GetCallCommand, _: Updates<()>) -> Result<String> {
        let (folder, mut flags) = (&self.hub.folder, Vec::new());
        if !folder.is_default_in(&self.client.env) {
            flags.push(("--data-dir", folder.path().display().to_string()));
        }
        flags.extend(self.client.provider.clone().map(|provider| ("--provider", provider)));
        call_line::command(&flags, &name, &tool, call_line::read_arguments(&arguments)?)
    }
}

impl Handle<ListPrompts> for Session {
    async fn handle(&self, ListPrompts { name }: ListPrompts, _: Updates<()>) -> Result<Vec<Value>> {
        self.list_for_user(&name, List::Prompts).await
    }
}

impl Handle<GetPrompt> for Session {
    async fn handle(&self, GetPrompt { name, prompt, arguments }: GetPrompt, asides: Updates<Aside>) -> Result<Value> {
        let as_text = |(name, value): (String, Value)| match value {
            Value::Null => None,
            Value::String(_) => Some((name, value)),
            _ => Some((name, Value::String(value.to_string()))),
        };
        let params = json!({ "name": prompt, "arguments": Map::from_iter(arguments.into_iter().filter_map(as_text)) });
        self.send_for_user(&name, "prompts/get", params, asides).await
    }
}

impl Handle<ListResources> for Session {
    async fn handle(&self, ListResources { name }: ListResources, _: Updates<()>) -> Result<Resources> {
        let (resources, mut templates) =
            tokio::try_join!(self.list_for_user(&name, List::Resources), self.list_for_user(&name, List::Templates))?;
        if templates.is_empty() {
            templates.extend(patchbay_memory::note_template(&self.hub.known(&name).await?.tools));
        }
        Ok(Resources { resources, templates })
    }
}

impl Handle<ReadResource> for Session {
    async fn handle(&self, ReadResource { name, uri }: ReadResource, asides: Updates<Aside>) -> Result<Value> {
        self.send_for_user(&name, "resources/read", json!({ "uri": uri }), asides).await
    }
}

impl Handle<CompleteArgument> for Session {
    async fn handle(&self, request: CompleteArgument, _: Updates<()>) -> Result<Vec<String>> {
        let CompleteArgument { name, of, argument, mut arguments } = request;
        if self.hub.known(&name).await?.capabilities["completions"].is_null() {
            return Ok(Vec::new());
        }
        let reference = match of {
            Completable::Prompt(name) => json!({ "type": "ref/prompt", "name": name }),
            Completable::Template(uri) => json!({ "type": "ref/resource", "uri": uri }),
        };
        let value = arguments.remove(&argument).unwrap_or_default();
        let params = json!({
            "ref": reference,
            "argument": { "name": argument, "value": value },
            "context": { "arguments": arguments },
        });
        // With no capabilities it is asked no questions, which nobody would see.
        let caller = Relayed { client: &self.client, agent: Agent::default(), asides: Updates::unheard() };
        let result = self.send(&name, "completion/complete", params, &caller).await?.into_result()?;
        let values = result["completion"]["values"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Ok(values.take(MAX_SUGGESTIONS).map(str::to_owned).collect())
    }
}

impl Session {
    /// The user is like an agent that fills in forms, and leaves a stateless server's rounds to the hub.
    async fn send_for_user(&self, server: &str, method: &str, params: Value, asides: Updates<Aside>) -> Result<Value> {
        let agent = Agent { capabilities: json!({ "elicitation": { "form": {} } }), is_stateless: false };
        self.send(server, method, params, &Relayed { client: &self.client, agent, asides }).await?.into_result()
    }

    pub(super) async fn list_for_user(&self, server: &str, list: List) -> Result<Vec<Value>> {
        let connection = self.hub.connection(server, &self.client).await?;
        let limit = self.hub.model.lock().files.config.timing.call_limit;
        let listed = tokio::time::timeout(limit, connection.list(list)).await.map_err(|_| {
            let (what, seconds) = (list.capability(), limit.as_secs());
            Error::failed(format!("The server did not list its {what} within {seconds} s. See its log."))
        })?;
        listed.map_err(|fault| fault.to_error(server))
    }
}

pub(super) fn find_tool<'a>(known: &'a Known, name: &str) -> Result<&'a Value> {
    let tool = known.tools.iter().find(|tool| tool["name"] == name);
    tool.ok_or_else(|| Error::invalid(format!("The server has no tool “{}”.", one_line(name, 120))))
}

/// A tool that claims both marks is believed to be destructive.
pub(super) fn summary(tool: &Value) -> ToolSummary {
    let (hints, text) = (&tool["annotations"], |key: &str| tool[key].as_str().unwrap_or_default().to_owned());
    let (mark, warning) = if hints["destructiveHint"] == true {
        (Some(ToolMark::Destructive), Some("The server says that this tool may delete or overwrite data."))
    } else if hints["readOnlyHint"] == true {
        (Some(ToolMark::ReadOnly), None)
    } else {
        (None, Some("The server does not mark this tool as read-only, so it may change something."))
    };
    ToolSummary { name: text("name"), description: text("description"), mark, warning: warning.map(str::to_owned) }
}
