//! Running a command in the project: in a sandbox, or not at all unless the project says otherwise.

#[cfg(target_os = "linux")]
mod bubblewrap;
mod sandbox;
// Compiled on Linux too, so that it is checked there.
#[cfg(unix)]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod seatbelt;
mod tail;

use std::{
    env,
    ffi::OsString,
    path::Path,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use patchbay_api::text::one_line;
use patchbay_config::ToolPolicy;
use patchbay_mcp::{Guard, Tree};
use rmcp::{
    model::{CallToolResult, ContentBlock},
    schemars,
};
use sandbox::Sandbox;
use serde::Deserialize;
use tail::Tail;
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{Workspace, catalog::Reply, files::Root};

const MAX_SECONDS: f64 = 3_600.0;
/// Linux takes 128 KiB in one argument.
const MAX_COMMAND_BYTES: usize = 100 << 10;
/// How long output may still come once the command's processes have been ended.
const DRAIN_LIMIT: Duration = Duration::from_secs(5);
#[cfg(unix)]
const KEPT_VARIABLES: &[&str] = &["PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ"];
#[cfg(windows)]
const KEPT_VARIABLES: &[&str] = &["PATH", "PATHEXT", "SystemRoot", "ComSpec", "USERPROFILE", "USERNAME", "TEMP", "TMP"];

pub struct Shell {
    /// `None` if the project has switched it off.
    sandbox: Option<Sandbox>,
    guard: Arc<Guard>,
}

/// What is started, and what it is sent first.
struct Launch {
    command: Command,
    input: Vec<u8>,
    /// Removed when the command has ended.
    _scratch: Option<tempfile::TempDir>,
}

impl Shell {
    pub fn new(root: &Root, hidden: &[&Path], home: &Path, policy: &ToolPolicy) -> Self {
        let sandbox = policy.sandbox.then(|| Sandbox::new(root, hidden, home, policy.allow_network));
        Self { sandbox, guard: Arc::new(Guard::new("serve")) }
    }
}

/// Run a shell command in the project, giving the end of its output and then `[exit N]`. Each call starts afresh,
/// and what it leaves running is ended. Unless the project says otherwise, it has no network and can write only in
/// the project and in $TMPDIR, which lasts for the call.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The command line.
    command: String,
    /// The seconds after which it is ended, up to 3600. Default: 30.
    timeout: Option<f64>,
}

pub async fn run(workspace: Arc<Workspace>, Run { command, timeout }: Run) -> Result<Reply> {
    let seconds = timeout.unwrap_or(30.0);
    ensure!(seconds > 0.0 && seconds <= MAX_SECONDS, "The timeout is in seconds: above 0, and at most {MAX_SECONDS}.");
    ensure!(!command.trim().is_empty(), "The command is empty.");
    ensure!(command.len() <= MAX_COMMAND_BYTES, "The command is longer than 100 KiB. Put it in a script.");
    let launch = match &workspace.shell.sandbox {
        Some(sandbox) => sandbox.launch(&command).map_err(no_sandbox)?,
        None => Launch { command: unconfined(&command), input: Vec::new(), _scratch: None },
    };

    // The processes must be ended even if this call is dropped, so a task of its own sees to them.
    let dropped = CancellationToken::new();
    let _on_drop = dropped.clone().drop_guard();
    tokio::spawn(async move { supervise(&workspace, launch, seconds, dropped).await }).await?
}

async fn supervise(workspace: &Workspace, launch: Launch, seconds: f64, dropped: CancellationToken) -> Result<Reply> {
    let Launch { mut command, input, _scratch } = launch;
    command.current_dir(workspace.root.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut tree, (mut stdin, stdout, stderr)) =
        Tree::spawn(command, &workspace.shell.guard).context("The shell cannot be started")?;
    let _ = stdin.write_all(&input).await;
    drop(stdin);

    let (mut output, mut complaint) = (Tail::default(), Tail::default());
    let status = {
        let mut reading = std::pin::pin!(futures::future::maybe_done(async {
            tokio::join!(output.read(stdout), complaint.read(stderr));
        }));
        let ending = async {
            let status = dropped.run_until_cancelled(timeout(Duration::from_secs_f64(seconds), tree.wait())).await;
            tree.end().await;
            workspace.shell.sandbox.iter().for_each(|sandbox| sandbox.repositories().remove_redirects());
            status.and_then(Result::ok)
        };
        let status = tokio::select! {
            status = ending => status,
            never = async { reading.as_mut().await; std::future::pending().await } => never,
        };
        let _ = timeout(DRAIN_LIMIT, reading).await;
        status.transpose()?
    };

    // The command's own errors go to its output, so these are the sandbox's.
    let (output, complaint) = (output.into_text(), complaint.into_text());
    if workspace.shell.sandbox.is_some() && status.is_some_and(|it| !it.success()) && !complaint.is_empty() {
        bail!(no_sandbox(anyhow!(one_line(&complaint, 500))));
    }
    let ending = match status {
        Some(status) => format!("[exit {}]", exit_code(status)),
        None => format!("[ended after the timeout of {seconds} s]"),
    };
    let content = vec![ContentBlock::text(output + &complaint + &ending)];
    let succeeded = status.is_some_and(|status| status.success());
    Ok(Reply(if succeeded { CallToolResult::success(content) } else { CallToolResult::error(content) }))
}

fn no_sandbox(reason: anyhow::Error) -> anyhow::Error {
    anyhow!(
        "The command was not run, as there is no sandbox: {reason}. To run commands without one, the user can set \
         `sandbox = false` under [tools] in the project's agent.toml."
    )
}

/// A signal counts as shells count it.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}

/// A command with a minimal environment, since that of an agent holds its keys.
fn bare_command(program: impl Into<OsString>) -> Command {
    let mut command = Command::new(program.into());
    let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.env_clear().envs(kept).env("TERM", "dumb");
    command
}

/// The words that run `script` with no input, and with its errors among its output.
#[cfg(unix)]
fn shell_words(script: &str) -> [&str; 5] {
    let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
    ["/bin/sh", "-c", r#"exec "$0" -c -- "$1" </dev/null 2>&1"#, shell, script]
}

#[cfg(unix)]
fn unconfined(script: &str) -> Command {
    let [program, words @ ..] = shell_words(script);
    let mut command = bare_command(program);
    command.args(words).env("TMPDIR", env::temp_dir());
    command
}

#[cfg(windows)]
fn unconfined(script: &str) -> Command {
    let mut command = bare_command("cmd.exe");
    command.raw_arg(format!(r#"/D /S /C "{script}""#));
    command
}
