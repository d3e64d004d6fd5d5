//! Every app that Patchbay knows: where its file is, and how it words a server.

use super::format::Format;

pub struct App {
    pub id: &'static str,
    pub alias: Option<&'static str>,
    pub name: &'static str,
    /// A variable that moves the file, and the path from its value to the file.
    pub(super) variable: Option<(&'static str, &'static str)>,
    /// Where the file may be. The first that exists is the one that the app reads.
    pub(super) places: &'static [(Root, &'static str)],
    /// Which of `places` a new installation uses.
    pub(super) usual_place: usize,
    pub(super) format: Format,
    /// The top-level key that holds the servers.
    pub(super) section: &'static str,
    pub(super) shape: Shape,
    pub(super) variables: Variables,
    pub(super) timeout: Timeout,
    pub(super) bare_url_is_sse: bool,
    /// It cannot read comments or trailing commas.
    pub(super) is_plain_json: bool,
    pub(super) mark: Mark,
    /// A file beside the config that holds `{"NAME": {"enabled": false}}`.
    pub(super) switches_file: Option<&'static str>,
    /// Said on connecting.
    pub(super) advice: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Root {
    Home,
    /// The system's folder for settings.
    Config,
    /// `XDG_CONFIG_HOME` or `~/.config`, on every system.
    Xdg,
    LocalAppData,
}

/// How a local server's entry is written.
#[derive(Clone, Copy)]
pub enum Shape {
    /// `command` and `args`.
    Plain,
    /// The same, after `"type": "stdio"`.
    Typed,
    /// `"type": "local"`, and one list for the command and its arguments.
    List,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variables {
    None,
    Braced,
    /// `$NAME` too.
    Bare,
    /// `{env:NAME}` too.
    Dollarless,
}

/// What an app makes of a byte order mark.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Ignores,
    Refuses,
    /// It rewrites the file without its servers.
    LosesServers,
}

/// What an entry's `timeout` counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Timeout {
    Unknown,
    CallSeconds,
    CallMilliseconds,
    StartMilliseconds,
}

/// What most apps have in common, and how a file of no known app is read.
pub const ANY: App = App {
    id: "imported",
    alias: None,
    name: "the source",
    variable: None,
    places: &[],
    usual_place: 0,
    format: Format::Json,
    section: "mcpServers",
    shape: Shape::Plain,
    variables: Variables::Braced,
    timeout: Timeout::Unknown,
    bare_url_is_sse: false,
    is_plain_json: true,
    mark: Mark::Ignores,
    switches_file: None,
    advice: None,
};

pub const APPS: &[App] = &[
    App {
        id: "claude-desktop",
        name: "Claude Desktop",
        places: &[
            (Root::LocalAppData, "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"),
            (Root::Config, "Claude/claude_desktop_config.json"),
        ],
        usual_place: 1,
        variables: Variables::None,
        mark: Mark::LosesServers,
        ..ANY
    },
    App {
        id: "claude-code",
        name: "Claude Code",
        variable: Some(("CLAUDE_CONFIG_DIR", ".claude.json")),
        places: &[(Root::Home, ".claude.json")],
        shape: Shape::Typed,
        timeout: Timeout::CallMilliseconds,
        ..ANY
    },
    App { id: "cursor", name: "Cursor", places: &[(Root::Home, ".cursor/mcp.json")], is_plain_json: false, ..ANY },
    App {
        id: "vscode",
        alias: Some("vs-code"),
        name: "VS Code",
        places: &[(Root::Config, "Code/User/mcp.json"), (Root::Config, "Code - Insiders/User/mcp.json")],
        section: "servers",
        shape: Shape::Typed,
        is_plain_json: false,
        ..ANY
    },
    App { id: "windsurf", name: "Windsurf", places: &[(Root::Home, ".codeium/windsurf/mcp_config.json")], ..ANY },
    App {
        id: "zed",
        name: "Zed",
        places: &[(if cfg!(windows) { Root::Config } else { Root::Xdg }, "zed/settings.json")],
        section: "context_servers",
        variables: Variables::None,
        timeout: Timeout::CallSeconds,
        is_plain_json: false,
        ..ANY
    },
    App {
        id: "codex",
        name: "Codex",
        variable: Some(("CODEX_HOME", "config.toml")),
        places: &[(Root::Home, ".codex/config.toml")],
        format: Format::Toml,
        section: "mcp_servers",
        variables: Variables::None,
        is_plain_json: false,
        ..ANY
    },
    App {
        id: "gemini-cli",
        alias: Some("gemini"),
        name: "Gemini CLI",
        variable: Some(("GEMINI_CLI_HOME", ".gemini/settings.json")),
        places: &[(Root::Home, ".gemini/settings.json")],
        variables: Variables::Bare,
        timeout: Timeout::CallMilliseconds,
        is_plain_json: false,
        mark: Mark::Refuses,
        switches_file: Some("mcp-server-enablement.json"),
        advice: Some("Gemini CLI starts servers only in folders that you have told it to trust."),
        ..ANY
    },
    App {
        id: "cline",
        name: "Cline",
        variable: Some(("CLINE_MCP_SETTINGS_PATH", "")),
        places: &[
            (Root::Home, ".cline/data/settings/cline_mcp_settings.json"),
            (Root::Config, "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
        ],
        timeout: Timeout::CallSeconds,
        bare_url_is_sse: true,
        ..ANY
    },
    App {
        id: "opencode",
        name: "OpenCode",
        places: &[(Root::Xdg, "opencode/opencode.json"), (Root::Xdg, "opencode/opencode.jsonc")],
        section: "mcp",
        shape: Shape::List,
        variables: Variables::Dollarless,
        timeout: Timeout::StartMilliseconds,
        is_plain_json: false,
        ..ANY
    },
    App {
        id: "lm-studio",
        alias: Some("lmstudio"),
        name: "LM Studio",
        places: &[(Root::Home, ".cache/lm-studio/mcp.json"), (Root::Home, ".lmstudio/mcp.json")],
        usual_place: 1,
        ..ANY
    },
];
