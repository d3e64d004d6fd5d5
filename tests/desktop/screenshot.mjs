// Retakes docs/servers.png and docs/activity.png from the real window: `node tests/desktop/screenshot.mjs`.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { Agent, writePolicy } from "../gateway/agent.mjs";
import { referenceServer, repository } from "../support/home.mjs";
import { Desktop } from "./support/desktop.mjs";

test("the README's screenshot", async (t) => {
  const desktop = await Desktop.start(t);
  // On the PATH under their usual names, so that no path of this machine shows.
  function installed(name, ...args) {
    symlinkSync(referenceServer(name).args[0], join(desktop.root, `bin/mcp-server-${name}`));
    return { command: `mcp-server-${name}`, args, active: true };
  }
  desktop.writeConfig({
    browser: { command: "npx", args: ["@playwright/mcp"], active: false },
    everything: installed("everything"),
    filesystem: installed("filesystem", "project"),
    memory: installed("memory"),
    postgres: { command: "postgres-mcp", args: [], env: { DATABASE_URI: `\${DATABASE_URL}` }, active: true },
  });
  const window = await desktop.openWindow();
  await window.resize(1120, 640);
  await desktop.settled({ cwd: desktop.root });
  await window.clickOn("[data-row]", "filesystem");
  await window.clickOn("[role=tab]", "Tools");
  await window.clickOn(".entry code", "read_text_file");
  await window.until(".argument");
  await window.untilGone(".spin");

  const text = await window.until("body");
  assert.ok(!text.includes(desktop.root) && !text.includes(repository), text);
  await window.screenshot(join(repository, "docs/servers.png"));

  await desktop.ok(["settings", "activity_details", "on"]);
  writePolicy(desktop, '[tools]\ndeny = ["get-env"]');
  const agent = await Agent.start(desktop, { name: "claude-code" });
  await agent.call("memory_search", { query: "billing" });
  await agent.call("everything__get-env");
  await desktop.call("everything", "echo", { message: "hello" });
  await agent.call("everything__get-sum", { a: "one" });
  await agent.call("everything__get-sum", { a: 1, b: 2 });
  await window.press("ctrl+3");
  await window.until(".call-section", "The sum");
  await window.screenshot(join(repository, "docs/activity.png"));
});
