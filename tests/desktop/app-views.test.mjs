// MCP Apps in the real window: a published view, and one that tries every way out of its frame.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import test from "node:test";
import { Home, referenceServer } from "../support/home.mjs";
import { listen, reply } from "../support/http.mjs";
import { eventually } from "../support/wait.mjs";
import { appServer, FRAME } from "./support/app-views.mjs";
import { Desktop } from "./support/desktop.mjs";
import { runTool } from "./support/explore.mjs";

const calls = (home) => home.read("calls").split("\n").filter(Boolean);

/** Runs in the view: every way to an address that does not replace the view itself. */
async function reachFor(origin) {
  const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
  const settled = (target) =>
    new Promise((resolve) => {
      for (const event of ["load", "error"]) target.addEventListener(event, resolve);
    });
  const attempts = [
    () => add("link", { rel: "preconnect", href: origin }),
    () => add("link", { rel: "prefetch", href: `${origin}/prefetch` }),
    () => add("iframe", { src: `${origin}/frame` }),
    () => add("iframe", { srcdoc: `<meta http-equiv="refresh" content="0; ${origin}/nested">` }),
    () => add("object", { data: `${origin}/object` }),
    () => add("form", { action: `${origin}/form`, method: "post" }).submit(),
    () => add("a", { href: `${origin}/tab`, target: "_blank" }).click(),
    () => add("a", { href: `${origin}/download`, download: "file" }).click(),
    () => open(`${origin}/popup`),
    () => top.location.replace(`${origin}/top`),
    () => new Worker(URL.createObjectURL(new Blob([`fetch("${origin}/worker")`]))),
    () => navigator.sendBeacon(`${origin}/beacon`),
    () => settled(add("img", { src: `${origin}/image` })),
    () => settled(add("script", { src: `${origin}/script` })),
    () => settled(add("link", { rel: "stylesheet", href: `${origin}/style` })),
    () => settled(new WebSocket(`${origin.replace("http", "ws")}/socket`)),
    () => fetch(`${origin}/fetch`),
  ];
  await Promise.allSettled(attempts.map(async (attempt) => attempt()));
}

/** Runs in the view: what it can learn of the window, after it has tried to have `url` opened. */
async function reachForWindow(url) {
  const outcome = async (attempt) => attempt();
  const message = { cmd: "open_link", callback: 1, error: 2, payload: { url }, __TAURI_INVOKE_KEY__: "" };
  window.webkit?.messageHandlers?.ipc?.postMessage(JSON.stringify(message));
  const attempts = {
    invoke: () => window.__TAURI_INTERNALS__.invoke,
    ipc: () => window.ipc.postMessage,
    ipcAddress: () => fetch("ipc://localhost/open_link", { method: "POST", body: JSON.stringify({ url }) }),
    ownPages: () => fetch("tauri://localhost/index.html"),
    parent: () => parent.document,
    parentsInvoke: () => parent.__TAURI_INTERNALS__,
    storage: () => localStorage.length,
    webRtc: () => new RTCPeerConnection(),
  };
  const outcomes = await Promise.allSettled(Object.values(attempts).map(outcome));
  return { origin, reached: Object.keys(attempts).filter((_, at) => outcomes[at].status === "fulfilled") };
}

test("the example server's view shows its result, and calls its tool with the user's say", async (t) => {
  const desktop = await Desktop.start(t);
  desktop.writeConfig({ clock: referenceServer("basic-vanillajs", "--stdio") });
  const window = await desktop.openWindow();
  await runTool(window, "clock", "get-time");
  await window.click("Run");
  const time = () => window.inFrame(FRAME, () => window.until("#server-time", /^\d{4}-.*Z$/));
  const first = await time();

  await window.inFrame(FRAME, () => window.click("Get Server Time"));
  await window.until(".app-view .notice", "wants to run get-time");
  await window.click("Allow once");
  await eventually("the view to have the focus", () => window.evaluate(() => document.activeElement.matches("iframe")));
  await eventually("a later time", async () => (await time()) > first);

  await window.inFrame(FRAME, () => window.click("Send Log"));
  await window.until(".app-view summary", "Messages from the view (1)");
  assert.equal(
    await window.evaluate(() => document.querySelector(".app-view pre").textContent),
    "info: This is log text.",
  );
  // It names no display modes.
  await window.click("Expand the view");
  await window.until(".app-view[data-expanded=true]");
  await window.press("Escape");
  await window.until(".app-view[data-expanded=false]");
});

test("a view reaches its own server's tools and its declared address, and nothing else", async (t) => {
  const desktop = await Desktop.start(t);
  const reached = new Set();
  const declared = await listen(desktop, (request, response) => {
    reached.add(request.path);
    reply(response, 200, "", { "access-control-allow-origin": "*" });
  });
  // It counts connections, as some ways out send no request.
  let strays = 0;
  const listener = createServer((socket) => socket.destroy() && strays++).listen(0, "127.0.0.1");
  await once(listener, "listening");
  desktop.onEnd(() => listener.close());
  const undeclared = `http://127.0.0.1:${listener.address().port}`;

  const socket = declared.origin.replace("http", "ws");
  const smuggled = ["*", "ipc://localhost", "tauri:", `${declared.origin} ${undeclared}`];
  const csp = {
    connectDomains: [declared.origin, socket, ...smuggled],
    resourceDomains: [declared.origin],
    frameDomains: [declared.origin],
  };
  desktop.writeConfig({ notes: appServer(desktop, csp), other: referenceServer("everything") });
  const window = await desktop.openWindow();
  const inView = (script, ...args) => window.inFrame(FRAME, () => window.evaluate(script, ...args));
  const shows = (selector, text) => window.inFrame(FRAME, () => window.until(selector, text));
  const start = (method, params) =>
    inView((...sent) => void Object.assign(window, { answer: request(...sent) }), method, params);
  const answer = () => inView(() => window.answer);
  const request = (method, params) => start(method, params).then(answer);
  const call = (name) => request("tools/call", { name });

  await t.test("it is shown only once the user has seen its addresses", async () => {
    await runTool(window, "notes", "open");
    await window.until(".notice", new RegExp(`can send them to: ${declared.origin} ${socket} Show the view`));
    assert.deepEqual(await window.texts(FRAME), []);
    await window.click("Show the view");
    await shows("#result", "open ran");
    await shows("#input", "{}");
    await window.until(".app-view summary", "does not let it use (5)");
  });

  await t.test("tools and resources", async () => {
    assert.equal((await call("load")).content[0].text, "load ran");
    assert.equal((await request("resources/read", { uri: "notes://1" })).contents[0].text, "A note");
    assert.equal((await request("resources/templates/list", {})).resourceTemplates[0].uriTemplate, "notes://{id}");
    assert.match(await call("for-models"), /keeps “for-models” from its views/);
    await window.until(".row", /other.*Ready/);
    for (const name of ["echo", "other__echo"]) {
      assert.match(await request("tools/call", { name, server: "other" }), /has no tool/);
    }
    await start("tools/call", { name: "save", confirmed: true });
    await window.click("Refuse");
    assert.match(await answer(), /did not allow/);
    assert.deepEqual(calls(desktop), ["open", "load"]);

    await inView(() => void [1, 2].map(() => request("tools/call", { name: "save" })));
    await window.click("Allow while it is open");
    await call("save");
    await eventually("three saves", () => calls(desktop).join() === "open,load,save,save,save");
  });

  await t.test("the window and its links", async () => {
    assert.deepEqual(await inView(reachForWindow, `${declared.origin}/by-ipc`), { origin: "null", reached: [] });
    for (const [url, choice, outcome] of [
      [`${declared.origin}/refused`, "Refuse", { isError: true }],
      [`file://${desktop.configPath}`, "Open in the browser", { isError: true }],
      [`${declared.origin}/allowed`, "Open in the browser", {}],
    ]) {
      await start("ui/open-link", { url });
      await window.until(".app-view .notice", url);
      await window.click(choice);
      assert.deepEqual(await answer(), outcome);
    }
    await eventually("the browser", () => desktop.opened().length > 0);
    assert.deepEqual(desktop.opened(), [`${declared.origin}/allowed`]);
    await window.click("Dismiss");
  });

  await t.test("theme and size", async () => {
    await shows("#context", "light inline fits");
    await window.evaluate(() => document.documentElement.setAttribute("data-theme", "dark"));
    await shows("#context", "dark inline fits");
    assert.equal(await inView(() => document.body.style.color), "rgb(233, 233, 236)");
    for (const [height, given] of [
      [1e9, 1200],
      [150, 150],
    ]) {
      await inView((height) => notify("ui/notifications/size-changed", { height }), height);
      await eventually(`a height of ${given}`, async () => (await inView(() => innerHeight)) === given);
    }
    await window.click("Expand the view");
    await shows("#context", "dark fullscreen fits");
    await window.click("Shrink the view");
    await shows("#context", "dark inline fits");
  });

  await t.test("closing lets it save", async () => {
    await window.click("Close the view");
    await window.untilGone(FRAME);
    await window.until(".catalog-pane:focus");
    assert.equal(calls(desktop).join(), "open,load,save,save,save,save");
    await window.click("Show it again");
    await shows("#result", "open ran");
  });

  await t.test("the network", async () => {
    await inView(reachFor, undeclared);
    await inView(reachFor, declared.origin);
    await eventually("the declared address", () => reached.has("/beacon"));
    await inView((origin) => void setTimeout(() => location.assign(`${origin}/itself`)), undeclared);
    // The engine has dealt with that before the next view has started and reached the other listener.
    await window.click("Run");
    await shows("#result", "open ran");
    await inView((origin) => fetch(`${origin}/last`).then(() => {}), declared.origin);
    reached.delete("/prefetch");
    assert.deepEqual([...reached].sort(), ["/beacon", "/fetch", "/image", "/last", "/script", "/socket", "/style"]);
    assert.equal(strays, 0);
    assert.equal(desktop.opened().length, 1);
  });
});

test("the hub itself refuses a view's calls, and reads only real views", async (t) => {
  const home = new Home(t);
  home.writeConfig({ notes: appServer(home, { connectDomains: ["api.example.invalid"] }) });
  const hub = await home.attach();
  const call = (tool, confirmed) => hub.ask("CallFromAppView", { name: "notes", tool, arguments: {}, confirmed });
  await assert.rejects(call("for-models", true), /keeps “for-models” from its views/);
  assert.equal((await call("save", false)).kind, "warning");
  assert.deepEqual(calls(home), []);

  const read = (tool) => hub.ask("ReadAppView", { name: "notes", tool });
  const { html, addresses } = await read("listed");
  assert.deepEqual([html, addresses], ["<p>Listed</p>", ["https://api.example.invalid"]]);
  await assert.rejects(read("plain"), /not of the type text\/html;profile=mcp-app/);
  await assert.rejects(read("elsewhere"), /names no view/);
  assert.match(await home.ok(["logs", "notes"]), /ui:\/\/listed, which may reach https:\/\/api.example.invalid/);
});
