//! Every setting, with its words and the kind of its value.

/// The one row that is stored in `mcp_config.json`, since Jan obeys it too.
pub const CALL_LIMIT: &str = "tool_call_timeout_seconds";
pub const SIGN_IN: &str = "Sign-in";

pub struct Row {
    pub group: &'static str,
    pub key: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    pub help: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Secret,
    Number(u64, u64),
    Choice(&'static [&'static str]),
    HttpsUrl,
    Url,
    Hosts,
    File,
    Folders,
    Lines,
}

pub const ROWS: &[Row] = &[
    Row {
        group: "Connections",
        key: CALL_LIMIT,
        label: "Tool call limit, in seconds",
        kind: Kind::Number(1, 86_400),
        help: "How long a tool may take to answer. Jan uses the same limit.",
    },
    Row {
        group: "Connections",
        key: "start_timeout_seconds",
        label: "Start limit, in seconds",
        kind: Kind::Number(1, 3_600),
        help: "How long a server may take to connect. A first run of npx or uvx includes a download.",
    },
    Row {
        group: "Connections",
        key: "idle_seconds",
        label: "Idle time, in seconds",
        kind: Kind::Number(1, 86_400),
        help: "How long servers keep running once no window, command or agent uses them.",
    },
    Row {
        group: "Connections",
        key: "gateway_wait_seconds",
        label: "Agents' wait, in seconds",
        kind: Kind::Number(0, 3_600),
        help: "How long an agent's first tool list waits for servers that have never connected.",
    },
    Row {
        group: "Connections",
        key: "ca_file",
        label: "Extra certificate authorities",
        kind: Kind::File,
        help: "A PEM file to trust besides the system's authorities, such as that of a company proxy.",
    },
    Row {
        group: SIGN_IN,
        key: "token_store",
        label: "Keep tokens in",
        kind: Kind::Choice(&["file", "keychain"]),
        help: "The file is mcp_oauth.json, which only you can read. Jan shares it, and cannot read the keychain.",
    },
    Row {
        group: SIGN_IN,
        key: "client_metadata_url",
        label: "Client ID metadata document",
        kind: Kind::HttpsUrl,
        help: "The address of a document that you host, used in place of registering where a provider accepts it.",
    },
    Row {
        group: "Memory",
        key: "memory_folders",
        label: "Note folders",
        kind: Kind::Folders,
        help: "Folders of Markdown notes to search besides Jan's, one a line.",
    },
    Row {
        group: "Memory",
        key: "memory_excluded",
        label: "Sources left out",
        kind: Kind::Lines,
        help: "No query reaches these sources. One name a line.",
    },
    Row {
        group: "Activity",
        key: "activity_details",
        label: "Keep arguments and results",
        kind: Kind::Choice(&["off", "on"]),
        help: "Shows them in Activity, cut short and with secrets masked. They stay in memory, and go when this is off.",
    },
    Row {
        group: "Web tools",
        key: "searxng_url",
        label: "SearXNG address",
        kind: Kind::Url,
        help: "Where the web_search tool of patchbay serve sends its queries. If this is empty, they go to Exa.",
    },
    Row {
        group: "Web tools",
        key: "exa_url",
        label: "Exa address",
        kind: Kind::Url,
        help: "Exa's MCP endpoint, which needs no key. It is not used while there is a SearXNG address.",
    },
    Row {
        group: "Web tools",
        key: "private_hosts",
        label: "Private hosts to fetch from",
        kind: Kind::Hosts,
        help: "web_fetch refuses this machine and private networks, but for these. One host or host:port a line, or *.",
    },
];

pub const SERVER_ROWS: &[Row] = &[
    Row {
        group: "Agent",
        key: "scope",
        label: "Scope",
        kind: Kind::Choice(&["auto", "project", "shared", "client"]),
        help: "Who shares one instance. Auto shares remote and memory servers, and runs others once per project.",
    },
    Row {
        group: "Agent",
        key: "disabled_tools",
        label: "Tools kept from agents",
        kind: Kind::Lines,
        help: "One name a line. These are the tools that are switched off in the Tools tab.",
    },
    Row {
        group: "Agent",
        key: "call_timeout_seconds",
        label: "Tool call limit, in seconds",
        kind: Kind::Number(0, 86_400),
        help: "How long this server's tools may take to answer. With 0, the limit in Settings holds.",
    },
    Row {
        group: SIGN_IN,
        key: "client_id",
        label: "Client ID",
        kind: Kind::Text,
        help: "For a provider where you register an app yourself.",
    },
    Row {
        group: SIGN_IN,
        key: "client_secret",
        label: "Client secret",
        kind: Kind::Secret,
        help: "Only if the provider gave one. ${secret:NAME} reads it from the keychain.",
    },
    Row {
        group: SIGN_IN,
        key: "callback_port",
        label: "Callback port",
        kind: Kind::Number(0, 65_535),
        help: "The redirect URI to register is http://localhost:PORT/callback. With 0, Patchbay picks a port.",
    },
    Row {
        group: "Memory",
        key: "search_tool",
        label: "Search tool",
        kind: Kind::Text,
        help: "Makes this server a memory source. Name a tool that only reads.",
    },
    Row {
        group: "Memory",
        key: "search_argument",
        label: "Query argument",
        kind: Kind::Text,
        help: "The search tool's argument that takes the query.",
    },
];
