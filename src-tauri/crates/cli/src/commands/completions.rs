//! Shell completion. The script only calls back into this program, so that it knows the servers'
//! names and the commands of whichever release is installed.

use std::{env, io, path::PathBuf};

use anyhow::{Context as _, Result};
use clap::{Command, CommandFactory, builder::PossibleValuesParser};
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, env::Shells};
use patchbay_api::text::printable;
use patchbay_config::{ConfigFile, DataFolder};

use crate::args::Args;

/// Set by the script when it asks for candidates.
const VARIABLE: &str = "PATCHBAY_COMPLETE";

pub fn shells() -> PossibleValuesParser {
    PossibleValuesParser::new(Shells::builtins().names())
}

pub fn print_script(shell: &str) -> Result<()> {
    let shells = Shells::builtins();
    let shell = shells.completer(&shell.to_lowercase()).context("That shell is not known.")?;
    Ok(shell.write_registration(VARIABLE, "patchbay", "patchbay", "patchbay", &mut io::stdout())?)
}

/// If a shell is asking for candidates, prints them and exits.
pub fn answer_shell() {
    CompleteEnv::with_factory(|| Args::command().mut_subcommands(with_server_names)).var(VARIABLE).complete();
}

fn with_server_names(command: Command) -> Command {
    let is_about_server = !["add", "restore"].contains(&command.get_name());
    command.mut_args(|arg| match (is_about_server && arg.get_id() == "name") || arg.get_long() == Some("server") {
        true => arg.add(ArgValueCandidates::new(server_names)),
        false => arg,
    })
}

/// Our arguments are the words of the line that is being completed.
fn server_names() -> Vec<CompletionCandidate> {
    let data_dir = env::args_os().skip_while(|word| word != "--data-dir").nth(1).map(PathBuf::from);
    let config = DataFolder::find(data_dir).and_then(|folder| ConfigFile(&folder).load()).unwrap_or_default();
    config.entries.keys().map(|name| CompletionCandidate::new(printable(name))).collect()
}
