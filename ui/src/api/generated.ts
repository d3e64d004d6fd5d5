// Generated from the api crate by `npm run types`. Do not edit.

export type Action = "view_tools" | "authenticate" | "reauthenticate" | "clear_authentication" | "reconnect" | "enable" | "disable" | "edit" | "remove";

/**
 * Adds a server, switched off.
 */
export type AddServer = { draft: Draft, };

/**
 * Runs a tool at most once, and replies with the MCP result. If the server asks for input it
 * gets `answers` and its own defaults; without `answers` it is declined.
 */
export type CallTool = { name: string, tool: string, arguments: { [key in string]: JsonValue }, answers: { [key in string]: JsonValue } | null, };

export type Consent = { 
/**
 * An https or loopback address, for the front end to show and open.
 */
url: string, 
/**
 * Where the provider sends the browser afterwards.
 */
redirect_uri: string, };

/**
 * A server as the user types it. Only the fields of its transport count.
 */
export type Draft = { name: string, transport: Transport, command: string, args: Array<string>, env: Array<[string, string]>, url: string, headers: Array<[string, string]>, };

/**
 * Changes, and perhaps renames, the server `name`.
 */
export type EditServer = { name: string, draft: Draft, };

/**
 * A code exists only where a caller branches on it.
 */
export type ErrorCode = "invalid" | "conflict" | "needs_sign_in" | "hub_gone" | "failed";

export type Fact = { label: string, 
/**
 * May hold several lines.
 */
value: string, 
/**
 * A command, path or address, to be set in a fixed-width font.
 */
code: boolean, };

/**
 * Why a server is not ready, and what mends it.
 */
export type Failure = { 
/**
 * Such as "The command “uvx” was not found".
 */
reason: string, 
/**
 * What to do, in whole sentences.
 */
advice: string, 
/**
 * The server's last stderr lines, or where Patchbay looked.
 */
evidence: Array<string>, fix: Action, };

/**
 * Ends a waiting `SignIn` with the address that a browser on another machine was sent to.
 */
export type FinishSignIn = { name: string, address: string, };

/**
 * A server's entry for the edit form. Unless `show_secrets` is set its secrets are masked, and
 * `EditServer` keeps each masked value that comes back unchanged.
 */
export type GetDraft = { name: string, show_secrets: boolean, };

/**
 * The state now or, with `settled`, once no server is connecting.
 */
export type GetState = { settled: boolean, };

/**
 * A failure, worded for the user: what went wrong and what to do about it.
 */
export type HubError = { code: ErrorCode, message: string, 
/**
 * The form field at fault, so that the message can stand beside it.
 */
field: string | null, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/**
 * MCP tool objects. Waits for a server that is connecting.
 */
export type ListTools = { name: string, };

export type LogLine = { 
/**
 * Counts up from 1 for each server.
 */
number: number, at: number, origin: LogOrigin, text: string, };

export type LogOrigin = "patchbay" | "stderr" | "stdout";

/**
 * The servers that a pasted command line, URL or JSON snippet describes.
 */
export type ReadPasted = { text: string, };

export type Reconnect = { name: string, };

export type RemoveSecret = { name: string, };

export type RemoveServer = { name: string, };

/**
 * Mends every repairable warning. Replies with the path of a copy of the file as it was.
 */
export type RepairConfig = Record<symbol, never>;

export type Server = { name: string, 
/**
 * The switch: what the user wants, whatever the connection is doing.
 */
active: boolean, 
/**
 * "Local process" or "Remote server".
 */
kind: string, status: Status, failure: Failure | null, 
/**
 * The rows of the detail view, in order.
 */
facts: Array<Fact>, 
/**
 * All that can be done with the server now, and nothing else.
 */
actions: Array<Action>, 
/**
 * Set while the server is ready.
 */
tool_count: number | null, 
/**
 * Changes whenever `ListTools` would give another answer.
 */
tools_revision: number, 
/**
 * The server's own options, changed with `SetSetting`.
 */
options: Array<Setting>, };

export type ServerState = "disabled" | "connecting" | "ready" | "needs_sign_in" | "failed";

export type SetActive = { name: string, active: boolean, };

/**
 * Keeps a value in the system keychain, and replies with the placeholder that reads it.
 */
export type SetSecret = { name: string, value: string, };

/**
 * Changes a setting or a server's option. An empty value brings back the default.
 */
export type SetSetting = { key: string, value: string, };

/**
 * A setting with all that a front end needs to show and change it.
 */
export type Setting = { key: string, 
/**
 * The heading that it stands under.
 */
group: string, label: string, help: string, kind: SettingKind, value: string, };

export type SettingKind = { "type": "text" } | { "type": "secret" } | { "type": "number", min: number, max: number, } | { "type": "choice", options: Array<string>, } | { "type": "lines" };

/**
 * Sends the consent address, then waits up to five minutes for the user's answer.
 */
export type SignIn = { name: string, };

/**
 * Forgets a server's tokens and drops its connection. The server stays switched on.
 */
export type SignOut = { name: string, };

export type State = { 
/**
 * The path of `mcp_config.json`, with `~` for the home folder.
 */
config_path: string, 
/**
 * Why the file cannot be read. The servers are then those of its last good version.
 */
config_error: string | null, warnings: Array<Warning>, 
/**
 * Sorted by name.
 */
servers: Array<Server>, settings: Array<Setting>, };

export type Status = { state: ServerState, 
/**
 * Such as "Ready · 14 tools".
 */
text: string, 
/**
 * When connecting began, for a front end that shows the seconds passing.
 */
since: number | null, };

/**
 * Ends the hub and its servers. There is no reply: the connection closes once all have ended.
 */
export type StopHub = Record<symbol, never>;

export type Transport = "stdio" | "http" | "sse";

/**
 * Puts back a server that `RemoveServer` took out. Its sign-in stays cleared.
 */
export type UndoRemove = { name: string, };

/**
 * Something that works in Patchbay but deserves a look, mostly because Jan reads it differently.
 */
export type Warning = { 
/**
 * The server concerned, or none for the file as a whole.
 */
server: string | null, message: string, 
/**
 * Whether `RepairConfig` mends it.
 */
repairable: boolean, };

/**
 * The log so far, then each batch of new lines.
 */
export type WatchLog = { name: string, };

/**
 * The state now, and again whenever it changes.
 */
export type WatchState = Record<symbol, never>;

export type Requests = {
  GetState: { params: GetState; update: null; reply: State };
  WatchState: { params: WatchState; update: State; reply: null };
  StopHub: { params: StopHub; update: null; reply: null };
  GetDraft: { params: GetDraft; update: null; reply: Draft };
  ReadPasted: { params: ReadPasted; update: null; reply: Array<Draft> };
  AddServer: { params: AddServer; update: null; reply: null };
  EditServer: { params: EditServer; update: null; reply: null };
  SetActive: { params: SetActive; update: null; reply: null };
  RemoveServer: { params: RemoveServer; update: null; reply: null };
  UndoRemove: { params: UndoRemove; update: null; reply: null };
  RepairConfig: { params: RepairConfig; update: null; reply: string };
  Reconnect: { params: Reconnect; update: null; reply: null };
  ListTools: { params: ListTools; update: null; reply: Array<JsonValue> };
  CallTool: { params: CallTool; update: null; reply: JsonValue };
  WatchLog: { params: WatchLog; update: Array<LogLine>; reply: null };
  SignIn: { params: SignIn; update: Consent; reply: null };
  FinishSignIn: { params: FinishSignIn; update: null; reply: null };
  SignOut: { params: SignOut; update: null; reply: null };
  SetSetting: { params: SetSetting; update: null; reply: null };
  SetSecret: { params: SetSecret; update: null; reply: string };
  RemoveSecret: { params: RemoveSecret; update: null; reply: null };
};
