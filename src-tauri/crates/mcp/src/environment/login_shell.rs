//! Asking the user's shell what its profile sets.

use std::{collections::BTreeMap, io, process::Stdio, time::Duration};

use process_wrap::tokio::CommandWrap;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Command,
};

const LIMIT: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;

/// The marks set the variables apart from whatever the profile prints. Valid in sh, zsh and fish.
const SCRIPT: &str = r"/usr/bin/printf '\0BEGIN\0'; /usr/bin/env -0; /usr/bin/printf 'END\0'";
/// All that the shell gets from the client, since its answer serves every other client too.
const GIVEN: [&str; 5] = ["HOME", "USER", "LOGNAME", "XDG_CONFIG_HOME", "ZDOTDIR"];
const SHELLS_OWN: [&str; 5] = ["_", "PWD", "OLDPWD", "SHLVL", "PS1"];

/// Empty if the shell fails or takes too long, and on Windows, where programs get the user's
/// environment however they are started.
pub async fn read_login_shell(client: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let Some(shell) = client.get("SHELL").cloned().or_else(users_shell).filter(|_| cfg!(unix)) else {
        return BTreeMap::new();
    };
    let outcome = tokio::time::timeout(LIMIT, ask(&shell, client)).await;
    outcome.unwrap_or_else(|elapsed| Err(elapsed.into())).unwrap_or_else(|error| {
        tracing::warn!("could not read the environment of {shell}: {error}");
        BTreeMap::new()
    })
}

async fn ask(shell: &str, client: &BTreeMap<String, String>) -> io::Result<BTreeMap<String, String>> {
    // Interactive too, because version managers such as nvm install themselves in .bashrc or .zshrc.
    let mut command = Command::new(shell);
    command
        .args(["-i", "-l", "-c", SCRIPT])
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .envs(client.iter().filter(|(name, _)| GIVEN.contains(&name.as_str())))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    let mut command = CommandWrap::from(command);
    // An interactive shell would otherwise take over our terminal, if we have one.
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    let mut child = command.spawn()?;
    let output = child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;
    let mut items = BufReader::new(output.take(MAX_OUTPUT_BYTES)).split(0);
    while items.next_segment().await?.is_some_and(|item| item != b"BEGIN") {}

    // The output need not end: something that the profile started may keep it open.
    let mut variables = BTreeMap::new();
    while let Some(item) = items.next_segment().await?.filter(|item| item != b"END") {
        let pair = str::from_utf8(&item).ok().and_then(|item| item.split_once('='));
        variables.extend(
            pair.filter(|(name, _)| !SHELLS_OWN.contains(name)).map(|(name, value)| (name.into(), value.into())),
        );
    }
    Ok(variables)
}

#[cfg(unix)]
fn users_shell() -> Option<String> {
    nix::unistd::User::from_uid(nix::unistd::getuid()).ok()??.shell.into_os_string().into_string().ok()
}

#[cfg(windows)]
fn users_shell() -> Option<String> {
    None
}
