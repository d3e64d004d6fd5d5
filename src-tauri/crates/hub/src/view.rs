//! The state in words: each server's status, facts and allowed actions, for every front end.

use patchbay_api::{
    explore::Offers,
    servers::Transport,
    state::{self, Action, Fact, ServerState, State, Status, Warning},
    text::{count, printable},
    time::local_time,
};
use patchbay_config::{Launch, Scope, TokenStore, secrets, settings, with_tilde};
use patchbay_mcp::{Fault, Outlook};

use crate::{
    files::Files,
    hub::Hub,
    servers::{Phase, Server},
    session::Client,
};

impl Hub {
    pub fn state(&self) -> State {
        let model = self.model.lock();
        let (files, config_path) = (&model.files, with_tilde(&self.folder.config_path()));
        let problems = files.problems.iter().map(|it| Warning { server: None, message: it.clone(), repairable: false });
        let loose_memories = model.servers.values().filter_map(|server| server.memory_file_warning(&self.folder));
        let loose_memories = loose_memories.chain(crate::memory::shared_file_warnings(model.servers.values()));
        let view = |server| {
            View { server, files, clients: &model.clients, phase: phase_of(server), config_path: &config_path }.server()
        };
        State {
            config_error: files.config_error.clone(),
            warnings: problems.chain(files.config.warnings.iter().cloned()).chain(loose_memories).collect(),
            vanished: files.history.vanished.clone(),
            config_version: files.history.latest,
            servers: model.servers.values().map(view).collect(),
            settings: settings::rows(&files.settings, &files.config),
            config_path,
        }
    }
}

/// A bad entry shows as failed even while it is switched off.
fn phase_of(server: &Server) -> Option<Phase> {
    match &server.entry.launch {
        Ok(_) => server.phase(),
        Err(problem) => {
            Some(Phase::Failed(Fault::lasting("bad entry", problem, "Correct the entry, here or in the file.")))
        }
    }
}

struct View<'a> {
    server: &'a Server,
    files: &'a Files,
    clients: &'a [std::sync::Arc<Client>],
    phase: Option<Phase>,
    config_path: &'a str,
}

impl View<'_> {
    fn server(&self) -> state::Server {
        let entry = &self.server.entry;
        state::Server {
            name: entry.draft.name.clone(),
            active: entry.active,
            kind: if entry.draft.transport == Transport::Stdio { "Local process" } else { "Remote server" }.to_owned(),
            status: self.status(),
            failure: self.fault().map(|fault| (*fault.failure).clone()),
            facts: self.facts(),
            actions: self.actions(),
            tool_count: self.tool_count(),
            tools_revision: self.server.known.as_ref().map_or(0, |known| known.at),
            offers: self.offers(),
            options: settings::server_rows(&self.files.settings, entry),
        }
    }

    fn fault(&self) -> Option<&Fault> {
        if let Some(Phase::Failed(fault)) = &self.phase { Some(fault) } else { None }
    }

    fn tool_count(&self) -> Option<usize> {
        self.server
            .known
            .as_ref()
            .filter(|_| matches!(self.phase, Some(Phase::Ready(_))))
            .map(|known| known.tools.len())
    }

    fn offers(&self) -> Offers {
        let known = self.server.known.as_ref().filter(|_| self.tool_count().is_some());
        let has = |capability: &str| known.is_some_and(|known| !known.capabilities[capability].is_null());
        Offers { prompts: has("prompts"), resources: has("resources"), revision: self.server.lists_revision }
    }

    fn tokens(&self) -> Option<TokenStore> {
        self.files.tokens.get(self.server.name()).map(|held| held.place).filter(|_| self.can_sign_in())
    }

    fn can_sign_in(&self) -> bool {
        self.server.entry.remote().is_some_and(|remote| !remote.has_authorization_header())
    }

    fn status(&self) -> Status {
        let (state, mut parts, since) = match &self.phase {
            None => (ServerState::Disabled, vec!["Off".to_owned()], None),
            Some(Phase::Connecting { since, restarts: 0 }) => {
                (ServerState::Connecting, vec!["Connecting".to_owned()], Some(*since))
            }
            Some(Phase::Connecting { since, restarts }) => {
                (ServerState::Connecting, vec![format!("Reconnecting · attempt {restarts}")], Some(*since))
            }
            Some(Phase::Ready(_)) => {
                let mut parts = vec!["Ready".to_owned(), count(self.tool_count().unwrap_or(0), "tool")];
                parts.extend(self.tokens().map(|_| "signed in".to_owned()));
                (ServerState::Ready, parts, None)
            }
            Some(Phase::Failed(fault)) => match fault.outlook {
                Outlook::NeedsSignIn => (ServerState::NeedsSignIn, vec![fault.brief.clone()], None),
                Outlook::Lasting => (ServerState::Failed, vec![format!("Failed · {}", fault.brief)], None),
                Outlook::Passing => (ServerState::Failed, vec![format!("Failed · {} · retrying", fault.brief)], None),
            },
        };
        let limit = self.server.rate_limit.until().filter(|_| self.phase.is_some());
        parts.extend(limit.map(|until| format!("rate-limited until {}", local_time(until, "%H:%M:%S"))));
        Status { state, text: parts.join(" · "), since }
    }

    fn actions(&self) -> Vec<Action> {
        let (entry, has_tokens) = (&self.server.entry, self.tokens().is_some());
        let is_valid = entry.launch.is_ok();
        let offers = [
            (Action::ViewTools, self.tool_count().is_some()),
            (Action::Authenticate, self.can_sign_in() && !has_tokens),
            (Action::Reauthenticate, has_tokens),
            (Action::ClearAuthentication, has_tokens),
            (Action::Reconnect, is_valid && entry.active),
            (Action::Enable, is_valid && !entry.active),
            (Action::Disable, entry.active),
            (Action::Edit, true),
            (Action::Remove, true),
        ];
        offers.into_iter().filter(|(_, applies)| *applies).map(|(action, _)| action).collect()
    }

    fn facts(&self) -> Vec<Fact> {
        let (server, draft) = (self.server, secrets::masked(&self.server.entry.draft));
        let pairs = |pairs: &[(String, String)], between: &str| {
            Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}{between}{value}"))).join("\n")
        };
        let mut facts = Vec::new();
        let mut add = |label: &str, value: &str, code| {
            facts.extend((!value.is_empty()).then(|| Fact { label: label.to_owned(), value: printable(value), code }));
        };
        add("Transport", self.transport(), false);
        if draft.transport == Transport::Stdio {
            add("Command", &draft.command_line(), true);
            add("Environment", &pairs(&draft.env, "="), true);
        } else {
            add("Endpoint", &draft.url, true);
            add("Headers", &pairs(&draft.headers, ": "), true);
            add("Authentication", self.authentication(), false);
        }
        add("Runs", &self.instances(), false);
        add("Connection", &self.status().text, false);
        if let Some(known) = &server.known {
            let identity = known.identity.as_deref().unwrap_or("an unnamed server");
            if self.tool_count().is_some() {
                add("Server", &format!("{identity}, on MCP {}", known.protocol_version), false);
            } else {
                let (when, tools) = (local_time(known.at, "%-d %b %Y, %H:%M"), count(known.tools.len(), "tool"));
                add("Last connected", &format!("{when}, as {identity}, {tools}"), false);
            }
        }
        add("Context", &self.context_cost(), false);
        add("Defined in", self.config_path, true);
        facts
    }

    fn transport(&self) -> &'static str {
        match (&self.server.entry.launch, self.server.entry.draft.transport) {
            (Ok(Launch::Remote(remote)), _) if remote.transport.is_none() => {
                "Streamable HTTP, or HTTP+SSE if the server is older"
            }
            (_, Transport::Stdio) => "stdio",
            (_, Transport::Http) => "Streamable HTTP",
            (_, Transport::Sse) => "HTTP+SSE",
        }
    }

    fn instances(&self) -> String {
        let scope = match self.server.scope() {
            Scope::Shared => "Once, for all projects",
            Scope::Client => "Once per client",
            Scope::Project | Scope::Auto => "Once per project",
        };
        let instances = self.server.instances.iter().map(|instance| {
            let phase = match instance.phase() {
                Phase::Connecting { .. } => "Connecting",
                Phase::Ready(_) => "Ready",
                Phase::Failed(fault) if fault.outlook == Outlook::NeedsSignIn => "Sign-in needed",
                Phase::Failed(_) => "Failed",
            };
            let users = self.clients.iter().filter(|client| instance.is_used_by(client));
            let users = Vec::from_iter(users.filter_map(|client| client.name.as_deref())).join(", ");
            let used = if users.is_empty() { users } else { format!(", used by {users}") };
            let is_placeless = self.server.scope() == Scope::Shared && self.server.entry.remote().is_some();
            let place =
                if is_placeless { String::new() } else { format!(" in {}", with_tilde(&instance.client.project)) };
            format!("\n{phase}{place}{used}")
        });
        scope.to_owned() + &String::from_iter(instances)
    }

    fn context_cost(&self) -> String {
        let switches = self.server.tool_switches();
        let on = Vec::from_iter(switches.iter().filter(|switch| switch.on).map(|switch| switch.tokens));
        let tools = if on.len() < switches.len() {
            format!("{} of its {} tools", on.len(), switches.len())
        } else {
            count(on.len(), "tool")
        };
        if switches.is_empty() {
            String::new()
        } else {
            format!("About {} tokens, for {tools}", on.iter().sum::<usize>())
        }
    }

    fn authentication(&self) -> &'static str {
        let is_needed = self.fault().is_some_and(|fault| fault.outlook == Outlook::NeedsSignIn);
        match self.tokens() {
            _ if self.server.entry.remote().is_none() => "",
            _ if !self.can_sign_in() => "Authorization header",
            Some(_) if is_needed => "Signed in before; the server wants a new sign-in",
            Some(TokenStore::File) => "Signed in, with tokens in mcp_oauth.json",
            Some(TokenStore::Keychain) => "Signed in, with tokens in the keychain",
            None if self.tool_count().is_some() => "None asked for",
            None => "Not signed in",
        }
    }
}
