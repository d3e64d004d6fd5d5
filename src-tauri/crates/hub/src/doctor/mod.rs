//! The checks behind `patchbay doctor`. They need no hub, start no server and change no file.

#[cfg(unix)]
mod permissions;

use std::{path::Path, sync::Arc};

use futures::{StreamExt, stream};
use patchbay_api::{
    Client,
    history::Vanished,
    state::Warning,
    text::{count, one_line},
    wire::Greeting,
};
use patchbay_config::{
    Apps, Config, ConfigFile, DataFolder, History, Launch, Settings, TokenStore, variables::Placeholder, with_tilde,
};
use patchbay_mcp::{Context, Environment, Guard, keychain::Keychain, oauth::SignIns, read_login_shell};
use serde::Serialize;

pub const OLDER_HUB: &str = "A hub from before the upgrade is still in use, so what is new does not work yet.";
pub const REPLACING_HUB: &str = "It makes room once its clients have ended, or at once with `patchbay hub stop`.";

/// Each server that reads a secret starts a process for it.
const SERVERS_AT_ONCE: usize = 8;

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    /// What was looked at. If there are findings, they say the rest.
    pub summary: String,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub fix: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth a look, though all that is switched on can work.
    Warning,
    Problem,
}

impl Severity {
    fn problem_if(matters_now: bool) -> Self {
        if matters_now { Self::Problem } else { Self::Warning }
    }

    fn finding(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { severity: self, message: message.into(), fix: fix.into() }
    }

    /// For the messages whose last sentence says what to do.
    fn split(self, message: &str, other_fix: &str) -> Finding {
        match message.rsplit_once(". ") {
            Some((cause, fix)) => self.finding(format!("{cause}."), fix),
            None => self.finding(message, other_fix),
        }
    }
}

/// Judges servers as they would start for the client that `greeting` describes.
pub async fn examine(folder: &DataFolder, greeting: &Greeting) -> Vec<Check> {
    let login_shell = read_login_shell(&greeting.env).await;
    let (config, settings) = (ConfigFile(folder).load(), Settings::load(folder));
    let setup = Setup {
        folder,
        greeting,
        environment: Arc::new(Environment::new(&greeting.env, &login_shell, greeting.provider.as_deref())),
        sign_ins: Arc::new(SignIns::new(folder.clone())),
        config: config.clone().unwrap_or_default(),
        settings: Arc::new(settings.clone().unwrap_or_default()),
    };
    let unreadable = [config.as_ref().err().cloned(), settings.err(), setup.sign_ins.held(&setup.config).err()];
    let mut checks = vec![setup.files(config.is_ok(), unreadable.into_iter().flatten())];
    if config.is_ok() {
        checks.extend([setup.jan(), setup.commands().await]);
    }
    #[cfg(unix)]
    checks.push(setup.permissions());
    checks.extend([setup.keychain().await, setup.hub().await]);
    if config.is_ok() {
        checks.push(setup.memory());
    }
    checks
}

struct Setup<'a> {
    folder: &'a DataFolder,
    greeting: &'a Greeting,
    environment: Arc<Environment>,
    sign_ins: Arc<SignIns>,
    config: Config,
    settings: Arc<Settings>,
}

impl Setup<'_> {
    fn files(&self, is_read: bool, errors: impl Iterator<Item = patchbay_api::Error>) -> Check {
        let unreadable = errors.map(|error| Severity::Problem.split(&error.message, "Mend the file, or move it away."));
        let bad_entries = self.config.entries.iter().filter_map(|(name, entry)| {
            let message = format!("“{}” is a bad entry: {}.", one_line(name, 60), entry.launch.as_ref().err()?);
            let fix = format!("Correct it with `patchbay edit {}`, or in the file.", shell_words::quote(name));
            Some(Severity::Problem.finding(message, fix))
        });
        let vanished = History(self.folder).peek().unwrap_or_default().vanished;
        let vanished = vanished.map(|vanished| Severity::Warning.finding(vanished.message, Vanished::COMMANDS));
        let path = with_tilde(&self.folder.config_path());
        let summary = match (is_read, self.folder.config_path().exists()) {
            (false, _) => path,
            (true, true) => format!("{} in {path}", count(self.config.entries.len(), "server")),
            (true, false) => format!("No servers yet; `patchbay add` creates {path}"),
        };
        Check { name: "Config", summary, findings: unreadable.chain(bad_entries).chain(vanished).collect() }
    }

    fn jan(&self) -> Check {
        let finding = |warning: &Warning| match warning.repairable {
            true => Severity::Warning.finding(&warning.message, "Run `patchbay repair`. It keeps a copy of the file."),
            false => Severity::Warning.split(&warning.message, "Change it in an editor."),
        };
        // One that is left to the server, as mcp-remote's are, works in Jan too.
        let needs_filling_in = |launch: &Launch| launch.expanded(|_| None).as_ref() != Ok(launch);
        let unexpanded = self.config.entries.iter().filter(|(_, it)| it.launch.as_ref().is_ok_and(needs_filling_in));
        let unexpanded = unexpanded.map(|(name, _)| {
            let message = format!("“{}” has a ${{…}} placeholder, which Jan does not fill in.", one_line(name, 60));
            Severity::Warning.finding(message, "If Jan is to use this server too, write the value itself.")
        });
        let findings = Vec::from_iter(self.config.warnings.iter().map(finding).chain(unexpanded));
        let summary =
            if findings.is_empty() { "Reads the config as Patchbay does" } else { "Reads the config differently" };
        Check { name: "Jan", summary: summary.to_owned(), findings }
    }

    async fn commands(&self) -> Check {
        let valid = self.config.entries.values().filter_map(|entry| Some((entry, entry.launch.clone().ok()?)));
        let checks = stream::iter(valid).map(|(entry, launch)| async move {
            let context = Context {
                name: entry.draft.name.clone(),
                launch,
                project: self.greeting.project.clone(),
                is_shared: false,
                roots: None,
                environment: self.environment.clone(),
                settings: self.settings.clone(),
                sign_ins: self.sign_ins.clone(),
                guard: Arc::new(Guard::new("doctor")),
                log: Default::default(),
                rate_limit: Default::default(),
                cleanup: Default::default(),
            };
            let failure = context.check_launch().await.err()?.failure;
            let off = if entry.active { "" } else { " (off)" };
            let evidence = String::from_iter(failure.evidence.iter().map(|line| format!("\n{line}")));
            let message = format!("“{}”{off}: {}.{evidence}", one_line(&entry.draft.name, 60), failure.reason);
            Some(Severity::problem_if(entry.active).finding(message, failure.advice))
        });
        let outcomes: Vec<_> = checks.buffered(SERVERS_AT_ONCE).collect().await;
        let sound = outcomes.iter().filter(|outcome| outcome.is_none()).count();
        let summary = format!("Programs and variables found for {sound} of {}", count(outcomes.len(), "server"));
        Check { name: "Commands", summary, findings: outcomes.into_iter().flatten().collect() }
    }

    async fn keychain(&self) -> Check {
        let launches = self.config.entries.values().filter_map(|entry| entry.launch.as_ref().ok());
        let held = self.sign_ins.held(&self.config).unwrap_or_default();
        let is_needed = self.settings.token_store == TokenStore::Keychain
            || held.values().any(|held| held.place == TokenStore::Keychain)
            || launches.flat_map(Launch::placeholders).any(|it| matches!(it, Placeholder::Secret(_)));
        let (summary, findings) = match Keychain::new(&self.environment).secret("doctor").await {
            Ok(_) => ("Available", Vec::new()),
            Err(error) if is_needed => {
                ("Needed for secrets or sign-ins", vec![Severity::Problem.split(&error.message, "Unlock it.")])
            }
            Err(_) => ("None is available, and nothing needs one", Vec::new()),
        };
        Check { name: "Keychain", summary: summary.to_owned(), findings }
    }

    async fn hub(&self) -> Check {
        let has_crashed = || self.folder.lock_path("hub").metadata().is_ok_and(|lock| lock.len() > 0);
        let (summary, findings) = match Client::connect_if_running(self.folder.path(), self.greeting).await {
            Ok(Some(hub)) if hub.is_hub_older() => {
                ("Running, from an earlier release", vec![Severity::Warning.finding(OLDER_HUB, REPLACING_HUB)])
            }
            Ok(Some(_)) => ("Running; `patchbay status` shows its connections", Vec::new()),
            Ok(None) if has_crashed() => {
                let log = quoted(&self.folder.own_dir().join("hub.log"));
                let fix = format!("Run `patchbay status`, which starts a new one. {log} may say what happened.");
                ("Not running", vec![Severity::Warning.finding("The last hub did not end cleanly.", fix)])
            }
            Ok(None) => ("Not running; it starts when it is needed", Vec::new()),
            Err(error) => {
                let run_folder = quoted(&self.folder.own_dir().join("run"));
                let fix = format!("End any `patchbay hub run` process, then remove {run_folder}.");
                ("Out of reach", vec![Severity::Problem.finding(error.message, fix)])
            }
        };
        Check { name: "Hub", summary: summary.to_owned(), findings }
    }

    fn memory(&self) -> Check {
        let environment = self.environment.clone();
        // With no home folder, there are no other apps.
        let apps = Apps::new(self.folder, move |name| environment.get(name).map(str::to_owned));
        let clashes = apps.map(|apps| apps.memory_clashes()).unwrap_or_default();
        let findings = Vec::from_iter(clashes.into_iter().map(|it| Severity::Warning.finding(it.message, it.fix)));
        let who = if findings.is_empty() { "No other app" } else { "Another app" };
        Check { name: "Memory", summary: format!("{who} writes to a memory server's file"), findings }
    }
}

fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
