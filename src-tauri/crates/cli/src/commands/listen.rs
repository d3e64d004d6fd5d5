//! How a command that is itself an MCP server is reached.

use anyhow::Result;
use patchbay_mcp::serve::{Loopback, on_stdio};
use rmcp::ServerHandler;

use crate::{args::misuse, output};

#[derive(clap::Args)]
pub struct Listen {
    /// How clients connect; http listens on this machine only
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    transport: Transport,
    /// The port for http [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// The bearer token for http [default: a random one]
    #[arg(long)]
    token: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Transport {
    #[default]
    Stdio,
    Http,
}

impl Listen {
    pub fn is_http(&self) -> bool {
        self.transport == Transport::Http
    }

    pub async fn serve<S: ServerHandler>(self, new_server: impl Fn() -> S + Send + Sync + 'static) -> Result<()> {
        if !self.is_http() {
            if self.port.is_some() || self.token.is_some() {
                misuse("--port and --token go with --transport http");
            }
            return Ok(on_stdio(new_server()).await?);
        }
        let listener = Loopback::bind(self.port.unwrap_or(0), self.token).await?;
        output::line(format!("url: {}\ntoken: {}", listener.url(), listener.token))?;
        Ok(listener.serve(new_server).await?)
    }
}
