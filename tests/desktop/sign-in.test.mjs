import assert from "node:assert/strict";
import test from "node:test";
import { startFastMcpWithOAuth } from "../support/servers.mjs";
import { readTokens } from "../support/tokens.mjs";
import { eventually } from "../support/wait.mjs";
import { Desktop } from "./support/desktop.mjs";

/** A window on a real FastMCP server that wants a sign-in. */
async function needingSignIn(t) {
  const desktop = await Desktop.start(t);
  const url = await startFastMcpWithOAuth(desktop);
  desktop.writeConfig({ adder: { command: "", args: [], type: "http", url, active: true } });
  const window = await desktop.openWindow();
  await window.until(".row", "adder Sign-in needed");
  return { desktop, window };
}

test("signing in, again, and out, from the window", async (t) => {
  const { desktop, window } = await needingSignIn(t);
  await desktop.tray.until("adder   ▲ Sign-in needed");
  await window.click("Authenticate");
  const consent = await window.until(".consent-address");
  await eventually("the browser", () => desktop.opened().length > 0);
  assert.deepEqual(desktop.opened(), [consent]);
  await window.until("[role=dialog]", new URL(consent).searchParams.get("redirect_uri"));

  assert.match(await (await fetch(consent)).text(), /You are signed in/);
  await window.untilGone("[role=dialog]");
  await window.until(".row", "Ready · 1 tool · signed in");
  assert.equal(await desktop.call("adder", "add", { a: 2, b: 3 }), "5");

  // This time the browser is on another machine, so the user carries both addresses by hand.
  const token = readTokens(desktop).adder.tokens.access_token;
  const field = "Is the browser on another machine? Paste the address it ends on";
  await window.click("More actions");
  await window.click("Re-authenticate");
  const second = await window.until(".consent-address");
  await window.click("Copy address");
  await window.until("button", "Copied");
  await window.click(field);
  await window.press("ctrl+v");
  await window.until("[role=dialog] input", second);
  await window.press("Return");
  await window.until("[role=dialog] [role=alert]", "not the answer to this sign-in");
  await window.fill(field, (await fetch(second, { redirect: "manual" })).headers.get("location"));
  await window.click("Finish");
  await window.untilGone("[role=dialog]");
  assert.notEqual(readTokens(desktop).adder.tokens.access_token, token);

  await window.until(".row", "signed in");
  await window.click("More actions");
  await window.click("Clear authentication");
  await window.until(".row:has([role=switch][aria-checked=true])", "Sign-in needed");
  assert.deepEqual(readTokens(desktop), {});
});

test("a refusal can be tried again, and cancelling or closing the window ends the wait", async (t) => {
  const { desktop, window } = await needingSignIn(t);
  const consentQuery = async () => new URL(await window.until(".consent-address")).searchParams;
  async function endsTheWait(leave) {
    const callback = (await consentQuery()).get("redirect_uri");
    const isListening = () => fetch(callback, { headers: { connection: "close" } }).then(Boolean, () => false);
    assert.ok(await isListening());
    await leave();
    await eventually("the callback to close", async () => !(await isListening()));
  }

  await window.press("s");
  const query = await consentQuery();
  await fetch(`${query.get("redirect_uri")}?error=access_denied&state=${query.get("state")}`);
  await window.until("[role=dialog] [role=alert]", "The sign-in did not finish");
  await window.click("Try again");
  await endsTheWait(() => window.click("Cancel"));

  await window.click("Authenticate");
  await endsTheWait(() => desktop.closeWindow());
  await desktop.tray.until("adder   ▲ Sign-in needed");
});
