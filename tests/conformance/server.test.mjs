import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { httpGateway } from "../gateway/agent.mjs";
import { Home } from "../support/home.mjs";
import { requiredScenarios, runSuite } from "./suite.mjs";

const fixture = { command: process.execPath, args: [join(import.meta.dirname, "fixture-server.mjs")], active: true };

/** The suite sends no token and the gateway always wants one, so this adds it. */
async function withToken(home, { url, token }) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    // The suite's own origin is the proxy's; any other is passed on to be refused.
    if (headers.origin === origin) headers.origin = new URL(url).origin;
    const onward = request(url, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on("error", () => {}).pipe(outgoing);
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => onward.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  home.onEnd(() => proxy.close().closeAllConnections());
  const origin = `http://127.0.0.1:${proxy.address().port}`;
  return `${origin}/mcp`;
}

for (const [revision, count] of [
  ["2025-11-25", 30],
  ["2026-07-28", 37],
]) {
  test(`the ${count} server scenarios of ${revision}`, async (t) => {
    const home = new Home(t);
    home.writeConfig({ fixture });
    await home.settled();
    const url = await withToken(home, await httpGateway(home, "--server", "fixture"));
    const assertPassed = await runSuite(home, ["server", "--url", url, "--requirements", revision]);
    const scenarios = requiredScenarios(revision, "server");
    assert.equal(scenarios.length, count);
    for (const scenario of scenarios) await t.test(scenario, () => assertPassed(scenario));
  });
}
