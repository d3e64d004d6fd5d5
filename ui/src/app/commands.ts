// What the command palette offers, and how typed words choose among it.

import { BookOpenText, ChevronRight, type LucideIcon } from "lucide-react";
import type { Server, Status } from "../api/generated";
import { actionLooks } from "../features/servers/actionLooks";
import { type Action, type ActionId, actions, isAvailable, runAction } from "./actions";
import { sendErrand, showView } from "./errands";
import { views } from "./views";

export type Command = {
  id: string;
  icon: LucideIcon;
  label: string;
  /** What it belongs to: a group of actions, or a server. */
  about?: string;
  status?: Status;
  key?: string;
  run: () => void;
};

const iconOfView = (wanted: (view: (typeof views)[number]) => boolean) => views.find(wanted)?.icon ?? ChevronRight;

/** The table's actions that apply now, or would once their view is shown. */
export function actionCommands(): Command[] {
  const table = Object.entries(actions) as [ActionId, Action][];
  const offered = table.filter(
    ([id, { group, view }]) => group !== "Lists" && id !== "showPalette" && (view || isAvailable(id)),
  );
  return offered.map(([id, { group, label, keys, view }]) => ({
    id,
    icon: iconOfView((it) => it.action === id || it.label === group),
    label,
    about: group === "Window" ? undefined : group,
    key: keys[0],
    run() {
      if (view && !isAvailable(id)) showView(view);
      runAction(id);
    },
  }));
}

export function serverCommands(servers: Server[]): Command[] {
  const icon = iconOfView(({ id }) => id === "servers");
  return servers.map(({ name, status }) => ({
    id: JSON.stringify([name]),
    icon,
    label: name,
    status,
    run: () => sendErrand("servers", { name }),
  }));
}

/** Each server's allowed actions, and its calls. */
export function serverActionCommands(servers: Server[]): Command[] {
  const icon = iconOfView(({ id }) => id === "activity");
  return servers.flatMap(({ name, actions }) => [
    ...actions.map((action) => ({
      id: JSON.stringify([name, action]),
      icon: actionLooks[action].icon,
      label: actionLooks[action].label,
      about: name,
      run: () => sendErrand("servers", { name, action }),
    })),
    {
      id: JSON.stringify([name, "calls"]),
      icon,
      label: "Show calls",
      about: name,
      run: () => sendErrand("activity", { server: name }),
    },
  ]);
}

export function memoryCommand(query: string): Command {
  return {
    id: "search memory",
    icon: BookOpenText,
    label: `Search memory for “${query}”`,
    run: () => sendErrand("memory", { query }),
  };
}

/**
 * Those that hold every word, in any order; best first. Looser matching would let Enter run
 * “Remove server” on words that were meant for the memory search.
 */
export function matching(commands: Command[], query: string): Command[] {
  const words = query.toLowerCase().split(/\s+/);
  const rank = ({ label, about = "", status }: Command) => {
    const names = [label.toLowerCase(), about.toLowerCase()];
    const text = ` ${names.join(" ")} ${status?.text.toLowerCase() ?? ""}`;
    if (!words.every((word) => text.includes(word))) return 0;
    if (names[0] === words.join(" ")) return 4;
    // “reconnect git” means git, also where there is a github.
    if (words.length > 1 && words.every((word) => `${text} `.includes(` ${word} `))) return 3;
    return words.every((word) => text.includes(` ${word}`)) ? 2 : 1;
  };
  const ranked = commands.map((command) => ({ command, rank: rank(command) })).filter(({ rank }) => rank > 0);
  return ranked.sort((a, b) => b.rank - a.rank).map(({ command }) => command);
}
