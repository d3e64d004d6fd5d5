import { Cable, FileX, History, Plus, SearchX } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { Action, Draft, Server } from "../../api/generated";
import { useHubState } from "../../api/hooks";
import { usePreference } from "../../api/preferences";
import { ask } from "../../api/shell";
import { useActions } from "../../app/actions";
import { deferred } from "../../app/deferred";
import { useErrands } from "../../app/errands";
import { Button, IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { SearchField } from "../../components/Field";
import { KeyHints, withKey } from "../../components/Keys";
import { List } from "../../components/List";
import { report, toast } from "../../components/Toasts";
import { ConfigNotices } from "./ConfigNotices";
import type { Tab } from "./ServerDetail";
import { ServerRow } from "./ServerRow";
import { VanishedBanner } from "./VanishedBanner";

const FirstRun = deferred((code) => code.FirstRun);
const ServerDetail = deferred((code) => code.ServerDetail);
const ServerForm = deferred((code) => code.ServerForm);
const SignInDialog = deferred((code) => code.SignInDialog);
const HistoryDialog = lazy(() => import("./history/HistoryDialog"));

type OpenDialog =
  { kind: "form"; editing?: Draft; typed?: Draft[] } | { kind: "sign-in"; name: string } | { kind: "history" };

export function ServersView() {
  const { servers, config_path, config_error, config_version } = useHubState();
  const [filter, setFilter] = useState("");
  const [chosen, choose] = usePreference("server");
  const [tab, setTab] = useState<Tab>("overview");
  const [dialog, setDialog] = useState<OpenDialog>();

  const words = filter.toLowerCase().split(/\s+/);
  const shown = servers.filter(({ name, status }) =>
    words.every((word) => `${name} ${status.text}`.toLowerCase().includes(word)),
  );
  const selected = shown.find(({ name }) => name === chosen) ?? shown[0];

  function reveal(name: string) {
    setFilter("");
    choose(name);
  }

  async function remove(server: Server) {
    const { name } = server;
    const index = shown.indexOf(server);
    const neighbour = shown[index + 1] ?? shown[index - 1];
    await ask("RemoveServer", { name });
    if (neighbour) choose(neighbour.name);
    const signedIn = server.actions.includes("clear_authentication");
    toast(`Removed “${name}”${signedIn ? " and cleared its sign-in" : ""}.`, () =>
      ask("UndoRemove", { name }).then(() => reveal(name), report),
    );
  }

  async function perform(server: Server, action: Action): Promise<unknown> {
    const { name } = server;
    switch (action) {
      case "enable":
      case "disable":
        return ask("SetActive", { name, active: action === "enable" });
      case "reconnect":
        return ask("Reconnect", { name });
      case "authenticate":
      case "reauthenticate":
        return setDialog({ kind: "sign-in", name });
      case "clear_authentication":
        return ask("SignOut", { name });
      case "view_tools":
        return setTab("tools");
      case "edit":
        return setDialog({ kind: "form", editing: await ask("GetDraft", { name, show_secrets: false }) });
      case "remove":
        return remove(server);
    }
  }

  const run = (server: Server, action: Action) => void perform(server, action).catch(report);
  /** Runs the first of these that the hub allows for the selected server. */
  function allowed(...wanted: Action[]): (() => void) | undefined {
    const action = wanted.find((action) => selected?.actions.includes(action));
    return selected && action && (() => run(selected, action));
  }
  const add = () => setDialog({ kind: "form" });
  const showHistory = () => setDialog({ kind: "history" });
  const close = () => setDialog(undefined);

  useActions({
    addServer: add,
    showHistory,
    toggleServer: allowed("enable", "disable"),
    editServer: allowed("edit"),
    removeServer: allowed("remove"),
    reconnectServer: allowed("reconnect"),
    signIn: allowed("authenticate", "reauthenticate"),
    showTools: allowed("view_tools"),
    showOverview: () => setTab("overview"),
    showLog: () => setTab("log"),
  });

  useErrands("servers", (errand) => {
    if ("unsaved" in errand) return setDialog({ kind: "form", ...errand.unsaved });
    const { name, action } = errand;
    const server = servers.find((server) => server.name === name);
    reveal(name);
    if (action && server?.actions.includes(action)) run(server, action);
  });

  const addButton = (label: string) => (
    <Button variant="primary" icon={Plus} title={withKey("Add a server", "addServer")} onClick={add}>
      {label}
    </Button>
  );
  const historyButton = config_version > 1 && (
    <Button icon={History} onClick={showHistory}>
      History
    </Button>
  );

  return (
    <>
      <ConfigNotices onShowHistory={showHistory} />
      <VanishedBanner />
      {servers.length > 0 ? (
        <div className="split">
          <div className="list-pane">
            <div className="toolbar">
              <SearchField label="Filter servers" placeholder="Filter" value={filter} onChange={setFilter} />
              <IconButton
                icon={History}
                label="History"
                title={withKey("History", "showHistory")}
                onClick={showHistory}
              />
              {addButton("Add")}
            </div>
            <List label="Servers" ids={shown.map(({ name }) => name)} selected={selected?.name} onSelect={choose}>
              {shown.map((server) => (
                <ServerRow key={server.name} server={server} selected={server === selected} onSelect={choose} />
              ))}
            </List>
            {!selected && <div className="grow" />}
            <KeyHints
              hints={{ toggleServer: "toggle", addServer: "add", editServer: "edit", removeServer: "remove" }}
            />
          </div>
          {selected ? (
            <ServerDetail server={selected} tab={tab} onTab={setTab} run={(action) => run(selected, action)} />
          ) : (
            <Empty icon={SearchX} title="No server matches" text="The filter looks at names and statuses.">
              <Button onClick={() => setFilter("")}>Clear the filter</Button>
            </Empty>
          )}
        </div>
      ) : config_error ? (
        <Empty
          icon={FileX}
          title="No servers to show"
          text="They appear here as soon as the file is mended and saved."
        />
      ) : (
        <FirstRun onAdd={add} extra={historyButton}>
          <Empty
            icon={Cable}
            title="No servers yet"
            text={
              <>
                Paste a command line, a URL or the JSON from a server’s README. Patchbay shares your servers with Jan,
                in <code>{config_path}</code>.
              </>
            }
          >
            {addButton("Add a server")}
            {historyButton}
          </Empty>
        </FirstRun>
      )}
      {dialog?.kind === "form" && <ServerForm {...dialog} onSaved={reveal} onClose={close} />}
      {dialog?.kind === "sign-in" && <SignInDialog name={dialog.name} onClose={close} />}
      <Suspense>{dialog?.kind === "history" && <HistoryDialog onClose={close} />}</Suspense>
    </>
  );
}
