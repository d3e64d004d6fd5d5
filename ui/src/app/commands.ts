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
  /** It is offered only once its verb is typed. */
  isDestructive?: boolean;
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
    isDestructive: id === "removeServer" || id === "trashNote",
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
      isDestructive: action === "remove" || action === "clear_authentication",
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

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/**
 * Those in which every typed word begins a word, in any order; best first. Fuzzy matching would let
 * Enter run an action on words that were meant for the memory search.
 */
export function matching(commands: Command[], query: string): Command[] {
  const typed: string[] = wordsOf(query);
  function rank({ label, about = "", status, isDestructive }: Command): number {
    const [name, owner] = [label.toLowerCase(), wordsOf(about)];
    if (name === query.toLowerCase()) return 4;
    if (typed.length === 0) return name.includes(query) ? 1 : 0;
    // “git server” must not remove it.
    if (isDestructive && !typed.some((word) => word.length > 2 && name.startsWith(word))) return 0;
    const own = [...wordsOf(name), ...owner];
    if (typed.every((word) => own.some((it) => it.startsWith(word)))) {
      // “reconnect git” means git, also where there is a github.
      return owner.length > 0 && typed.length > owner.length && owner.every((word) => typed.includes(word)) ? 3 : 2;
    }
    // Going to a server does no harm, so any part of its name or status will do.
    return status && typed.every((word) => `${name} server ${status.text.toLowerCase()}`.includes(word)) ? 1 : 0;
  }
  const ranked = commands.map((command) => ({ command, rank: rank(command) })).filter(({ rank }) => rank > 0);
  return ranked.sort((a, b) => b.rank - a.rank).map(({ command }) => command);
}
