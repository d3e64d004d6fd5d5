//! `patchbay`: the commands, the console, and the hub that they start. It links no GUI library.
//!
//! Results go to stdout and messages to stderr. Exit 0 is success, 1 failure and 2 misuse.

mod args;
mod commands;
mod console;
mod gateway;
mod input;
mod output;

use std::{io, process::ExitCode};

use clap::Parser;
use patchbay_api::text::printable;

fn main() -> ExitCode {
    commands::completions::answer_shell();
    match commands::run(args::Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as in `patchbay logs x | head`.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("Error: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
