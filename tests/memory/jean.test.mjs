import assert from "node:assert/strict";
import { test } from "node:test";
import { Home } from "../support/home.mjs";
import { ANALYSIS, ANSWER, DocumentedJean, Jean, USER } from "./support/jean.mjs";
import { search } from "./support/search.mjs";
import { tool } from "./support/service.mjs";

const API_KEY = { "X-Api-Key": "key" };

async function start(t, jean, headers) {
  const home = new Home(t);
  await jean.listen(home);
  home.writeConfig({ mind: jean.entry({ ...jean.headers, ...headers }) });
  return home;
}

for (const [form, create, headers] of [
  ["the standard form", () => new Jean()],
  ["the API key's profile", () => new Jean(), API_KEY],
  ["the documented form as JSON", () => new DocumentedJean({ streams: false })],
  ["the documented form as SSE", () => new DocumentedJean({ streams: true })],
]) {
  test(`each depth adds its part and writes nothing, in ${form}`, async (t) => {
    const jean = create();
    const home = await start(t, jean, headers);
    for (const [depth, answers] of [
      ["1", undefined],
      ["2", [ANSWER]],
      ["3", [ANSWER, ANALYSIS]],
    ]) {
      const found = await search(home, "which database do I like?", "--depth", depth);
      assert.deepEqual(
        found.hits.map(({ id, snippet }) => [id, snippet]),
        [["m1", "Prefers Postgres for anything with money in it"]],
      );
      assert.deepEqual(
        found.answers?.map(({ text }) => text),
        answers,
      );
    }
    assert.deepEqual(jean.writes, []);
    assert.equal(
      jean.otherForm > 0,
      jean instanceof DocumentedJean,
      "the standard form comes first, and alone if it works",
    );
  });
}

test("a server whose only search might save the query is not searched, even if the user picks it", async (t) => {
  const withoutDepth = Object.assign(new Jean(), { tools: [tool("jean_memory", { "user_message*": "string" })] });
  for (const [jean, headers] of [[withoutDepth], [new DocumentedJean({ streams: false }), API_KEY]]) {
    const home = await start(t, jean, headers);
    await home.ok(["settings", "servers.mind.search_tool", "jean_memory"]);
    assert.equal((await search(home, "my secret", "--depth", "3")).sources[1].state, "failed");
    assert.deepEqual(jean.calls, []);
  }
});

test("a deep search outlasts the tool call limit", async (t) => {
  const jean = new Jean();
  const home = await start(t, jean);
  home.writeConfig({ mind: jean.entry() }, { toolCallTimeoutSeconds: 1 });
  await home.settled();
  const release = jean.hold();
  const deep = search(home, "databases", "--depth", "3");
  for (const _ of [1, 2])
    await home.fails(["call", "mind", "jean_memory", '{"user_message":"","is_new_conversation":true}']);
  release();
  assert.equal((await deep).answers.length, 2);
});

test("a note is saved only when asked for", async (t) => {
  const jean = new Jean();
  const home = await start(t, jean);
  await home.ok(["note", "add", "Tea", "Sencha", "--source", "mind"]);
  assert.deepEqual(jean.writes, [{ name: "store_document", args: { title: "Tea", content: "Sencha" } }]);
});

test("the user's part of the address shows in no result or error", async (t) => {
  const jean = new Jean();
  const home = await start(t, jean);
  await home.settled();
  jean.handle = (_message, request) => request.socket.destroy();
  const { stdout, stderr } = await home.run(["search", "databases", "--json"]);
  assert.equal(JSON.parse(stdout).sources[1].state, "failed");
  assert.ok(!(stdout + stderr).includes(USER), stdout);
});
