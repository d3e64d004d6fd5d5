//! The command line. Its doc comments are the help.

use std::path::PathBuf;

use clap::{
    Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use patchbay_api::servers::Transport;
use patchbay_hub::read_arguments;
use serde_json::{Map, Value};

use crate::commands::memory::{NoteCommand, SearchArgs};

/// Set up an MCP server once, and use it from the window, the tray and the terminal.
///
/// With no command, opens the console.
#[derive(Parser)]
#[command(name = "patchbay", version)]
#[command(after_help = "Examples:
  patchbay
  patchbay add memory --command npx --arg -y --arg @modelcontextprotocol/server-memory --active
  patchbay status --wait
  patchbay tools memory
  patchbay search 'what did we decide about billing?'
  patchbay doctor")]
pub struct Args {
    /// The folder that holds mcp_config.json [default: Jan's data folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub data_dir: Option<PathBuf>,
    /// Jan's model provider, whose <PROVIDER>_API_KEY is kept from servers
    #[arg(long, global = true, value_name = "NAME", help_heading = "Global options")]
    pub provider: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the servers in the config
    List {
        /// Print JSON, in the form of `jan cli mcp list`
        #[arg(long)]
        json: bool,
        /// Print secrets instead of masking them
        #[arg(long)]
        show_secrets: bool,
    },
    /// Print one server's entry as JSON
    Get {
        name: String,
        /// Print secrets instead of masking them
        #[arg(long)]
        show_secrets: bool,
        #[arg(long, hide = true)]
        json: bool,
    },
    /// Add a server
    #[command(after_help = "Examples:
  patchbay add files --command npx --arg -y --arg @modelcontextprotocol/server-filesystem --arg ~/notes
  patchbay add wiki --url https://wiki.example/mcp --active")]
    Add {
        name: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change what is given of a server, and keep the rest
    ///
    /// --arg replaces all arguments. --env and --header set one name each.
    #[command(after_help = "Examples:
  patchbay edit files --env LOG_LEVEL=debug --unset DEBUG
  patchbay edit wiki --url https://wiki.example/v2/mcp --rename docs")]
    Edit {
        name: String,
        #[command(flatten)]
        fields: Fields,
        /// Give the server another name
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        /// Remove an environment variable or a header
        #[arg(long, value_name = "NAME")]
        unset: Vec<String>,
        /// Remove all arguments
        #[arg(long, conflicts_with = "args")]
        no_args: bool,
    },
    /// Remove a server and its sign-in
    Remove { name: String },
    /// Switch a server on
    Enable { name: String },
    /// Switch a server off
    Disable { name: String },
    /// Rewrite the config so that Jan reads it as Patchbay does, keeping a copy
    Repair,
    /// List the kept versions of the config, or show one
    #[command(after_help = "Examples:
  patchbay history
  patchbay history 12 --preview")]
    History(crate::commands::history::HistoryArgs),
    /// Bring back servers with their sign-ins and options, or the whole config
    #[command(after_help = "Examples:
  patchbay restore wiki
  patchbay restore --vanished
  patchbay restore wiki --from 12
  patchbay restore --all --from 12")]
    Restore(crate::commands::history::RestoreArgs),

    /// List other apps, and whether each is connected
    Apps {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Bring in the servers of other apps, a file or a snippet
    Import(crate::commands::apps::ImportArgs),
    /// Give another app all the active servers, through one entry in its config
    Connect(crate::commands::apps::ConnectArgs),
    /// Take Patchbay's entry out of another app's config
    Disconnect(crate::commands::apps::DisconnectArgs),

    /// Show what each server's connection is doing
    #[command(after_help = r#"Example:
  patchbay status --wait --json | jq -r '.[] | select(.state == "failed") | .name'"#)]
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Wait until no server is connecting
        #[arg(long)]
        wait: bool,
    },
    /// List a server's tools
    Tools {
        name: String,
        /// Print the MCP tool objects
        #[arg(long)]
        json: bool,
    },
    /// Call a tool and print its text
    #[command(after_help = r#"Example:
  patchbay call files read_text_file '{"path": "/tmp/todo.md"}'"#)]
    Call {
        name: String,
        tool: String,
        /// The tool's arguments, as a JSON object
        #[arg(value_name = "JSON", value_parser = read_arguments)]
        arguments: Option<Map<String, Value>>,
        /// Values for a form that the server asks to have filled in [default: decline]
        #[arg(long, value_name = "JSON", value_parser = read_arguments)]
        answer: Option<Map<String, Value>>,
        /// Print the whole MCP result
        #[arg(long)]
        json: bool,
    },
    /// List a server's prompts, or get one
    Prompts(crate::commands::explore::PromptsArgs),
    /// List a server's resources, or read one
    Resources(crate::commands::explore::ResourcesArgs),
    /// Print a server's recent output
    Logs {
        name: String,
        /// Keep printing new lines
        #[arg(long, short)]
        follow: bool,
        /// Print JSON: an array, and with --follow one more for each batch of lines
        #[arg(long)]
        json: bool,
    },
    /// List the recent calls of all clients, oldest first
    #[command(after_help = r#"Example:
  patchbay activity --json | jq '.[] | select(.outcome != "ok")'"#)]
    Activity {
        /// Only the calls to this server
        #[arg(long, value_name = "NAME")]
        server: Option<String>,
        /// Print JSON, with the arguments and results if the setting activity_details is on
        #[arg(long)]
        json: bool,
    },
    /// Connect to a server anew, and wait for the outcome
    Reconnect { name: String },

    /// Search all your memories
    #[command(after_help = r#"Examples:
  patchbay search "what did we decide about billing?"
  patchbay search '"ledger schema"' --tag decision --source hjarni --depth 2"#)]
    Search(SearchArgs),
    /// Add or show a note
    #[command(subcommand)]
    #[command(after_help = "Examples:
  patchbay note add Billing 'We bill monthly.' --tag decision
  patchbay note show Billing")]
    Note(NoteCommand),

    /// Offer the active servers to an agent as one MCP server
    #[command(after_help = "Example:
  claude mcp add patchbay -- patchbay gateway")]
    Gateway(crate::gateway::Flags),
    /// Offer file, memory, skill and web tools to an MCP client
    #[command(after_help = "Examples:
  patchbay serve --project ~/code/shop --allow-write
  patchbay serve --transport http --tool read --tool grep")]
    Serve(crate::commands::serve::ServeArgs),

    /// Sign in to a remote server
    ///
    /// If the browser is on another machine, paste the address that it ends up at.
    #[command(after_help = "Examples:
  patchbay login wiki
  patchbay login wiki --no-browser")]
    Login {
        name: String,
        /// Only print the consent address
        #[arg(long)]
        no_browser: bool,
    },
    /// Forget a server's sign-in
    Logout { name: String },
    /// Show the settings, or show or change one
    ///
    /// An empty value brings back the default. A server's own options are named servers.NAME.OPTION.
    #[command(after_help = "Examples:
  patchbay settings token_store keychain
  patchbay settings servers.wiki.callback_port 8123")]
    Settings {
        key: Option<String>,
        /// The new value; for a list, each of its items
        #[arg(value_name = "VALUE")]
        values: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Keep a value in the system keychain, for ${secret:NAME} in an entry
    #[command(subcommand)]
    #[command(after_help = "Examples:
  patchbay secret set github
  patchbay edit github --env 'GITHUB_TOKEN=${secret:github}'")]
    Secret(SecretCommand),
    /// Check the set-up, and say how to mend what is wrong
    ///
    /// Starts no server and changes nothing. Exits with 1 if it finds a problem; a warning is not one.
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the script that completes commands, flags and server names
    #[command(after_help = "Examples:
  echo 'source <(patchbay completions bash)' >> ~/.bashrc
  echo 'source <(patchbay completions zsh)' >> ~/.zshrc
  echo 'patchbay completions fish | source' >> ~/.config/fish/config.fish")]
    Completions {
        #[arg(ignore_case = true, value_parser = crate::commands::completions::shells())]
        shell: String,
    },
    /// Manage the background process that holds the connections
    #[command(subcommand)]
    Hub(HubCommand),
}

/// The flags of `jan cli mcp add`.
#[derive(clap::Args)]
pub struct Fields {
    /// The program of a local server
    #[arg(long)]
    pub command: Option<String>,
    /// One argument; repeat it for more
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    pub args: Vec<String>,
    /// An environment variable; repeat it for more
    #[arg(long, value_name = "NAME=VALUE")]
    pub env: Vec<String>,
    /// The transport [default: stdio, or with --url what suits it]
    #[arg(long = "type", value_name = "TYPE", ignore_case = true, value_parser = transport())]
    pub transport: Option<Transport>,
    /// The address of a remote server
    #[arg(long)]
    pub url: Option<String>,
    /// An HTTP header; repeat it for more
    #[arg(long = "header", value_name = "NAME=VALUE")]
    pub headers: Vec<String>,
    /// Switch it on
    #[arg(long)]
    pub active: bool,
}

#[derive(Subcommand)]
pub enum SecretCommand {
    /// Store the value that is read from stdin
    Set { name: String },
    /// List the secrets' names, and the servers that read each
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a secret
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum HubCommand {
    /// End the hub and its servers; the next use starts them again
    Stop,
    #[command(hide = true)]
    Run,
    #[command(hide = true)]
    Guard { mark: String },
    #[command(hide = true)]
    Keychain,
}

fn transport() -> impl TypedValueParser<Value = Transport> {
    PossibleValuesParser::new(["stdio", "http", "sse"])
        .try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}

/// Ends the program as clap does for a wrong command line.
pub fn misuse(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).exit()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_example_is_a_valid_command_line() {
        let root = Args::command();
        let helps = root.get_subcommands().chain([&root]).filter_map(clap::Command::get_after_help);
        let text = String::from_iter(helps.map(|help| format!("{help}\n")));
        let examples = Vec::from_iter(text.lines().filter(|line| line.starts_with("  patchbay")));
        assert!(!examples.is_empty());
        for example in examples {
            let words = shell_words::split(example).unwrap().into_iter().take_while(|word| word != "|");
            assert_eq!(Args::try_parse_from(words).err().map(|error| error.to_string()), None, "{example}");
        }
    }
}
