import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Agent, httpGateway } from "../gateway/agent.mjs";
import { Home } from "../support/home.mjs";
import { eventually } from "../support/wait.mjs";
import { nested, onEveryTransport, onStdio } from "./support/large-server.mjs";
import { hubsOf, limit, MEMORY_CAP, memoryOf } from "./support/processes.mjs";
import { MIB, size, times } from "./support/sizes.mjs";

const TOO_MANY_MIB = size(17, 1024);
/** The levels of a reply or a call that lie around the part which the tests nest. */
const ENVELOPE = 3;

/** An agent and a hub, both under the memory cap. `peaks` fails if either has ended. */
async function capped(t, home, servers) {
  // A refusal that waited for the call's time limit would outlast the test's own.
  home.writeConfig(servers, { toolCallTimeoutSeconds: 600 });
  await home.settled();
  const agent = await Agent.start(home);
  const pids = { hub: hubsOf(home)[0].pid, gateway: agent.child.pid };
  for (const pid of Object.values(pids)) limit(pid, MEMORY_CAP);
  const peak = ([name, pid]) => `${name} ${memoryOf(pid, "VmHWM").toFixed()} MiB`;
  return { agent, peaks: () => t.diagnostic(`peak: ${Object.entries(pids).map(peak).join(", ")}`) };
}

test("on every transport a result of 10 MiB arrives, and one too large or too deep fails only its call", async (t) => {
  const home = new Home(t);
  const servers = await onEveryTransport(home);
  const { agent, peaks } = await capped(t, home, servers);
  for (const name of Object.keys(servers)) {
    const call = (args) => agent.call(`${name}__t0`, args);
    assert.equal(await call({ levels: 120 - ENVELOPE }), "0", name);
    for (const levels of [121 - ENVELOPE, 127 - ENVELOPE, 100_000])
      assert.match(await call({ levels }), /nested deeper than the limit of 120 levels/, name);
    assert.match(await call({ mebibytes: TOO_MANY_MIB }), /larger than the limit of 16 MiB/, name);
    const mebibytes = size(name === "stdio" ? 10 : 1, 10);
    await eventually(`${name} to answer`, async () => (await call({ mebibytes })).length === 1 + mebibytes * MIB);
  }
  peaks();
});

test("an agent's message that is too large, too deep or no JSON is refused, and its session goes on", async (t) => {
  const home = new Home(t);
  const { agent, peaks } = await capped(t, home, { a: onStdio() });
  const { stdin } = agent.child;
  /** With the id last, as the TypeScript SDK sends it. */
  const callWith = async (id, ...pieces) => {
    const start = '{"method":"tools/call","params":{"name":"a__t0","arguments":{"words":';
    for (const piece of [start, ...pieces, `}},"jsonrpc":"2.0","id":"${id}"}\n`])
      stdin.write(piece) || (await once(stdin, "drain"));
    const line = await eventually(`the reply ${id}`, () => agent.output.stdout.match(`.*"id":"${id}".*\n`));
    const { result, error } = JSON.parse(line);
    return error?.message ?? result.content[0].text;
  };
  const text = (mebibytes) => ['"', ...Array(mebibytes).fill("x".repeat(MIB)), '"'];
  assert.match(await callWith("large", ...text(TOO_MANY_MIB)), /larger than the limit of 16 MiB. Nothing ran/);
  for (const levels of [121 - ENVELOPE, 127 - ENVELOPE, 100_000])
    assert.match(await callWith(levels, nested(levels)), /nested deeper than the limit of 120 levels/);
  assert.match(await callWith("broken", "NaN"), /is not JSON/);

  assert.equal(await callWith("deep", nested(120 - ENVELOPE)), "1");
  assert.equal(await callWith("half an emoji", '"\\ud83d"'), "1");
  assert.equal(await callWith("long", ...text(size(1, 10))), String(size(1, 10) * MIB));
  peaks();

  assert.match(await home.fails(["call", "a", "t0", `{"words":${nested(126)}}`]), /nested deeper than the limit/);
  const { url, token } = await httpGateway(home);
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  assert.equal((await fetch(url, { method: "POST", headers, body: text(16).join("") })).status, 413);
});

test("5,000 tools are served, and a list without end costs only itself", async (t) => {
  const home = new Home(t);
  const endless = { page: size(5000, 100), bytes: 1 };
  const { agent, peaks } = await capped(t, home, {
    many: onStdio({ tools: { count: 5000 }, prompts: { count: 3 }, resources: { count: 3 } }),
    others: onStdio({ tools: { count: 1 }, prompts: endless, resources: endless }),
  });
  assert.equal((await agent.toolNames()).filter((name) => name.startsWith("many__")).length, 5000);
  assert.equal(await agent.call("many__t4999"), "0");
  for (const kind of ["prompts", "resources"]) {
    await eventually(`the ${kind} to be left out`, async () => {
      assert.equal((await agent.request(`${kind}/list`)).result[kind].length, 3);
      return (await home.ok(["logs", "others"])).includes(`goes on past 20000 ${kind}`);
    });
  }
  peaks();
});

test("tools past the limit of their number, pages or bytes fail only their server", async (t) => {
  const home = new Home(t);
  const endless = { number: { bytes: 1 }, ...size({}, { pages: { page: 0 }, bytes: { page: 4, bytes: MIB } }) };
  await home.ok(["status"]);
  const [{ pid }] = hubsOf(home);
  // Only the hub's own limit, which the servers that it starts can raise again.
  limit(pid, `${MEMORY_CAP}:`);
  for (const [name, tools] of Object.entries(endless)) {
    const uncapped = ({ command, args }) => ({ command: "prlimit", args: ["--data=unlimited", command, ...args] });
    const entry = (lists) => ({ ...uncapped(onStdio(lists)), active: true });
    home.writeConfig({ good: entry(), [name]: entry({ tools }) });
    const status = await home.settled();
    assert.match(status[name].error, /goes on past 20000 tools or pages, or 64 MiB/);
    assert.equal(status.good.state, "ready");
  }
  t.diagnostic(`peak: hub ${memoryOf(pid, "VmHWM").toFixed()} MiB`);
});

test("a client's 1,025th request is refused until another has ended", async (t) => {
  const hub = await new Home(t).attach();
  const [first] = times(1024, () => hub.start("WatchState"));
  await assert.rejects(hub.ask("GetState", { settled: false }), /More than 1024 requests/);
  first.cancel();
  assert.deepEqual((await hub.ask("GetState", { settled: false })).servers, []);
});
