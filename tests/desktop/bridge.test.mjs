import assert from "node:assert/strict";
import test from "node:test";
import { eventually } from "../support/wait.mjs";
import { Desktop } from "./support/desktop.mjs";

test("a reader that takes no updates is sent only a few, while the window's own keep coming", async (t) => {
  const desktop = await Desktop.start(t);
  const window = await desktop.openWindow();
  await window.evaluate(() => {
    const { invoke, transformCallback } = window.__TAURI_INTERNALS__;
    window.unread = [];
    const id = transformCallback(({ message }) => message && window.unread.push(message));
    return invoke("request", { method: "WatchState", params: {}, answers: `__CHANNEL__:${id}` });
  });
  for (let number = 0; number < 12; number++) {
    desktop.writeConfig({ [`server-${number}`]: { command: "true", args: [], active: false } });
    await window.until(".row", `server-${number}`);
  }

  const answers = () => window.evaluate(() => window.unread.map(({ kind, value }) => value.message ?? kind));
  await eventually("the request to end", async () => (await answers()).length > 8);
  assert.deepEqual(await answers(), [...Array(8).fill("update"), "The window fell behind, so the outcome is unknown."]);
  assert.deepEqual(await window.texts("main[data-stale=true]"), []);
});
