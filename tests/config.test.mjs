import assert from "node:assert/strict";
import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Home } from "./support/home.mjs";
import { quirky, untilEnded } from "./support/servers.mjs";

const entry = { command: "x", args: [], active: false };
const clean = `${JSON.stringify({ mcpServers: { café: entry } }, null, 2)}\n`;

test("the data folder is found as Jan finds it, and the file is made at the first save", async (t) => {
  const home = new Home(t);
  const at = (path) => join(home.root, path);
  const savesIn = async (folder, env, ...flags) => {
    await home.ok(["list", ...flags], { env });
    assert.ok(!existsSync(at(folder)), `${folder} exists before a save`);
    await home.ok(["add", "a", "--command", "x", ...flags], { env });
    assert.equal(statSync(at(`${folder}/mcp_config.json`)).mode & 0o777, 0o600);
  };
  await savesIn(".local/share/Jan/data", { JAN_DATA_FOLDER: "", JAN_DATA_ROOT: "relative" });
  await savesIn("xdg/Jan/data", { XDG_DATA_HOME: at("xdg") });
  await savesIn("root/Nightly/data", { JAN_DATA_ROOT: at("root"), APP_NAME: "Nightly" });
  for (const [settings, folder] of [
    [".config/Jan", "oldest"],
    [".local/share/jan.ai.app", "older"],
    [".local/share/Jan", "chosen"],
  ]) {
    home.write(`${settings}/settings.json`, JSON.stringify({ data_folder: at(folder) }));
    await savesIn(folder);
  }
  await savesIn("variable", { JAN_DATA_FOLDER: at("variable") });
  await savesIn("project/flag", { JAN_DATA_FOLDER: at("variable") }, "--data-dir", "flag");
});

test("a file reads the same however it was saved, and an edit keeps that form", async (t) => {
  const home = new Home(t);
  home.write(home.configPath, clean);
  const expected = await home.json(["list"]);
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const forms = {
    crlf: [(text) => text.replaceAll("\n", "\r\n")],
    tabs: [(text) => text.replaceAll("  ", "\t").trimEnd()],
    oneLine: [(text) => text.replace(/\s/g, "")],
    bom: [(text) => `\ufeff${text}`, /byte order mark/],
    utf16: [utf16, /UTF-16/],
    utf16BigEndian: [(text) => utf16(text).swap16(), /UTF-16/],
    comments: [(text) => `/* mine */\n${text.replace("[],", "[], // none")}`, /has comments, and would overwrite it/],
    trailingComma: [(text) => text.replace("\n    }", ",\n    },"), /trailing comma/],
    letterCase: [(text) => text.replace("mcpServers", "mcpservers").replace("command", "Command"), /must be spelled/],
  };
  for (const [name, [save, warning = /^$/]] of Object.entries(forms)) {
    home.write(home.configPath, save(clean));
    assert.deepEqual(await home.json(["list"]), expected, name);
    assert.match((await home.run(["enable", "café"])).stderr, warning, name);
    assert.deepEqual(readFileSync(home.configPath), Buffer.from(save(clean.replace("false", "true"))), name);

    await home.ok(["repair"]);
    assert.deepEqual(home.readConfig(), { mcpServers: { café: { ...entry, active: true } } }, name);
  }
});

test("a file that cannot be read is never written, and the message says where the fault is", async (t) => {
  const home = new Home(t);
  for (const [content, cause] of [
    [clean.replace('"x",', '"x"'), /line 4, column \d+/],
    [clean.slice(0, -2), /line \d+, column \d+/],
    [Buffer.from(clean, "latin1"), /save it as UTF-8/],
    [Buffer.from(clean, "utf16le"), /save it as UTF-8/],
    ['{"mcpServers": []}', /must be an object/],
    ["[".repeat(100_000), /nesting/i],
    [" ".repeat(5 << 20), /larger than the limit/],
  ]) {
    home.write(home.configPath, content);
    for (const command of [["list"], ["status"], ["enable", "café"], ["add", "b", "--command", "x"], ["repair"]]) {
      assert.match(await home.fails(command), cause);
    }
    assert.deepEqual(readFileSync(home.configPath), Buffer.from(content));
  }
});

test("what Jan would misread is warned of", async (t) => {
  const home = new Home(t);
  const browser = { ...entry, official: true };
  home.writeConfig({
    unset: { command: "x", args: [] },
    exa: entry,
    bare: { url: "https://a.example", active: false },
    "Jan Browser MCP": browser,
  });
  const { stderr } = await home.run(["list"]);
  assert.match(stderr, /“unset” has no “active”.*Jan Desktop starts it/);
  assert.match(stderr, /“exa” is a name that Jan Desktop may overwrite/);
  assert.match(stderr, /“bare” cannot be used by Jan/);
  assert.doesNotMatch(stderr, /Browser/);
  assert.equal((await home.settled()).unset.state, "disabled");
  assert.match(await home.fails(["add", "Jan Browser MCP", "--command", "x"]), /Jan reserves/);
});

test("links and permissions survive an edit", async (t) => {
  const home = new Home(t);
  const real = home.write("dotfiles/mcp.json", clean);
  home.write(home.configPath, "");
  rmSync(home.configPath);
  symlinkSync("../../../../dotfiles/mcp.json", home.configPath);
  chmodSync(real, 0o640);
  const { ino } = statSync(real);
  await home.ok(["enable", "café"]);
  assert.ok(lstatSync(home.configPath).isSymbolicLink());
  assert.equal(statSync(real).mode & 0o777, 0o640);
  assert.notEqual(statSync(real).ino, ino, "the file is replaced, not rewritten");

  linkSync(real, join(home.root, "twin.json"));
  await home.ok(["disable", "café"]);
  assert.equal(home.read("twin.json"), clean);

  const hub = await home.attach();
  home.write(real, "{}");
  await hub.untilState(({ servers }) => servers.length === 0);
  chmodSync(real, 0o440);
  assert.match(await home.fails(["add", "a", "--command", "x"]), /read-only/);
});

test("thirty edits at once all land", async (t) => {
  const home = new Home(t);
  const hub = await home.attach();
  const names = Array.from({ length: 30 }, (_, at) => `s${at}`);
  const draft = (name) => ({ name, transport: "stdio", command: "x", args: [], env: [], url: "", headers: [] });
  const add = (name, at) =>
    at % 3 ? home.ok(["add", name, "--command", "x"]) : hub.ask("AddServer", { draft: draft(name) });
  await Promise.all(names.map(add));
  assert.deepEqual(Object.keys(home.readConfig().mcpServers).sort(), names.sort());
});

test("a bad entry is shown as bad and hides no other", async (t) => {
  const home = new Home(t);
  home.writeConfig({ number: 7, good: { ...quirky(), env: { PORT: 8080 } }, args: { command: "x", args: "-y" } });
  const status = await home.settled();
  assert.deepEqual(
    Object.values(status).map(({ state }) => state),
    ["failed", "ready", "failed"],
  );
  assert.match(status.args.error, /“args” must be a list/);
  assert.equal(JSON.parse(await home.call("good", "env")).PORT, "8080");
  await home.ok(["edit", "args", "--arg", "-y"]);
  await home.ok(["remove", "number"]);
  assert.equal((await home.settled()).args.state, "disabled");
});

test("outside edits apply live, and restart only what changed", async (t) => {
  const home = new Home(t);
  home.writeConfig({ kept: { ...quirky(), env: { A: "1", B: "2" } }, changed: quirky(), dropped: quirky() });
  const hub = await home.attach();
  const [kept, changed, dropped] = await Promise.all(
    ["kept", "changed", "dropped"].map((name) => home.call(name, "pid")),
  );

  const reworded = { description: "new words", ...quirky(), env: { B: "2", A: "1" } };
  home.writeConfig({ changed: quirky("other"), kept: reworded });
  await untilEnded(changed, dropped);
  await hub.untilServer("changed", "ready");

  renameSync(
    home.write(`${home.configPath}.tmp`, JSON.stringify({ mcpServers: { kept: reworded, added: quirky() } })),
    home.configPath,
  );
  await hub.untilServer("added", "ready");
  assert.equal(await home.call("kept", "pid"), kept);
});

test("a half-written file stops nothing, and a deleted one stops all", async (t) => {
  const home = new Home(t);
  home.writeConfig({ a: quirky() });
  const [hub, whole, pid] = [await home.attach(), home.read(home.configPath), await home.call("a", "pid")];
  for (const [part, cause] of [
    ["", /is empty/],
    [whole.slice(0, 40), /line \d+, column \d+/],
  ]) {
    home.write(home.configPath, part);
    await hub.untilState(({ config_error }) => cause.test(config_error));
    assert.equal(await home.call("a", "pid"), pid);
  }
  await assert.rejects(hub.ask("SetActive", { name: "a", active: false }), /line \d+, column \d+/);
  home.write(home.configPath, whole);
  await hub.untilState(({ config_error }) => config_error === null);
  assert.equal(await home.call("a", "pid"), pid);

  rmSync(home.configPath);
  await untilEnded(pid);
});
