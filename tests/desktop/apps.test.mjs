import assert from "node:assert/strict";
import test from "node:test";
import { SECRET } from "../apps/samples.mjs";
import { patchbay, referenceServer } from "../support/home.mjs";
import { Desktop } from "./support/desktop.mjs";

test("a first run imports servers, and a switch connects an app and undoes that", async (t) => {
  const desktop = await Desktop.start(t);
  const { command, args } = referenceServer("memory");
  const memory = { command, args, env: { KEY: SECRET } };
  const cursor = `// mine\r\n${JSON.stringify({ mcpServers: { memory, spare: { command: "true" } } }, null, 2)}`;
  desktop.write(".cursor/mcp.json", cursor);
  // Only the window has this variable: the hub is started without it.
  desktop.env.CODEX_HOME = `${desktop.root}/codex`;
  desktop.write("codex/config.toml", `[mcp_servers.off]\ncommand = "false"\nenabled = false\n`);
  const window = await desktop.openWindow();

  await window.until(".empty", "Patchbay found 3 servers in Cursor and Codex.");
  await window.click("Import…");
  await window.click("spare");
  await window.click("Switch them on");
  await window.until(".choice", /^off stays off Codex/);
  await window.click("Import 2 servers");
  await window.until(".row", "Cursor Not connected · 2 servers");
  await window.until(".row", "Jan Shares Patchbay's config");
  const switches = Object.entries(desktop.readConfig().mcpServers).map(([name, { active }]) => `${name} ${active}`);
  assert.deepEqual(switches, ["memory true", "off false"]);

  await window.click("Cursor");
  await window.until(".diff ins", patchbay);
  await window.until(".choice", "memory Loaded twice unless moved");
  assert.equal(desktop.read(".cursor/mcp.json"), cursor);
  await window.click("Connect");
  await window.until(".row", "Cursor Connected · 1 loaded twice");
  await window.click("Move to Patchbay…");
  await window.until(".diff del", '"KEY": "••••••"');
  assert.ok(!(await window.until("body")).includes(SECRET));
  await window.click("Move 1 server");
  await window.until(".facts", "Moved to Patchbay memory");
  assert.ok(!desktop.read(".cursor/mcp.json").includes(SECRET));

  await window.press("ctrl+1");
  await window.until(".row", "memory Ready");
  await window.press("ctrl+4");
  await window.until("[data-row]:focus", "Cursor");
  await window.press("space");
  await window.until(".diff ins", '"memory"');
  await window.click("Disconnect");
  await window.until(".row", "Cursor Not connected");
  assert.equal(desktop.read(".cursor/mcp.json"), cursor);

  await desktop.ok(["connect", "zed", "--yes"]);
  await window.until(".row", "Zed Connected");
  desktop.write("codex/config.toml", "[");
  await window.clickOn("[data-row]", "Codex");
  await window.until(".notice", "line 1");

  await window.press("i");
  await window.click("A file");
  await window.fill("Path of a JSON or TOML file", "~/later.json");
  await window.click("Read");
  await window.until("[role=dialog] [role=alert]", "later.json");
  desktop.write("later.json", JSON.stringify({ mcpServers: { later: { command: "later" } } }));
  await window.click("Read");
  await window.until(".choice", /^later /);
  await window.click("A snippet");
  await window.fill("Snippet", "uvx mcp-server-time");
  await window.until(".choice", /^time the snippet uvx mcp-server-time$/);
  await window.click("Import 1 server");
  await window.until(".toast", "Imported 1 server.");
  assert.deepEqual(desktop.readConfig().mcpServers.time, { command: "uvx", args: ["mcp-server-time"], active: false });
});
