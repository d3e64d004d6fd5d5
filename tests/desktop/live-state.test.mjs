import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import test from "node:test";
import { referenceServer } from "../support/home.mjs";
import { eventually } from "../support/wait.mjs";
import { Desktop } from "./support/desktop.mjs";
import { childrenOf } from "./support/processes.mjs";

test("a change in the window, the tray, the terminal or an editor shows in all the others", async (t) => {
  // A menu would take `&` and `_` for mnemonics.
  const name = "R&D_notes";
  const desktop = await Desktop.start(t);
  const entry = { ...referenceServer("memory"), active: false };
  desktop.writeConfig({ [name]: entry });
  const window = await desktop.openWindow();

  async function showsEverywhere(active) {
    const [symbol, text] = active ? ["●", "Ready · 9 tools"] : ["○", "Off"];
    await window.until(`.row:has([role=switch][aria-checked=${active}])`, `${name} ${text}`);
    await desktop.tray.until(`${name}   ${symbol} ${text}`, ({ checked }) => checked === active);
    assert.equal((await desktop.settled())[name].state, active ? "ready" : "disabled");
    assert.equal(desktop.readConfig().mcpServers[name].active, active);
  }
  await showsEverywhere(false);

  await desktop.ok(["enable", name]);
  await showsEverywhere(true);
  await desktop.tray.click(/^R&D_notes/);
  await showsEverywhere(false);
  await desktop.tray.click(/^R&D_notes/);
  await showsEverywhere(true);
  await window.click(name);
  await showsEverywhere(false);

  // As most editors save: to another file, which then takes the config's place.
  const edited = { mcpServers: { [name]: { ...entry, active: true }, second: entry } };
  renameSync(desktop.write(`${desktop.configPath}.swp`, JSON.stringify(edited)), desktop.configPath);
  await showsEverywhere(true);
  await window.until(".row", "second Off");
  await desktop.tray.until("second   ○ Off");
});

test("a broken file is explained and left alone, and what Jan cannot read is repaired", async (t) => {
  const desktop = await Desktop.start(t);
  const entry = JSON.stringify({ command: "true", args: [], active: false });
  desktop.write(desktop.configPath, `{"mcpServers": {"kept": ${entry}}}`);
  const window = await desktop.openWindow();
  await window.until(".row", "kept Off");

  const broken = `{"mcpServers": {\n"kept": ${entry}\n`;
  desktop.write(desktop.configPath, broken);
  await window.until(".banner[role=alert]", /cannot be read.*line \d/);
  await desktop.tray.until("✕ The configuration cannot be read");
  await window.click("kept");
  await window.until(".toast", /line \d/);

  // A refused click on the tray takes its tick back, and brings up the view that says why.
  await window.click("Settings");
  await window.until("h1", "Settings");
  await desktop.tray.click("kept   ○ Off");
  await window.until(".row", "kept Off");
  await desktop.tray.until("kept   ○ Off", ({ checked }) => !checked);
  assert.equal(desktop.read(desktop.configPath), broken);

  desktop.write(desktop.configPath, `// mine\n{"mcpServers": {"kept": ${entry}}}`);
  await window.until(".banner", "Jan cannot parse");
  await window.click("Repair");
  await window.untilGone(".banner");
  assert.deepEqual(Object.keys(desktop.readConfig().mcpServers), ["kept"]);
});

test("when the hub dies the window says so, and comes back with a new one", async (t) => {
  const desktop = await Desktop.start(t);
  desktop.writeConfig({ memory: referenceServer("memory") });
  const window = await desktop.openWindow();
  await window.until(".row", "Ready");
  await window.click("Log");
  await window.until("[role=log]", "running on stdio");

  // No hub can start while its folder is open to others, which holds the window in its waiting state.
  await desktop.tool("chmod", "777", `${desktop.data}/patchbay/run`);
  const hub = await eventually("the hub", () => childrenOf(window.pid).find(({ name }) => name === "patchbay"));
  process.kill(hub.pid, "SIGKILL");
  await window.until(".banner", /Reconnecting.*open to other users/);
  await window.until(".row", "memory");
  await desktop.tray.until("Connecting…");

  await desktop.tool("chmod", "700", `${desktop.data}/patchbay/run`);
  await window.untilGone(".banner");
  await desktop.tray.until("memory   ● Ready · 9 tools");
  await window.click("memory");
  await window.until(".row", "memory Off");
});
