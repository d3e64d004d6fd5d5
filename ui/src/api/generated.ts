// Generated from the api crate by `npm run types`. Do not edit.

export type Abilities = { create: boolean, 
/**
 * Move to a trash, and restore from it.
 */
trash: boolean, history: boolean, };

export type Action = "view_tools" | "authenticate" | "reauthenticate" | "clear_authentication" | "reconnect" | "enable" | "disable" | "edit" | "remove";

/**
 * Makes a folder of Markdown files a source.
 */
export type AddNoteFolder = { path: string, };

/**
 * Adds a server, switched off.
 */
export type AddServer = { draft: Draft, };

/**
 * The MCP client behind a request.
 */
export type Agent = { capabilities: JsonValue, 
/**
 * It speaks 2026-07-28 or later, and so handles `input_required` results itself.
 */
is_stateless: boolean, };

/**
 * What a service wrote in reply to the query, in Markdown.
 */
export type Answer = { source: string, title: string, text: string, };

/**
 * The agent's result for an `Aside::Question`; without one the question is declined.
 */
export type AnswerQuestion = { id: number, result: JsonValue | null, };

export type AppCall = { "kind": "result", "value": JsonValue } | { "kind": "warning", "value": string };

export type AppChange = { file: string, 
/**
 * `None` if there is nothing to change.
 */
diff: Diff | null, notes: Array<string>, 
/**
 * Where the file as it was is kept, once the change is made.
 */
backup: string | null, };

export type AppPage = { html: string, 
/**
 * The content security policy to serve it under.
 */
policy: string, 
/**
 * The origins that the policy lets it reach.
 */
addresses: Array<string>, 
/**
 * What else it declared, each with the reason why it is not allowed.
 */
refused: Array<string>, 
/**
 * Patchbay's own, to greet the view with.
 */
host_version: string, };

export type AppServer = { name: string, 
/**
 * Its command line or URL, with secrets masked.
 */
target: string, 
/**
 * Such as "Also on in Patchbay".
 */
status: string, is_new: boolean, 
/**
 * It is on both here and there, so a connected app gets its tools twice.
 */
is_doubled: boolean, 
/**
 * Why it cannot be moved, if it cannot.
 */
stays: string | null, };

export type AppState = "not_found" | "disconnected" | "connected" | "outdated" | "unreadable" | "sharing";

/**
 * What a server says while it works on a request.
 */
export type Aside = { "notification": JsonValue } | { "question": { id: number, request: JsonValue, } };

/**
 * A call of a tool, or the reading of a prompt or a resource.
 */
export type Call = { 
/**
 * Counts up from 1 in each hub, as calls begin.
 */
id: number, 
/**
 * When it began, in milliseconds since the Unix epoch.
 */
at: number, 
/**
 * An agent's MCP client name, or words such as "the window".
 */
client: string, 
/**
 * The client's folder, with `~` for the home folder.
 */
project: string, 
/**
 * Patchbay made it on the client's behalf, to search or change a memory.
 */
for_memory: boolean, 
/**
 * None for the gateway's own tools, and for a name that no server has.
 */
server: string | null, kind: CallKind, 
/**
 * The tool's or prompt's name, or the resource's URI.
 */
name: string, outcome: CallOutcome, 
/**
 * Set once it has ended. It includes any wait for the server to connect.
 */
duration_ms: number | null, 
/**
 * Why it failed or was refused, in Patchbay's words. What a server answered is a detail.
 */
reason: string | null, };

/**
 * Both are cut short, and their secrets are masked.
 */
export type CallDetails = { arguments: JsonValue, 
/**
 * The MCP result or JSON-RPC error, or null if none has come.
 */
result: JsonValue, };

/**
 * Runs a tool that the server lets its views call, at most once; one with a warning only if `confirmed`.
 */
export type CallFromAppView = { name: string, tool: string, arguments: { [key in string]: JsonValue }, confirmed: boolean, };

export type CallKind = "tool" | "prompt" | "resource";

export type CallOutcome = "running" | "ok" | "tool_error" | "failed" | "refused" | "cancelled" | "unknown";

/**
 * Runs a tool at most once, and replies with the MCP result. If the server asks for input it
 * gets `answers` and its own defaults; without `answers` it is declined.
 */
export type CallTool = { name: string, tool: string, arguments: { [key in string]: JsonValue }, answers: { [key in string]: JsonValue } | null, };

export type Calls = { 
/**
 * Every call that is under way.
 */
running: Array<Call>, 
/**
 * Those that have ended since the last update, in that order.
 */
ended: Array<Call>, 
/**
 * How many ended calls the hub keeps. A watcher should forget as it does.
 */
kept: number, };

export type Completable = { "prompt": string } | { "template": string };

/**
 * What the server suggests for one of the `arguments` typed so far. Nothing, if it cannot complete.
 */
export type CompleteArgument = { name: string, of: Completable, argument: string, arguments: { [key in string]: string }, };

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
 * Replies with the new note's id, if the source tells it.
 */
export type CreateNote = { source: string, draft: NoteDraft, };

export type Diff = { 
/**
 * Each run of changes, with a few lines around it. None if every line is the same.
 */
hunks: Array<Array<DiffLine>>, 
/**
 * How many more lines a very long difference has.
 */
omitted: number, };

export type DiffLine = { change: LineChange, 
/**
 * From 1, in the old text for a removed line and otherwise in the new.
 */
number: number, text: string, };

/**
 * Stops offering these servers back. They stay in the history.
 */
export type DismissVanished = { names: Array<string>, };

/**
 * A server as the user types it. Only the fields of its transport count.
 */
export type Draft = { name: string, transport: Transport, command: string, args: Array<string>, env: Array<[string, string]>, url: string, headers: Array<[string, string]>, };

/**
 * Fails with `Conflict` unless the note is still at `version`.
 */
export type EditNote = { source: string, id: string, version: string, draft: NoteDraft, };

/**
 * Changes, and perhaps renames, the server `name`.
 */
export type EditServer = { name: string, draft: Draft, };

export type Editable = { version: string, 
/**
 * The text to edit. For a file that is all of it, title and front matter too.
 */
text: string, 
/**
 * Whether the title and tags are edited apart from the text.
 */
has_fields: boolean, };

/**
 * A code exists only where a caller branches on it.
 */
export type ErrorCode = "invalid" | "conflict" | "needs_sign_in" | "hub_gone" | "hub_older" | "outcome_unknown" | "failed";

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
 * The `patchbay call` line that does the same as `RunTool`, for a POSIX shell.
 */
export type GetCallCommand = { name: string, tool: string, arguments: string, };

/**
 * Nothing unless details were on during the call, and are still kept.
 */
export type GetCallDetails = { id: number, };

/**
 * A server's entry for the edit form. Unless `show_secrets` is set its secrets are masked, and
 * `EditServer` keeps each masked value that comes back unchanged.
 */
export type GetDraft = { name: string, show_secrets: boolean, };

/**
 * The instructions of the servers that have connected before, without waiting for any.
 */
export type GetInstructions = { server: string | null, };

/**
 * The MCP result. An argument that is not a string is sent as its JSON.
 */
export type GetPrompt = { name: string, prompt: string, arguments: { [key in string]: JsonValue }, };

/**
 * The state now or, with `settled`, once no server is connecting.
 */
export type GetState = { settled: boolean, };

/**
 * The MCP tool object.
 */
export type GetTool = { name: string, tool: string, };

export type GetVersion = { id: number, };

export type Hit = { source: string, id: string, title: string, snippet: Array<Span>, 
/**
 * The words that matched, as the note spells them.
 */
matches: Array<string>, tags: Array<string>, 
/**
 * The project or folder.
 */
place: string | null, date: number | null, 
/**
 * The whole Markdown: for the best hits from depth 2, and for what `ReadNote` cannot fetch.
 */
text: string | null, 
/**
 * Whether `ReadNote` can fetch it.
 */
readable: boolean, trashed: boolean, 
/**
 * The other sources that hold the same note.
 */
also_in: Array<string>, 
/**
 * The title of the hit whose link led here, for a note that did not match by itself.
 */
linked_from: string | null, };

/**
 * A failure, worded for the user: what went wrong and what to do about it.
 */
export type HubError = { code: ErrorCode, message: string, 
/**
 * The form field at fault, so that the message can stand beside it.
 */
field: string | null, };

/**
 * Adds the previewed servers that have these ids, all or none, and replies with their names.
 */
export type Import = { source: ImportSource, ids: Array<string>, activate: boolean, };

export type ImportPreview = { servers: Array<ImportedServer>, 
/**
 * The files and entries that could not be read, each with the reason.
 */
problems: Array<string>, };

export type ImportSource = { "type": "all_apps" } | { "type": "app", app: string, } | { "type": "file", path: string, app: string | null, } | { "type": "text", text: string, app: string | null, };

export type ImportedServer = { 
/**
 * The same for as long as the server is started or reached in the same way.
 */
id: string, 
/**
 * The name that it has, or will have, in Patchbay.
 */
name: string, 
/**
 * Its command line or URL, with secrets masked.
 */
target: string, 
/**
 * The apps or the file that have it.
 */
from: Array<string>, 
/**
 * False if Patchbay has it already.
 */
is_new: boolean, 
/**
 * It is off where it comes from, or lacks something, so importing never switches it on.
 */
stays_off: boolean, 
/**
 * What changes on the way, and what cannot be carried over.
 */
notes: Array<string>, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type KeptServer = { name: string, now: Standing, };

export type LineChange = "kept" | "added" | "removed";

/**
 * MCP prompt objects.
 */
export type ListPrompts = { name: string, };

export type ListResources = { name: string, };

/**
 * For each of a server's known tools: whether agents get it, and what it costs them.
 */
export type ListToolSwitches = { name: string, };

/**
 * MCP tool objects. Waits for a server that is connecting.
 */
export type ListTools = { name: string, };

/**
 * Newest first.
 */
export type ListVersions = Record<symbol, never>;

export type LogLine = { 
/**
 * Counts up from 1 for each server.
 */
number: number, at: number, origin: LogOrigin, text: string, };

export type LogOrigin = "patchbay" | "stderr" | "stdout";

export type MemoryUse = { 
/**
 * Resident memory, summed over the processes of all its instances.
 */
bytes: number, processes: number, };

export type News = { 
/**
 * Such as "MCP ready: a, b".
 */
announcements: Array<string>, 
/**
 * Each of `tools`, `prompts` and `resources` whose list has changed.
 */
changed: Array<string>, };

export type Note = { id: string, title: string, 
/**
 * Markdown, without the title and front matter.
 */
body: string, tags: Array<string>, place: string | null, date: number | null, 
/**
 * Set if `EditNote` can change it.
 */
editable: Editable | null, };

export type NoteDraft = { title: string, tags: Array<string>, text: string, };

export type NoteHistory = { source: string, id: string, };

/**
 * What a ready server has besides tools.
 */
export type Offers = { prompts: boolean, resources: boolean, 
/**
 * Changes when the server says that either list has.
 */
revision: number, };

export type OtherApp = { id: string, name: string, state: AppState, 
/**
 * Such as "Not connected · 3 servers".
 */
status: string, 
/**
 * The file that is used, or would be made.
 */
file: string, 
/**
 * Why it is outdated or unreadable.
 */
problem: string | null, notes: Array<string>, 
/**
 * What can lose the user's data, each with what to do.
 */
warnings: Array<string>, 
/**
 * Those that it runs by itself.
 */
servers: Array<AppServer>, 
/**
 * The servers that were moved out of it, and can be written back.
 */
moved: Array<string>, };

export type Outcome = { "result": JsonValue } | { "error": JsonValue };

export type PreviewImport = { source: ImportSource, };

export type PreviewWiring = { app: string, wiring: Wiring, };

/**
 * The `ui://` resource that the tool names.
 */
export type ReadAppView = { name: string, tool: string, };

/**
 * The MCP result of reading one of the server's resources.
 */
export type ReadFromAppView = { name: string, uri: string, };

/**
 * `id` may also be what stands inside a `[[link]]`. With no source, every folder is tried.
 */
export type ReadNote = { source: string | null, id: string, };

/**
 * The servers that a pasted command line, URL or JSON snippet describes.
 */
export type ReadPasted = { text: string, };

/**
 * The MCP result, for any address that the server knows, listed or not.
 */
export type ReadResource = { name: string, uri: string, };

export type Reconnect = { name: string, };

/**
 * Answers one of an agent's MCP requests.
 */
export type Relay = { server: string | null, agent: Agent, method: string, params: JsonValue, };

/**
 * Forgets a folder and its index. The files stay.
 */
export type RemoveNoteFolder = { source: string, };

export type RemoveSecret = { name: string, };

export type RemoveServer = { name: string, };

/**
 * Mends every repairable warning. Replies with the path of a copy of the file as it was.
 */
export type RepairConfig = Record<symbol, never>;

/**
 * MCP resource and resource template objects.
 */
export type Resources = { resources: Array<JsonValue>, templates: Array<JsonValue>, };

/**
 * Replies with the restored note's id.
 */
export type RestoreNote = { source: string, id: string, };

/**
 * Makes these entries what they were in the version `from`, or else when they were last seen.
 */
export type RestoreServers = { names: Array<string>, from: number | null, };

/**
 * Makes the whole file what it was.
 */
export type RestoreVersion = { id: number, };

export type Restored = { 
/**
 * What was done, in a sentence.
 */
message: string, 
/**
 * The version to restore to undo it, if the file has changed.
 */
undo: number | null, };

export type Results = { 
/**
 * Best first.
 */
hits: Array<Hit>, answers: Array<Answer>, sources: Array<Source>, };

export type Revision = { date: number | null, text: string, };

/**
 * Runs a tool at most once; one with a warning only if `confirmed`. The arguments and the MCP
 * result are JSON text, since JavaScript would round their long integers.
 */
export type RunTool = { name: string, tool: string, arguments: string, confirmed: boolean, };

export type Search = { 
/**
 * Words, "phrases" and the filters `tag:`, `folder:` and `scope:`. With no words, the newest
 * local notes are listed.
 */
query: string, 
/**
 * 1 is plain search, 2 adds answers and full texts, 3 adds deep analysis and linked notes.
 */
depth: number, limit: number, 
/**
 * Only these sources; all of them if empty.
 */
sources: Array<string>, };

/**
 * The results so far while sources answer, then the best `limit` hits of them all.
 */
export type SearchMemory = { search: Search, };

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
tools_revision: number, offers: Offers, 
/**
 * The server's own options, changed with `SetSetting`.
 */
options: Array<Setting>, };

export type ServerState = "disabled" | "connecting" | "ready" | "needs_sign_in" | "failed";

export type SetActive = { name: string, active: boolean, };

/**
 * Leaves a source out of every search, or takes it in again.
 */
export type SetExcluded = { source: string, excluded: boolean, };

/**
 * The client's MCP roots.
 */
export type SetRoots = { roots: Array<JsonValue>, };

/**
 * Keeps a value in the system keychain, and replies with the placeholder that reads it.
 */
export type SetSecret = { name: string, value: string, };

/**
 * As `SetSecret`, with the value that a server's entry has for one of its variables or headers.
 * The entry stays as it is.
 */
export type SetSecretFromEntry = { name: string, server: string, is_header: boolean, key: string, };

/**
 * Changes a setting or a server's option. An empty value brings back the default.
 */
export type SetSetting = { key: string, value: string, };

export type SetToolSwitch = { name: string, tool: string, on: boolean, };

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

export type Source = { name: string, 
/**
 * Such as "This computer".
 */
label: string, kind: SourceKind, 
/**
 * The folder's path, or the service and account.
 */
detail: string, state: SourceState, 
/**
 * The count of hits, or the state in a few words, such as "indexing 40%".
 */
status: string, error: string | null, can: Abilities, };

export type SourceKind = "jan" | "folder" | "server";

export type SourceState = "idle" | "waiting" | "searching" | "ready" | "needs_sign_in" | "rate_limited" | "failed" | "excluded";

export type Span = { text: string, marked: boolean, };

/**
 * How the file now compares with a kept entry.
 */
export type Standing = "same" | "different" | "missing";

export type State = { 
/**
 * The path of `mcp_config.json`, with `~` for the home folder.
 */
config_path: string, 
/**
 * Why the file cannot be read. The servers are then those of its last good version.
 */
config_error: string | null, warnings: Array<Warning>, vanished: Vanished | null, 
/**
 * The id of the file's latest version in the history.
 */
config_version: number, 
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

/**
 * Every tool, without its schemas.
 */
export type SummarizeTools = { name: string, };

/**
 * What a server says of a tool's effects.
 */
export type ToolMark = "read-only" | "destructive";

export type ToolSummary = { name: string, description: string, mark: ToolMark | null, 
/**
 * What the user must agree to before the tool runs.
 */
warning: string | null, };

export type ToolSwitch = { name: string, on: boolean, 
/**
 * An estimate of the context tokens that its definition takes.
 */
tokens: number, };

export type Transport = "stdio" | "http" | "sse";

/**
 * Replies with the id that `RestoreNote` takes.
 */
export type TrashNote = { source: string, id: string, };

/**
 * Puts back a server that `RemoveServer` took out. Its sign-in stays cleared.
 */
export type UndoRemove = { name: string, };

/**
 * Counts only the calls that the hub still keeps.
 */
export type Usage = { calls: number, 
/**
 * Tool errors, failures and unknown outcomes.
 */
errors: number, 
/**
 * Both are of the calls that a tool answered, well or badly.
 */
median_ms: number | null, slowest_ms: number | null, 
/**
 * The last few, newest first.
 */
recent: Array<Call>, };

/**
 * Servers that another program took out of the file, and that the user may want back.
 */
export type Vanished = { names: Array<string>, 
/**
 * Names them, in a sentence.
 */
message: string, };

export type Version = { 
/**
 * Counts up from 1, and is never used twice.
 */
id: number, 
/**
 * When Patchbay saw it, in milliseconds since the Unix epoch.
 */
at: number, 
/**
 * Such as "Another program".
 */
by: string, 
/**
 * Such as "Added git; switched off wiki".
 */
summary: string, 
/**
 * None if the file does not parse.
 */
server_count: number | null, };

export type VersionDetail = { version: Version, 
/**
 * Why it does not parse.
 */
problem: string | null, 
/**
 * The kept version before it.
 */
since: number | null, 
/**
 * From `since` to this version.
 */
change: Diff, 
/**
 * From the file as it is now to this version. None if that is the file now.
 */
restoring: Diff | null, servers: Array<KeptServer>, };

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
 * All the calls that are kept, then what has changed, a few times a second at most.
 */
export type WatchActivity = Record<symbol, never>;

/**
 * Every app that Patchbay knows, and again whenever one of their files changes.
 */
export type WatchApps = Record<symbol, never>;

/**
 * What an agent's user should be told, and which lists have changed.
 */
export type WatchGateway = { server: string | null, };

/**
 * The log so far, then each batch of new lines.
 */
export type WatchLog = { name: string, };

/**
 * What a server's processes hold, if it has any. They are measured only while this is open.
 */
export type WatchMemoryUse = { name: string, };

/**
 * An update once the subscription stands, then the parameters of each notification.
 */
export type WatchResource = { server: string | null, uri: string, };

/**
 * Up to `limit` hits of each source, and again whenever a source answers or a local note
 * changes. With `typing`, servers are asked only after a pause.
 */
export type WatchSearch = { search: Search, typing: boolean, };

/**
 * The state now, and again whenever it changes.
 */
export type WatchState = Record<symbol, never>;

/**
 * A summary of one server's calls, now and whenever it changes.
 */
export type WatchUsage = { name: string, };

/**
 * Changes the app's file as it is now, which may be later than the preview.
 */
export type Wire = { app: string, wiring: Wiring, };

export type Wiring = { "type": "connect", moving: Array<string>, } | { "type": "disconnect", write_back: boolean, };

export type Requests = {
  WatchActivity: { params: WatchActivity; update: Calls; reply: null };
  GetCallDetails: { params: GetCallDetails; update: null; reply: CallDetails | null };
  WatchUsage: { params: WatchUsage; update: Usage; reply: null };
  WatchMemoryUse: { params: WatchMemoryUse; update: MemoryUse | null; reply: null };
  WatchApps: { params: WatchApps; update: Array<OtherApp>; reply: null };
  PreviewImport: { params: PreviewImport; update: null; reply: ImportPreview };
  Import: { params: Import; update: null; reply: Array<string> };
  PreviewWiring: { params: PreviewWiring; update: null; reply: AppChange };
  Wire: { params: Wire; update: null; reply: AppChange };
  SummarizeTools: { params: SummarizeTools; update: null; reply: Array<ToolSummary> };
  GetTool: { params: GetTool; update: null; reply: JsonValue };
  RunTool: { params: RunTool; update: Aside; reply: string };
  GetCallCommand: { params: GetCallCommand; update: null; reply: string };
  ListPrompts: { params: ListPrompts; update: null; reply: Array<JsonValue> };
  GetPrompt: { params: GetPrompt; update: Aside; reply: JsonValue };
  ListResources: { params: ListResources; update: null; reply: Resources };
  ReadResource: { params: ReadResource; update: Aside; reply: JsonValue };
  CompleteArgument: { params: CompleteArgument; update: null; reply: Array<string> };
  ReadAppView: { params: ReadAppView; update: null; reply: AppPage };
  CallFromAppView: { params: CallFromAppView; update: null; reply: AppCall };
  ReadFromAppView: { params: ReadFromAppView; update: null; reply: JsonValue };
  GetInstructions: { params: GetInstructions; update: null; reply: string | null };
  WatchGateway: { params: WatchGateway; update: News; reply: null };
  Relay: { params: Relay; update: Aside; reply: Outcome };
  AnswerQuestion: { params: AnswerQuestion; update: null; reply: null };
  WatchResource: { params: WatchResource; update: JsonValue | null; reply: null };
  SetRoots: { params: SetRoots; update: null; reply: null };
  ListToolSwitches: { params: ListToolSwitches; update: null; reply: Array<ToolSwitch> };
  SetToolSwitch: { params: SetToolSwitch; update: null; reply: null };
  ListVersions: { params: ListVersions; update: null; reply: Array<Version> };
  GetVersion: { params: GetVersion; update: null; reply: VersionDetail };
  RestoreVersion: { params: RestoreVersion; update: null; reply: Restored };
  RestoreServers: { params: RestoreServers; update: null; reply: Restored };
  DismissVanished: { params: DismissVanished; update: null; reply: null };
  SearchMemory: { params: SearchMemory; update: Results; reply: Results };
  WatchSearch: { params: WatchSearch; update: Results; reply: null };
  SetExcluded: { params: SetExcluded; update: null; reply: null };
  AddNoteFolder: { params: AddNoteFolder; update: null; reply: null };
  RemoveNoteFolder: { params: RemoveNoteFolder; update: null; reply: null };
  ReadNote: { params: ReadNote; update: null; reply: Note };
  CreateNote: { params: CreateNote; update: null; reply: string | null };
  EditNote: { params: EditNote; update: null; reply: null };
  TrashNote: { params: TrashNote; update: null; reply: string };
  RestoreNote: { params: RestoreNote; update: null; reply: string };
  NoteHistory: { params: NoteHistory; update: null; reply: Array<Revision> };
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
  SetSecretFromEntry: { params: SetSecretFromEntry; update: null; reply: string };
  RemoveSecret: { params: RemoveSecret; update: null; reply: null };
};
