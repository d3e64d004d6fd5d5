import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { hostedServer } from "./fixtures/hosted-server.mjs";
import { Home, patchbay } from "./support/home.mjs";
import { listen, reply } from "./support/http.mjs";
import { signIn } from "./support/servers.mjs";

/** Makes an authority, `ca.pem` in the home, and returns the key and certificate of a site that it signed. */
function certified(home) {
  const certify = (name, ...options) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const request = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...options];
    execFileSync("openssl", request, { cwd: home.root, stdio: "pipe" });
  };
  certify("ca");
  const extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  certify("site", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions);
  return { key: home.read("site.key"), cert: home.read("site.pem") };
}

test("an authority that the system trusts needs no setting", async (t) => {
  const home = new Home(t);
  const server = await hostedServer(home, { tls: certified(home) });
  home.writeConfig({ wiki: server.entry });
  const store = dirname(home.write("certs/ca-certificates.crt", home.read("ca.pem")));
  const withStore = ["--dev-bind", "/", "/", "--ro-bind", store, "/etc/ssl/certs"];
  const options = { env: home.env, cwd: home.project };
  const { stdout } = await promisify(execFile)("bwrap", [...withStore, patchbay, "call", "wiki", "echo"], options);
  assert.equal(stdout, "done\n");
});

test("a private authority is trusted once its file is named, for the sign-in too", async (t) => {
  const home = new Home(t);
  const tls = certified(home);
  const consentPage = await listen(home, ({ query }, response) => {
    server.codes.set("code", query);
    reply(response, 302, "", { location: `${query.redirect_uri}?code=code&state=${query.state}` });
  });
  const server = await hostedServer(home, {
    oauth: true,
    tls,
    metadata: { authorization_endpoint: consentPage.origin },
  });
  home.writeConfig({ wiki: server.entry });
  assert.match((await home.settled()).wiki.error, /certificate of 127\.0\.0\.1:\d+ is not trusted/);

  await home.ok(["settings", "ca_file", "../ca.pem"]);
  assert.equal((await home.settled()).wiki.state, "needs_sign_in");
  await signIn(home, "wiki");
  assert.equal(await home.call("wiki", "echo"), "done");
});

test("the client's proxy is used, but not for this machine", async (t) => {
  const home = new Home(t);
  const [proxy, local] = [await hostedServer(home), await hostedServer(home)];
  // The proxy answers for this name itself, so it is never looked up.
  home.writeConfig({ far: { ...proxy.entry, url: "http://wiki.invalid/mcp" }, local: local.entry });
  home.env.http_proxy = proxy.origin;
  for (const name of ["far", "local"]) assert.equal(await home.call(name, "echo"), "done");
  assert.deepEqual(
    proxy.calls().map(({ url }) => url),
    ["http://wiki.invalid/mcp"],
  );
  assert.equal(local.calls().length, 1);
});
