// Agents through the gateway, beside agents that each start the three reference servers themselves.
// Usage: PATCHBAY_BINARIES=$PWD/target/release node tests/benchmarks/gateway.mjs
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { patchbay, referenceServer } from "../support/home.mjs";
import { inHome, median, processesIn, sum } from "./support.mjs";

const [AGENTS, CALLS, COMMANDS] = [5, 2000, 9];

async function timed(times, action) {
  const durations = [];
  while (durations.length < times) {
    const began = performance.now();
    await action();
    durations.push(performance.now() - began);
  }
  return durations;
}

/** The least that an MCP client can be, so that its own time hides nothing. */
async function connect(home, { command, args }) {
  const child = spawn(command, args, { cwd: home.project, env: home.env, stdio: ["pipe", "pipe", "ignore"] });
  home.onEnd(() => child.kill());
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let [id, waiting] = [0];
  createInterface({ input: child.stdout }).on("line", (line) => {
    const { method, result } = JSON.parse(line);
    if (!method) waiting(result);
  });
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting = resolve;
      send({ id: ++id, method, params });
    });
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  send({ method: "notifications/initialized" });
  return { request, tools: (await request("tools/list", {})).tools.map(({ name }) => name) };
}

async function measure(home, throughGateway) {
  const servers = {
    everything: referenceServer("everything"),
    files: referenceServer("filesystem", home.project),
    memory: referenceServer("memory"),
  };
  home.writeConfig(servers);
  const entries = throughGateway ? [{ command: patchbay, args: ["gateway"] }] : Object.values(servers);
  const agents = [];
  const starts = await timed(AGENTS, async () =>
    agents.push(await Promise.all(entries.map((entry) => connect(home, entry)))),
  );
  const [[{ request, tools }]] = agents;
  const echo = { name: tools.find((name) => name.endsWith("echo")), arguments: { message: "ping" } };
  return {
    "first agent, ms": starts[0],
    "further agent, ms": median(starts.slice(1)),
    "call, ms": median(await timed(CALLS, () => request("tools/call", echo))),
    "all memory, MiB": sum(processesIn(home), "mib"),
    ...(throughGateway && {
      "own memory, MiB": sum(
        processesIn(home).filter(({ name }) => name === "patchbay"),
        "mib",
      ),
      "command, ms": median(await timed(COMMANDS, () => home.call("everything", "echo", echo.arguments))),
    }),
  };
}

const [direct, gateway] = [await inHome((home) => measure(home, false)), await inHome((home) => measure(home, true))];
const short = (number) => (number ? Number(number.toPrecision(3)) : "");
const line = ([name, value]) => [
  name,
  { direct: short(direct[name]), gateway: short(value), ratio: short(value / direct[name]) },
];
console.table(Object.fromEntries(Object.entries(gateway).map(line)));
