// Has axe-core check what the window shows, in both themes. With PATCHBAY_SCREENSHOTS=DIR it also takes pictures.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { eventually } from "../../support/wait.mjs";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
/** The tour runs at the smallest size, where the most has to scroll and buttons lose their words. */
const SIZES = { small: [680, 440], large: [1500, 900] };
const pictures = process.env.PATCHBAY_SCREENSHOTS;

/** Runs in the page. Colours alone differ between the themes, so the second needs only their rule. */
async function audit() {
  window.findings = undefined;
  const findings = [];
  const layer = document.querySelector("[role=dialog]") ?? document;
  for (const [theme, options] of [
    ["light", {}],
    ["dark", { runOnly: ["color-contrast"] }],
  ]) {
    document.documentElement.dataset.theme = theme;
    const ending = document.getAnimations().filter(({ effect }) => effect.getComputedTiming().endTime < Infinity);
    await Promise.allSettled(ending.map(({ finished }) => finished));
    const { violations } = await window.axe.run(layer, {
      ...options,
      iframes: false,
      preload: false,
      resultTypes: ["violations"],
    });
    for (const { id, nodes } of violations.filter(({ impact }) => ["serious", "critical"].includes(impact))) {
      findings.push(...nodes.map(({ target, failureSummary }) => `${theme}, ${id}, ${target}: ${failureSummary}`));
    }
  }
  if (document.querySelector("[role=dialog], [role=menu]")) {
    const overflows = (it) => it.scrollHeight > it.clientHeight || it.scrollWidth > it.clientWidth;
    for (const below of document.querySelectorAll("#root :not(textarea)")) {
      if (getComputedStyle(below).overflow.includes("auto") && overflows(below)) {
        findings.push(`the scroll bar of .${below.className} shows through`);
      }
    }
  }
  window.findings = findings;
}

/** Opens the window, and returns it with a function that checks what it shows. */
export async function startTour(t, desktop) {
  const window = await desktop.openWindow();
  await window.resize(...SIZES.small);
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
    await window.resize(...SIZES.small);
  }
  async function checkDialog(name, text) {
    await window.until("[role=dialog]", text);
    await check(name);
    await window.press("Escape");
    await window.untilGone("[role=dialog]");
  }
  return { window, check, checkDialog };
}
