//! The active servers as one MCP server: what an agent may see, under which names, and where each
//! of its requests goes. The `patchbay gateway` process only speaks the protocol.
//!
//! Every listing and every request goes through [`View`], so the policy holds for both alike.

mod caller;
mod memory;
mod names;
mod news;
mod relay;
mod resources;
mod slips;
mod tools;

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::SystemTime,
};

use caller::Questions;
pub use caller::Relayed;
pub use names::Names;
use parking_lot::Mutex;
use patchbay_api::{Error, Result};
use patchbay_config::{Project, Settings, ToolPolicy};
use patchbay_mcp::List;
use serde_json::Value;
pub use tools::is_for_models;

use crate::{
    hub::off_thread,
    servers::{Known, Phase, Server},
    session::Session,
};

/// What is remembered of one client's use of the gateway.
#[derive(Default)]
pub struct Memo {
    policy: tokio::sync::Mutex<Option<ReadPolicy>>,
    /// What each server last listed.
    lists: Mutex<HashMap<(String, List), Vec<Value>>>,
    /// Resources that tool results linked to, each with its server. Newest last.
    links: Mutex<VecDeque<(String, String)>>,
    pub questions: Questions,
}

struct ReadPolicy {
    project: Project,
    stamp: Option<(SystemTime, u64)>,
    policy: Result<Arc<ToolPolicy>>,
}

/// What one request may reach.
pub struct View<'a> {
    session: &'a Session,
    /// The one server that is exposed, under its own names.
    only: Option<&'a str>,
    policy: Arc<ToolPolicy>,
    settings: Arc<Settings>,
}

/// A server that is switched on, as it is at one moment.
struct Member {
    name: String,
    known: Option<Arc<Known>>,
    phase: Option<Phase>,
}

impl Session {
    /// Fails if the project's policy cannot be read, so that nothing is exposed.
    pub async fn gateway<'a>(&'a self, only: Option<&'a str>) -> Result<View<'a>> {
        if let Some(name) = only {
            self.hub.model.lock().server(name)?;
        }
        let settings = self.hub.model.lock().files.settings.clone();
        let mut last = self.client.memo.policy.lock().await;
        let project =
            last.as_ref().map_or_else(|| Project::at(&self.client.project), |last| Ok(last.project.clone()))?;
        // Compiling the patterns for each call would take longer than the call.
        let stamp = project.policy_path().metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        let read = match last.take().filter(|last| last.stamp == stamp) {
            Some(unchanged) => unchanged,
            // A file that is being saved is waited for.
            None => {
                off_thread(move || Ok(ReadPolicy { policy: project.tool_policy().map(Arc::new), project, stamp }))
                    .await?
            }
        };
        let policy = last.insert(read).policy.clone();
        let policy =
            policy.map_err(|error| Error::failed(format!("{error} No tools are offered until it is mended.")))?;
        Ok(View { session: self, only, policy, settings })
    }
}

impl View<'_> {
    /// In name order. A denied server is left out; one that is locked only by default stays, as
    /// single tools of it may be allowed.
    fn members(&self) -> Vec<Member> {
        let is_member = |server: &&Server| {
            server.entry.active
                && self.only.is_none_or(|only| only == server.name())
                && !self.policy.denies(server.name())
        };
        let member = |server: &Server| Member {
            name: server.name().to_owned(),
            known: server.known.clone(),
            phase: server.phase(),
        };
        self.session.hub.model.lock().servers.values().filter(is_member).map(member).collect()
    }

    /// The members whose prompts, resources and instructions may be used.
    fn open_members(&self) -> impl Iterator<Item = Member> {
        self.members().into_iter().filter(|member| self.policy.permits(&[&member.name]))
    }

    pub fn instructions(&self) -> Option<String> {
        let parts = self.open_members().filter_map(|Member { name, known, .. }| {
            let instructions = known?.instructions.clone()?;
            Some(if self.only.is_some() {
                instructions
            } else {
                format!("# The server “{name}”\n\n{instructions}")
            })
        });
        Some(Vec::from_iter(parts).join("\n\n")).filter(|instructions| !instructions.is_empty())
    }
}

impl Member {
    fn offers(&self, capability: &str) -> bool {
        self.known.as_ref().is_some_and(|known| !known.capabilities[capability].is_null())
    }

    fn is_connecting(&self) -> bool {
        matches!(self.phase, Some(Phase::Connecting { .. }))
    }
}
