// The window with 20 servers listed, beside a bare Tauri window. Both are timed from their launch
// until the screen shows their text.
// Usage: cargo build --release --workspace --bins --examples
//        PATCHBAY_BINARIES=$PWD/target/release node tests/benchmarks/window.mjs
import assert from "node:assert/strict";
import { openSync, readSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Desktop, patchbayDesktop } from "../desktop/support/desktop.mjs";
import { binaries } from "../support/home.mjs";
import { quirky } from "../support/servers.mjs";
import { eventually } from "../support/wait.mjs";
import { inHome, processesIn, sum } from "./support.mjs";

const [SERVERS, ROUNDS, SETTLE_MS, IDLE_MS] = [20, 21, 1500, 30_000];
/** Patches of the window where both programs draw text: in Patchbay's, rows of the list and a server's detail. */
const PATCHES = [
  { left: 200, top: 390, width: 160, height: 50 },
  { left: 520, top: 100, width: 300, height: 50 },
];
const bare = join(binaries, "examples/bare");

/** Returns a function for each patch that reads it from Xvfb's frame buffer, which is an XWD file. */
async function patchReaders(desktop) {
  const [id] = await desktop.untilWindows(1);
  const geometry = await desktop.tool("xdotool", "getwindowgeometry", id);
  const [x, y] = geometry.match(/\d+(?=,)|(?<=,)\d+/g).map(Number);
  const read = (length, position) => {
    const bytes = Buffer.alloc(length);
    readSync(desktop.frameBuffer, bytes, { position });
    return bytes;
  };
  const header = read(100, 0);
  const [start, lineBytes] = [header.readUInt32BE(0) + header.readUInt32BE(76) * 12, header.readUInt32BE(48)];
  // xdotool counts the title bar twice, so the patch may lie that much lower.
  return PATCHES.map(({ left, top, width, height }) => {
    const line = (_, row) => read(width * 4, start + (y + top + row) * lineBytes + (x + left) * 4);
    return () => Buffer.concat(Array.from({ length: height }, line));
  });
}

const ours = (desktop) => processesIn(desktop).filter(({ name }) => /^(patchbay|bare|WebKit)/.test(name));

async function end(desktop, app) {
  app.kill();
  await app.ended;
  await desktop.untilWindows(0);
  await eventually("WebKit to end", () => !ours(desktop).some(({ name }) => name.startsWith("WebKit")));
}

/** Runs a program once to learn how it looks, and returns a function that measures a launch. */
async function rehearse(desktop, program) {
  const first = desktop.launch(program);
  const readers = await patchReaders(desktop);
  await pause(2 * SETTLE_MS);
  const [showsList, showsDetail] = readers.map((read) => {
    const drawn = read();
    assert.ok(new Set(drawn).size > 8, `${program} shows no text in a patch`);
    return () => read().equals(drawn);
  });
  await end(desktop, first);

  return async () => {
    await eventually("an empty screen", () => !showsList());
    const began = performance.now();
    const timeUntil = async (isShown) => {
      while (!isShown()) {
        assert.ok(performance.now() - began < 30_000, `${program} never looked as it did before`);
        await pause(3);
      }
      return performance.now() - began;
    };
    const app = desktop.launch(program);
    const [listMs, detailMs] = [await timeUntil(showsList), await timeUntil(showsDetail)];
    await pause(SETTLE_MS);
    const processes = ours(desktop);
    await end(desktop, app);
    const withoutHub = processes.filter(({ name }) => name !== "patchbay");
    return { listMs, detailMs, mib: sum(processes, "mib"), windowMib: sum(withoutHub, "mib") };
  };
}

/** WebKit stalls for 500 ms in about one launch of the bare window in four, which would flatter Patchbay in a median. */
const lowerQuartile = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 2];

async function measure(desktop) {
  desktop.frameBuffer = openSync(join(desktop.env.XDG_RUNTIME_DIR, "Xvfb_screen0"));
  const servers = (active) =>
    Object.fromEntries(Array.from({ length: SERVERS }, (_, at) => [`server-${at + 10}`, { ...quirky(), active }]));
  desktop.writeConfig(servers(false));
  const [launchBare, launchPatchbay] = [await rehearse(desktop, bare), await rehearse(desktop, patchbayDesktop)];
  const runs = { bare: [], patchbay: [] };
  for (let round = 0; round < ROUNDS; round++) {
    await desktop.ok(["hub", "stop"]);
    runs.bare.push(await launchBare());
    runs.patchbay.push(await launchPatchbay());
  }
  const row = (field) => {
    const [bare, patchbay] = Object.values(runs).map((results) =>
      lowerQuartile(results.map((result) => result[field])),
    );
    return { bare: Math.round(bare), patchbay: Math.round(patchbay), ratio: Number((patchbay / bare).toPrecision(3)) };
  };
  console.table({
    "servers listed, ms": row("listMs"),
    "detail too, ms": row("detailMs"),
    "memory, MiB": row("windowMib"),
    "with the hub, MiB": row("mib"),
  });

  desktop.writeConfig(servers(true));
  desktop.launch(patchbayDesktop);
  await desktop.untilWindows(1);
  await desktop.settled({ cwd: desktop.root });
  await pause(10 * SETTLE_MS);
  const before = sum(ours(desktop), "cpuMs");
  await pause(IDLE_MS);
  const share = (100 * (sum(ours(desktop), "cpuMs") - before)) / IDLE_MS;
  console.log(`Idle with ${SERVERS} servers connected: ${share.toFixed(2)}% of a core,`);
  console.log(`${sum(ours(desktop), "mib").toFixed(0)} MiB for window, tray and hub`);
}

await inHome(measure, (t) => Desktop.start(t, { sharesFrames: true }));
