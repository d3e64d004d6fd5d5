// How long the window takes to answer a key with 100 servers and 1,000 calls, beside 5 of each.
// Usage: PATCHBAY_BINARIES=$PWD/target/release node tests/benchmarks/lists.mjs
import { Desktop } from "../desktop/support/desktop.mjs";
import { quirky } from "../support/servers.mjs";
import { eventually } from "../support/wait.mjs";
import { inHome, median } from "./support.mjs";

/** Runs in the page. Notes the time from each key until the frame after it is drawn. */
function timeKeys() {
  window.keyTimes = [];
  const note = ({ key }) => {
    const began = performance.now();
    if (key !== "Control") requestAnimationFrame(() => setTimeout(() => keyTimes.push(performance.now() - began)));
  };
  addEventListener("keydown", note, { capture: true });
}

async function measure(desktop, servers, calls) {
  const entry = (_, at) => [`server-${at}`, { ...quirky(), active: at === 0 }];
  desktop.writeConfig(Object.fromEntries(Array.from({ length: servers }, entry)));
  const hub = await desktop.attach();
  for (let made = 0; made < calls; made++) await hub.ask("CallTool", { name: "server-0", tool: "pid", arguments: {} });
  const window = await desktop.openWindow();
  await window.until(".figures", "MiB");
  await window.evaluate(timeKeys);

  async function time(rounds, ...keys) {
    const times = [];
    for (const key of Array(rounds).fill(keys).flat()) {
      await window.evaluate(() => keyTimes.splice(0));
      await window.press(key);
      times.push(await eventually("the frame", () => window.evaluate(() => keyTimes[0])));
    }
    return Math.round(median(times));
  }
  const typing = ["s", "e", "3", "BackSpace", "BackSpace", "BackSpace"];
  const results = { "Servers, moving": await time(5, "Down", "Down", "Up", "Up") };
  await window.click("Filter servers");
  results["Servers, filtering"] = await time(4, ...typing);
  await window.press("ctrl+k");
  await window.until("[cmdk-input]:focus");
  results["Palette, typing"] = await time(4, ...typing);
  await window.press("Escape");
  await window.untilGone(".palette");
  await window.press("ctrl+3");
  await window.until("[data-row]", "pid");
  results["Activity, moving"] = await time(5, "Down", "Down", "Up", "Up");
  await window.click("Filter calls");
  results["Activity, filtering"] = await time(4, "s", "e", "r", "BackSpace", "BackSpace", "BackSpace");
  return results;
}

const run = (servers, calls) => inHome((desktop) => measure(desktop, servers, calls), Desktop.start);
const [few, many] = [await run(5, 5), await run(100, 1000)];
const row = (name) => ({ "few, ms": few[name], "many, ms": many[name], ratio: +(many[name] / few[name]).toFixed(1) });
console.table(Object.fromEntries(Object.keys(few).map((name) => [name, row(name)])));
