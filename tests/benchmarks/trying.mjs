// How smooth the Tools tab stays with 5,000 tools or a 10 MB result, against a small case in the same
// window: `node tests/benchmarks/trying.mjs`.

import test from "node:test";
import { Desktop } from "../desktop/support/desktop.mjs";
import { choose, openEntry } from "../desktop/support/explore.mjs";
import { showcase } from "../support/servers.mjs";
import { eventually } from "../support/wait.mjs";
import { median } from "./support.mjs";

const SAMPLES = 60;
const OWN_TOOLS = 9;

/** In the page: the time of each frame while a pane scrolls to and fro. */
function scroll(selector, samples) {
  const pane = document.querySelector(selector);
  let [last, step] = [performance.now(), 120];
  globalThis.times = [];
  requestAnimationFrame(function frame() {
    const now = performance.now();
    times.push(now - last);
    last = now;
    if (pane.scrollTop + step < 0 || pane.scrollTop + step > pane.scrollHeight - pane.clientHeight) step = -step;
    pane.scrollTop += step;
    if (times.length < samples) requestAnimationFrame(frame);
  });
}

/** In the page: the time from each key to the end of the frame that shows it. */
function timeKeys() {
  globalThis.times = [];
  globalThis.onkeydown = () => {
    const began = performance.now();
    requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - began)));
  };
}

/** In the page: the longest time for which it answers nothing. */
function timePauses() {
  let last = performance.now();
  globalThis.longestPause = 0;
  clearInterval(globalThis.pauseTimer);
  globalThis.pauseTimer = setInterval(() => {
    globalThis.longestPause = Math.max(longestPause, performance.now() - last);
    last = performance.now();
  }, 10);
}

test("scrolling and typing", async (t) => {
  const desktop = await Desktop.start(t);
  desktop.writeConfig({
    few: showcase({ moreTools: 50 - OWN_TOOLS }),
    many: showcase({ moreTools: 5000 - OWN_TOOLS }),
  });
  const window = await desktop.openWindow();
  await desktop.settled({ cwd: desktop.root });

  async function sampled() {
    const times = await eventually("the samples", () =>
      window.evaluate((count) => times.length >= count && times, SAMPLES),
    );
    return { median: median(times), worst: Math.max(...times) };
  }
  async function measure(field, keys, pane) {
    await window.evaluate(scroll, pane, SAMPLES);
    const frame = await sampled();
    await window.click(field);
    await window.evaluate(timeKeys);
    const pressed = Array.from({ length: SAMPLES }, (_, at) => keys[at % keys.length]);
    await desktop.tool("xdotool", "key", "--delay", "100", ...pressed);
    return { frame, key: await sampled() };
  }
  async function pauseOf(action) {
    await window.evaluate(timePauses);
    await action();
    return window.evaluate(() => longestPause);
  }

  const rows = {};
  for (const [server, count] of [
    ["few", 50],
    ["many", 5000],
  ]) {
    await window.click("Overview");
    await window.clickOn("[data-row]", server);
    const pause = await pauseOf(async () => {
      await window.click(`Tools ${count}`);
      await window.until(".entry .switch");
    });
    const keys = ["j", "o", "b", "BackSpace", "BackSpace", "BackSpace"];
    rows[`${count} tools`] = { pause, ...(await measure("Filter tools", keys, ".entries")) };
  }
  await openEntry(window, "large");
  for (const shape of ["text", "json"]) {
    for (const [size, bytes] of [
      ["10 kB", 1e4],
      ["10 MB", 1e7],
    ]) {
      await choose(window, "shape", shape);
      await window.fill("bytes", String(bytes));
      const before = await window.evaluate(() => document.querySelector(".outcome")?.dataset.attempt ?? "");
      const pause = await pauseOf(async () => {
        await window.click("Run");
        await window.until(`.outcome:not([data-attempt="${before}"]) .block`);
      });
      rows[`${size} of ${shape}`] = { pause, ...(await measure("bytes", ["1", "BackSpace"], ".catalog-pane")) };
    }
  }

  const both = ({ median, worst }) => `${median.toFixed(0)} (${worst.toFixed(0)})`;
  const table = Object.entries(rows).map(([name, { frame, key, pause }], at, all) => {
    const small = all[at - (at % 2)][1];
    const ratios = [frame.median / small.frame.median, key.median / small.key.median].map((it) => it.toFixed(1));
    return [
      name,
      { "frame ms": both(frame), "key ms": both(key), ratios: ratios.join(", "), "pause ms": Math.round(pause) },
    ];
  });
  console.table(Object.fromEntries(table));
});
