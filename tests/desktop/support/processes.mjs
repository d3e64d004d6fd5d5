import { readdirSync, readFileSync } from "node:fs";

/** The running children of a process, as `{ pid, name }`. Linux cuts a name to 15 characters. */
export function childrenOf(parent) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const [, name, state, ppid] = readFileSync(`/proc/${pid}/stat`, "utf8").match(/^\d+ \((.*)\) (\S) (\d+)/s);
      return Number(ppid) === parent && state !== "Z" ? [{ pid: Number(pid), name }] : [];
    } catch {
      // The entry is no process, or has just ended.
      return [];
    }
  });
}
