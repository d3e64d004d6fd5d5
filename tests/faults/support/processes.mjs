import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { patchbay } from "../../support/home.mjs";
import { HubClient } from "../../support/hub.mjs";
import { bounded } from "../../support/wait.mjs";

/** A process that asks for more than 256 MiB is refused it, and aborts. */
export const MEMORY_CAP = `--data=${256 << 20}`;

/** Every living process that runs in this scratch home, with its arguments. */
export function processesOf(home) {
  return readdirSync("/proc").flatMap((pid) => {
    const list = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0");
    try {
      return Number(pid) && list("environ").includes(`HOME=${home.root}`)
        ? [{ pid: Number(pid), args: list("cmdline") }]
        : [];
    } catch {
      return [];
    }
  });
}

export const hubsOf = (home) => processesOf(home).filter(({ args }) => args[1] === "hub" && args[2] === "run");

/** A field of the process's status, such as `RssAnon` or `VmHWM`, in MiB. */
export function memoryOf(pid, field) {
  return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s*(\\d+)`)[1]) / 1024;
}

export const openFilesOf = (pid) => readdirSync(`/proc/${pid}/fd`).length;

/** Sets a running process's resource limits, given as flags of `prlimit`. */
export function limit(pid, ...limits) {
  execFileSync("prlimit", [`--pid=${pid}`, "--core=0", ...limits]);
}

/** Starts `patchbay` under resource limits. `done` resolves to `{ code, signal, stderr }`. */
export function spawnLimited(home, limits, args) {
  const child = spawn("prlimit", ["--core=0", ...limits, patchbay, ...args], { cwd: home.project, env: home.env });
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr += text;
  });
  child.stdout.resume();
  child.stdin.on("error", () => {});
  const closed = once(child, "close").then(([code, signal]) => ({ code, signal, stderr }));
  return { child, done: bounded(closed, () => `patchbay ${args.join(" ")}: ${stderr}`) };
}

/** A hub that is the test's own child, and a client of it. */
export async function startHub(home) {
  const hub = spawnLimited(home, [], ["hub", "run"]);
  await once(hub.child.stdout, "data");
  const greeting = { protocol: 1, project: home.project, env: home.env };
  return { ...hub, client: await HubClient.connect(join(home.data, "patchbay/run/hub.sock"), greeting) };
}
