//! The tools that an agent sees, and its calls to them.

use std::time::Duration;

use patchbay_api::{Error, Result, gateway::Outcome};
use serde_json::{Value, json};

use super::{Member, Relayed, View, memory, relay::invalid_params, slips};
use crate::servers::{Known, Phase, Server};

pub(super) const CALL: &str = "tools/call";
pub(super) const DENIED: &str = "The project's policy, in its agent.toml, denies the tool.";

/// Tools that only an MCP App's own view may call are kept from models, and so are those for
/// which a provider would refuse the agent's whole request.
pub fn is_for_models(tool: &Value) -> bool {
    tool["_meta"]["ui"]["visibility"].as_array().is_none_or(|to| to.iter().any(|whom| whom == "model"))
        && patchbay_mcp::unknown_type(&tool["inputSchema"]).is_none()
}

impl View<'_> {
    /// Waits for the servers that are connecting and have never told their tools. The wait is counted
    /// from the client's arrival, so only its first requests feel it.
    pub(super) async fn wait_for_newcomers(&self) {
        let mut changes = self.session.hub.changes();
        let newcomers = async {
            while self.members().iter().any(|member| member.known.is_none() && member.is_connecting()) {
                let _ = changes.changed().await;
            }
        };
        let _ = tokio::time::timeout_at(self.patience_ends(), newcomers).await;
    }

    pub(super) fn patience_ends(&self) -> tokio::time::Instant {
        self.session.client.arrived + Duration::from_secs(self.settings.gateway_wait_seconds.min(3_600))
    }

    /// A failed server's last known tools stay, so that the prefix which a model has cached holds.
    pub(super) fn tools(&self) -> Vec<Value> {
        let mut tools = Vec::new();
        for member in self.members() {
            tools.extend(self.offered_tools(&member).map(|(name, tool)| {
                let mut tool = tool.clone();
                tool["name"] = name.into();
                slips::mend(&mut tool);
                tool
            }));
        }
        tools.extend(self.memory_tools());
        tools
    }

    /// Each with the name that the agent knows it by.
    pub(super) fn offered_tools<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = (&'a str, &'a Value)> {
        (0..member.known.as_ref().map_or(0, |known| known.tools.len())).filter_map(|at| self.offered_tool(member, at))
    }

    fn offered_tool<'a>(&self, member: &'a Member, at: usize) -> Option<(&'a str, &'a Value)> {
        let known = member.known.as_ref()?;
        let (tool, exposed) = (&known.tools[at], known.names(&member.name).exposed[at].as_str());
        let name = tool["name"].as_str()?;
        let is_off = self
            .settings
            .servers
            .get(&member.name)
            .is_some_and(|options| options.disabled_tools.iter().any(|off| off == name));
        let is_offered = !is_off && is_for_models(tool) && self.policy.permits(&[&member.name, name, exposed]);
        is_offered.then_some((if self.only.is_some() { name } else { exposed }, tool))
    }

    /// The server and the tool's own name.
    fn find_tool(&self, wanted: &str) -> Option<(Member, String)> {
        self.members().into_iter().find_map(|member| {
            let at = self.position_in(member.known.as_ref()?, &member.name, wanted)?;
            let name = self.offered_tool(&member, at)?.1["name"].as_str()?.to_owned();
            Some((member, name))
        })
    }

    fn position_in(&self, known: &Known, server: &str, wanted: &str) -> Option<usize> {
        match self.only {
            Some(_) => known.tools.iter().position(|tool| tool["name"] == wanted),
            None => known.names(server).position(wanted),
        }
    }

    pub(super) async fn call_tool(&self, mut params: Value, caller: &Relayed<'_>) -> Outcome {
        let wanted = params["name"].as_str().unwrap_or_default().to_owned();
        let mut found = self.find_tool(&wanted);
        if found.is_none() && !memory::NAMES.contains(&wanted.as_str()) {
            self.wait_for_newcomers().await;
            found = self.find_tool(&wanted);
        }
        let outcome = match found {
            Some((member, name)) => {
                params["name"] = name.into();
                self.call_member(&member, params, caller).await
            }
            None if self.memory_tools().any(|tool| tool["name"] == wanted) => {
                let recording = self.session.record(None, CALL, &params);
                let text = self.call_memory_tool(&wanted, &params["arguments"]).await;
                let outcome =
                    Ok(text.map_or_else(|error| text_result(&error.message, true), |it| text_result(&it, false)));
                recording.end(&outcome);
                outcome
            }
            None => self.turn_away(&wanted, params),
        };
        // As a result rather than an error, so that the model reads it and can tell the user.
        outcome.unwrap_or_else(|error| text_result(&error.message, true))
    }

    async fn call_member(&self, member: &Member, params: Value, caller: &Relayed<'_>) -> Result<Outcome> {
        let mut outcome = self.session.send(&member.name, CALL, params, caller).await?;
        if let Outcome::Result(result) = &mut outcome {
            self.remember_links(&member.name, result);
        }
        Ok(outcome)
    }

    /// The agent is not told whether a tool exists that it may not use. The user is, in Activity.
    fn turn_away(&self, wanted: &str, mut params: Value) -> Result<Outcome> {
        if let Some((server, name, reason)) = self.withheld(wanted) {
            params["name"] = name.into();
            self.session.record(Some(&server), CALL, &params).refuse(reason);
        } else if let Some((server, error)) = self.why_missing(wanted) {
            params["name"] = wanted.strip_prefix(&format!("{server}__")).unwrap_or(wanted).into();
            self.session.record(Some(&server), CALL, &params).fail(&error.message);
            return Err(error);
        } else if self.only.is_none() && memory::NAMES.contains(&wanted) {
            self.session.record(None, CALL, &params).refuse(DENIED);
        } else {
            self.session.record(self.only, CALL, &params).fail("No server that is switched on has this tool.");
        }
        Ok(invalid_params(
            format!("Unknown tool: {wanted}. It may be switched off, or denied by the project's policy."),
            None,
        ))
    }

    /// For a tool that exists and is not offered: its server, its own name, and why.
    fn withheld(&self, wanted: &str) -> Option<(String, String, &'static str)> {
        let model = self.session.hub.model.lock();
        let is_exposed = |server: &&Server| server.entry.active && self.only.is_none_or(|only| only == server.name());
        model.servers.values().filter(is_exposed).find_map(|server| {
            let known = server.known.as_ref()?;
            let tool = &known.tools[self.position_in(known, server.name(), wanted)?];
            let name = tool["name"].as_str()?.to_owned();
            let reason = if server.options.disabled_tools.contains(&name) {
                "The tool is switched off for agents, in its server's Tools tab."
            } else if is_for_models(tool) {
                DENIED
            } else if patchbay_mcp::unknown_type(&tool["inputSchema"]).is_some() {
                "The tool's schema has a type that JSON Schema lacks. See its server's log."
            } else {
                "Only the server's own view may call this tool."
            };
            Some((server.name().to_owned(), name, reason))
        })
    }

    /// The failure of a server that cannot tell its tools, if the name could be one of them.
    fn why_missing(&self, wanted: &str) -> Option<(String, Error)> {
        self.open_members().find_map(|member| match member.phase {
            Some(Phase::Failed(fault)) if self.only.is_some() || wanted.starts_with(&format!("{}__", member.name)) => {
                Some((member.name.clone(), fault.to_error(&member.name)))
            }
            _ => None,
        })
    }
}

fn text_result(text: &str, is_error: bool) -> Outcome {
    Outcome::Result(json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
}
