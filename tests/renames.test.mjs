import assert from "node:assert/strict";
import { test } from "node:test";
import { graphServer, search, states } from "./memory/support/search.mjs";
import { Home } from "./support/home.mjs";

test("a server that another program renames keeps its options, and stays out of searches", async (t) => {
  const home = new Home(t);
  const graph = graphServer(home, { Billing: ["monthly"] });
  const twin = { ...graph, active: false };
  const setting = async (key) => (await home.ok(["settings", key])).trim();
  async function assertFollowed(name) {
    assert.equal(states(await search(home, "billing"))[name], "excluded");
    const settings = ["memory_excluded", `servers.${name}.disabled_tools`, "servers.twin.disabled_tools"];
    assert.deepEqual(await Promise.all(settings.map(setting)), [name, "read_graph", ""]);
  }
  home.writeConfig({ first: graph, twin });
  await home.ok(["settings", "memory_excluded", "first"]);
  await home.ok(["settings", "servers.first.disabled_tools", "read_graph"]);

  // No hub has run yet.
  home.writeConfig({ second: graph, twin });
  await home.settled();
  await assertFollowed("second");

  home.writeConfig({ Second: { ...graph, type: "stdio" }, twin });
  await home.settled();
  await assertFollowed("Second");

  // In two saves, with the hub ending in between.
  home.writeConfig({ twin });
  await home.settled();
  await home.ok(["hub", "stop"]);
  home.writeConfig({ third: graph, twin });
  await home.settled();
  await assertFollowed("third");
  assert.deepEqual(await home.json(["activity"]), []);

  home.writeConfig({ other: { ...graph, env: { ...graph.env, MODE: "other" } }, twin });
  await home.settled();
  assert.equal(states(await search(home, "billing")).other, "ready");
  assert.equal(await setting("servers.other.disabled_tools"), "");
});
