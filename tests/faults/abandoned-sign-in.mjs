// It takes the real five minutes, so only `npm run faults` runs it, beside the others.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { signIn } from "../support/servers.mjs";
import { withOAuthServer } from "../support/tokens.mjs";
import { eventually } from "../support/wait.mjs";

test("a sign-in that nobody consents to ends after five minutes, and frees its port", {
  timeout: 420_000,
}, async (t) => {
  const { home } = await withOAuthServer(t);
  const began = Date.now();
  const { code, stdout, stderr } = await home.spawn(["login", "wiki", "--no-browser"], { endless: true }).done;
  assert.equal(code, 1);
  assert.match(stderr, /Nobody consented within five minutes/);
  assert.ok(Date.now() - began >= 300_000);

  const { port } = new URL(new URL(stdout.trim()).searchParams.get("redirect_uri"));
  await eventually("the port", async () => {
    const listener = createServer().listen(port, "127.0.0.1");
    await once(listener, "listening");
    return once(listener.close(), "close");
  });
  await signIn(home, "wiki");
});
