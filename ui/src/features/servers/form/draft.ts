import type { Draft } from "../../../api/generated";

export type Pair = [string, string];

export const blank: Draft = { name: "", transport: "stdio", command: "", args: [], env: [], url: "", headers: [] };

/** Leaves out the rows that were added and never filled in. An empty argument is still an argument. */
export function withoutBlankPairs(draft: Draft): Draft {
  const filled = (pairs: Pair[]) => pairs.filter(([key, value]) => key || value);
  return { ...draft, env: filled(draft.env), headers: filled(draft.headers) };
}

/** Ends in random digits, so that it replaces no secret that a saved entry reads, even if the form is cancelled. */
export function newSecretName(server: string, key: string): string {
  const words = `${server} ${key}`.slice(-80).match(/[\w-]+/g) ?? [];
  return [...words, crypto.randomUUID().slice(0, 6)].join(".");
}

/**
 * Shows or hides secrets. `from` and `to` are the saved entry in its masked and plain forms; each
 * value that the user has not changed takes its other form.
 */
export function swapUnchanged(draft: Draft, from: Draft, to: Draft): Draft {
  const swapPairs = (field: "env" | "headers") =>
    draft[field].map(([key, value]): Pair => {
      const index = from[field].findIndex((pair) => pair[0] === key && pair[1] === value);
      return to[field][index] ?? [key, value];
    });
  // Two secrets have the same mask, so the nth of them stands for the nth in the saved entry.
  const unmatched: (string | undefined)[] = [...from.args];
  const swapArgument = (argument: string) => {
    const index = unmatched.indexOf(argument);
    if (index < 0) return argument;
    unmatched[index] = undefined;
    return to.args[index] ?? argument;
  };
  return {
    ...draft,
    command: draft.command === from.command ? to.command : draft.command,
    url: draft.url === from.url ? to.url : draft.url,
    args: draft.args.map(swapArgument),
    env: swapPairs("env"),
    headers: swapPairs("headers"),
  };
}
