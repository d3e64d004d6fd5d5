// Walks every view and dialog, with long names, and has axe-core check each in both themes.
// With PATCHBAY_SCREENSHOTS=DIR it also pictures each, at the smallest and at a large size.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Agent } from "../gateway/agent.mjs";
import { graphServer } from "../memory/support/search.mjs";
import { referenceServer } from "../support/home.mjs";
import { showcase, startFastMcpWithOAuth } from "../support/servers.mjs";
import { eventually } from "../support/wait.mjs";
import { Desktop } from "./support/desktop.mjs";
import { openEntry } from "./support/explore.mjs";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const LONG = "the-company-wide-knowledge-base-with-a-very-long-name-(staging)";
const SIZES = { small: [680, 440], large: [1500, 900] };
const pictures = process.env.PATCHBAY_SCREENSHOTS;

/** Runs in the page. Colours alone differ between the themes, so the second needs only their rule. */
async function audit() {
  window.findings = undefined;
  const findings = [];
  for (const [theme, options] of [
    ["light", {}],
    ["dark", { runOnly: ["color-contrast"] }],
  ]) {
    document.documentElement.dataset.theme = theme;
    const ending = document.getAnimations().filter(({ effect }) => effect.getComputedTiming().endTime < Infinity);
    await Promise.allSettled(ending.map(({ finished }) => finished));
    const { violations } = await window.axe.run({ ...options, preload: false, resultTypes: ["violations"] });
    for (const { id, nodes } of violations.filter(({ impact }) => ["serious", "critical"].includes(impact))) {
      findings.push(...nodes.map(({ target, failureSummary }) => `${theme}, ${id}, ${target}: ${failureSummary}`));
    }
  }
  window.findings = findings;
}

/** Opens the window, and returns it with a function that checks what it shows. */
async function startTour(t, desktop) {
  const window = await desktop.openWindow();
  await window.evaluate(`function () { ${AXE} }`);
  const findings = [];
  t.after(() => assert.deepEqual(findings, []));
  async function check(name) {
    await window.evaluate(`() => void (${audit})()`);
    const found = await eventually(`axe in ${name}`, () => window.evaluate(() => globalThis.findings));
    findings.push(...found.map((finding) => `${name}: ${finding}`));
    if (!pictures) return;
    for (const [size, [width, height]] of Object.entries(SIZES)) {
      await window.resize(width, height);
      for (const theme of ["light", "dark"]) {
        await window.evaluate((theme) => document.documentElement.setAttribute("data-theme", theme), theme);
        await window.untilPainted();
        await window.screenshot(join(pictures, `${name}-${size}-${theme}.png`));
      }
    }
  }
  async function checkDialog(name, text) {
    await window.until("[role=dialog]", text);
    await check(name);
    await window.press("Escape");
    await window.untilGone("[role=dialog]");
  }
  return { window, check, checkDialog };
}

test("axe-core finds nothing serious around servers and their calls", async (t) => {
  const desktop = await Desktop.start(t);
  const crash = "console.error('Error: no database is configured'); process.exit(3)";
  const servers = {
    everything: referenceServer("everything"),
    postgres: { command: process.execPath, args: ["-e", crash], env: { TOKEN: "hunter2" }, active: true },
    [LONG]: showcase(),
    wiki: { command: "", args: [], type: "http", url: await startFastMcpWithOAuth(desktop), active: true },
  };
  desktop.writeConfig({ ...servers, vanishing: { command: "gone", args: [], active: false } });
  await desktop.ok(["settings", "activity_details", "on"]);
  const { window, check, checkDialog } = await startTour(t, desktop);
  await desktop.settled({ cwd: desktop.root });
  const agent = await Agent.start(desktop, { name: "An agent whose name goes on and on and on" });
  await agent.call("everything__echo", { message: "Hello" });
  await desktop.fails(["call", LONG, "fail"]);

  await window.until(".recent-calls", "echo");
  await check("overview");
  await window.clickOn("[role=tab]", "Tools");
  await window.until(".entry");
  await check("tools");
  await openEntry(window, "get-structured-content");
  await window.until(".argument");
  await openEntry(window, "get-tiny-image");
  await window.click("Run");
  await window.until("figcaption");
  await check("result");
  await openEntry(window, "trigger-elicitation-request");
  await window.click("Run…");
  await window.until("[role=dialog]", "read-only");
  await check("confirmation");
  await window.click("Run");
  await window.until("button", "Accept");
  await check("question");
  await window.click("Decline");
  await window.click("Prompts");
  await openEntry(window, "args-prompt");
  await check("prompt");
  await window.click("Resources");
  await openEntry(window, "architecture.md");
  await window.until(".markdown h1");
  await check("resource");
  await window.click("Log");
  await window.until(".log-tab", "Ready with");
  await check("log");

  await window.clickOn("[data-row]", LONG);
  await window.clickOn("[role=tab]", "Tools");
  await openEntry(window, "order");
  await window.click("Run");
  await window.until(".field-error");
  await check("tool-form");
  await window.clickOn("[data-row]", "wiki");
  await window.click("Overview");
  await window.click("Authenticate");
  await window.until(".consent-address");
  await checkDialog("sign-in");
  await window.clickOn("[data-row]", "postgres");
  desktop.writeConfig(servers);
  await window.until(".banner", "vanished");
  await check("failure");
  await window.press("e");
  await checkDialog("edit", "Environment");
  await window.press("h");
  await window.until(".diff");
  await checkDialog("history");
  await window.press("ctrl+3");
  await window.until(".call-section");
  await check("activity");
  await window.press("ctrl+k");
  await checkDialog("palette", "postgres");
});

test("axe-core finds nothing serious in the first run, memory and settings", async (t) => {
  const desktop = await Desktop.start(t);
  const { window, check, checkDialog } = await startTour(t, desktop);
  await window.until(".empty");
  await check("first-run");
  await window.press("a");
  await checkDialog("add");
  await window.press("question");
  await checkDialog("keys");
  await window.press("ctrl+3");
  await window.until(".empty", "No calls yet");
  await check("no-activity");
  await window.press("ctrl+comma");
  await window.until("h1", "Settings");
  await check("settings");

  await window.press("ctrl+2");
  await window.until("button", "Write a note");
  await check("no-memory");
  const title = "Why the billing service keeps its ledger in Postgres, and what we would choose now";
  desktop.write(
    ".jan/memory/billing.md",
    `---\ntags: money\n---\n# ${title}\n\n- Sums need \`NUMERIC\`.\n- See [[Port]].`,
  );
  desktop.writeConfig({ [LONG]: graphServer(desktop, { Payments: ["Depends on Postgres"] }) });
  await desktop.settled({ cwd: desktop.root });
  await window.fill("Search memory", "postgres");
  await window.until("[data-row]", "Payments");
  await window.clickOn("[data-row]", "billing");
  await window.until(".markdown", "NUMERIC");
  await check("memory");
  await window.click("Edit");
  await checkDialog("note-editor");
  await window.click("Sources and filters");
  await window.until("[role=menu]");
  await check("menu");
  await window.click("Sources…");
  await checkDialog("sources");
});

test("axe-core finds nothing serious around other apps", async (t) => {
  const desktop = await Desktop.start(t);
  const mcpServers = { [LONG]: { command: "true" }, dotenv: { command: "false", envFile: ".env" }, empty: {} };
  desktop.write(".cursor/mcp.json", JSON.stringify({ mcpServers }, null, 2));
  const { window, check, checkDialog } = await startTour(t, desktop);
  await window.click("Import…");
  await checkDialog("import", "envFile");
  await window.press("ctrl+4");
  await window.until(".app-server", LONG);
  await check("apps");
  await window.click("Cursor");
  await checkDialog("connect", "gateway");
});
