// Faults that users of other MCP clients have met, and that no test of a feature covers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { hostedServer } from "../fixtures/hosted-server.mjs";
import { Agent } from "../gateway/agent.mjs";
import { graphServer } from "../memory/support/search.mjs";
import { Home } from "../support/home.mjs";
import { reply } from "../support/http.mjs";
import { quirky } from "../support/servers.mjs";

test("a server that hangs and a tool with the type `int` cost an agent only themselves", async (t) => {
  const home = new Home(t);
  const tool = (name, count) => ({ name, inputSchema: { type: "object", properties: { count } } });
  const tools = [
    tool("good", { type: ["object", "null"], properties: { type: { type: "string" } }, default: { type: "int" } }),
    tool("plain", { type: "int" }),
    tool("nested", { anyOf: [{ type: "array", items: { type: ["null", "float"] } }] }),
  ];
  const before = ({ json }, response) =>
    json?.method === "tools/list" && reply(response, 200, { jsonrpc: "2.0", id: json.id, result: { tools } });
  home.writeConfig({ a: (await hostedServer(home, { before })).entry, hangs: quirky(`gate=${home.root}/never`) });
  await home.ok(["settings", "gateway_wait_seconds", "1"]);
  assert.equal(await home.call("a", "plain"), "done");

  assert.deepEqual(await (await Agent.start(home)).toolNames(), ["a__good", "memory_search", "memory_get"]);
  assert.match(await home.ok(["logs", "a"]), /“plain”: JSON Schema has no type "int"\n.*“nested”.*"float"/);
});

test("a 400 that is a newer server's own error is told, and not taken for HTTP+SSE", async (t) => {
  const home = new Home(t);
  const error = { code: -32020, message: "Header mismatch" };
  const server = await hostedServer(home, {
    before: ({ json }, response) => reply(response, 400, { jsonrpc: "2.0", id: json?.id, error }),
  });
  home.writeConfig({ wiki: { url: server.url, active: true } });
  assert.match((await home.settled()).wiki.error, /Header mismatch/);
  assert.deepEqual(new Set(server.requests.map(({ method }) => method)), new Set(["POST"]));
});

test("two memory servers on one file are warned of while both are on", async (t) => {
  const home = new Home(t);
  const elsewhere = { ...quirky(), env: { MEMORY_FILE_PATH: join(home.root, "other.jsonl") } };
  home.writeConfig({ first: graphServer(home), second: graphServer(home), elsewhere });
  const hub = await home.attach();
  const { warnings } = await hub.ask("GetState", { settled: false });
  assert.equal(warnings.length, 1);
  assert.match(warnings[0].message, /“second” and “first” have the same MEMORY_FILE_PATH/);
  await home.ok(["disable", "second"]);
  await hub.untilState((state) => state.warnings.length === 0);
});
