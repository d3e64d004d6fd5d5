//! `patchbay gateway`: speaks MCP to an agent, and asks the hub for everything.
//!
//! The agent's session lives here, so it outlives the hub.

mod link;
mod lists;
mod questions;
mod relay;
mod server;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use link::{Link, Target};
use patchbay_api::wire::Greeting;
use patchbay_config::{ConfigFile, Project};
use server::Gateway;

use crate::commands::{Context, listen::Listen};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder that local servers run in, and whose policy holds
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,
    /// Offer only this server, under its own names
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    #[command(flatten)]
    listen: Listen,
}

pub async fn run(context: &Context, Flags { project, server, listen }: Flags) -> Result<()> {
    // A config that does not parse is no reason to refuse: a running hub has its last good version.
    if let (Some(name), Ok(config)) = (&server, ConfigFile(&context.folder).load()) {
        config.entry(name)?;
    }
    let greeting = Greeting { project: Project::at(&project)?.root().to_owned(), ..context.greeting()? };
    let target = Arc::new(Target { folder: context.folder.clone(), greeting, server });
    let stateless = Arc::new(std::sync::OnceLock::new());
    if listen.is_http() {
        // Its servers connect, and are announced, before any client comes.
        stateless.get_or_init(|| Link::open(&target, "an HTTP gateway", false, true));
    }
    listen.serve(move || Gateway::new(target.clone(), stateless.clone())).await
}
