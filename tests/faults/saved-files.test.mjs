// A policy, a note and settings as people save them. config.test.mjs does the same for the config.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { ServeHome } from "../serve/support.mjs";
import { Home } from "../support/home.mjs";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const FORMS = {
  clean: (text) => text,
  crlf: (text) => text.replaceAll("\n", "\r\n"),
  bom: (text) => `\ufeff${text}`,
  utf16,
  utf16BigEndian: (text) => utf16(text).swap16(),
  trailingSpaces: (text) => text.replaceAll("\n", " \t\n"),
  noLastLineEnd: (text) => text.trimEnd(),
};
const carriageReturns = (text) => text.replaceAll("\n", "\r");

test("a policy denies the same however it was saved, or stops with the cause", async (t) => {
  const home = await ServeHome.create(t);
  const policy = '# café\n[tools]\ndeny = ["web_*", "memory_*", "skill_*", "grep"]\n';
  const typed = { capitals: (text) => text.toUpperCase(), spaces: (text) => text.replace('"grep"', '" grep ", ') };
  for (const [name, save] of Object.entries({ ...FORMS, ...typed })) {
    home.policy(save(policy));
    assert.deepEqual(await (await home.serve()).names(), ["read", "ls", "find"], name);
  }
  for (const [content, cause] of [
    [Buffer.from(policy, "latin1"), /save it as UTF-8/],
    [carriageReturns(policy), /line 1: carriage return/],
    [policy.replace('"grep"', "“grep”"), /line 3: /],
  ]) {
    home.policy(content);
    assert.match(await home.fails(["serve"]), cause);
  }
});

test("a note has the same title, tags and text however it was saved", async (t) => {
  const home = new Home(t);
  const note = "---\ntitle: Café plan\ntags: [work, billing]\n---\nWe chose Postgres.\n\n- It is dull.\n";
  for (const [name, save] of Object.entries({ ...FORMS, carriageReturns })) {
    // Each in a folder of its own, as copies would fold into one hit.
    await home.ok(["settings", "memory_folders", home.write(`${name}/n.md`, save(note)).slice(0, -5)]);
    const [{ title, tags, snippet }] = (await home.json(["search", "postgres"])).hits;
    assert.deepEqual(
      [title, tags, snippet],
      ["Café plan", ["work", "billing"], "We chose Postgres. It is dull."],
      name,
    );
  }
});

test("a time limit that is no number is named, not passed over", async (t) => {
  const home = new Home(t);
  home.writeConfig({}, { toolCallTimeoutSeconds: "45s" });
  assert.match((await home.run(["list"])).stderr, /“toolCallTimeoutSeconds” is “45s”, which is not a number/);
});

test("a setting that was mistyped by hand is named", async (t) => {
  const home = new Home(t);
  for (const [settings, cause] of [
    [{ idle_seconds: "7" }, /settings\.json: idle_seconds: invalid type/],
    [{ servers: { git: { scope: "all" } } }, /settings\.json: servers\.git\.scope: unknown variant `all`/],
  ]) {
    home.write(join(home.data, "patchbay/settings.json"), JSON.stringify(settings));
    assert.match(await home.fails(["settings"]), cause);
  }
});
