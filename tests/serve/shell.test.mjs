import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { listen, reply } from "../support/http.mjs";
import { eventually } from "../support/wait.mjs";
import { ServeHome } from "./support.mjs";

const UNSANDBOXED = "[tools]\nsandbox = false";

async function shell(home, args = [], env = {}) {
  const tools = await home.serve(["--allow-exec", ...args], env);
  const call = (outcome) => (command, timeout) => tools[outcome]("shell", { command, timeout });
  return { tools, ok: call("ok"), fails: call("fails") };
}

/** A command that connects to a Unix socket. Perl is part of every Debian. */
const connectTo = (path) =>
  `perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0) && connect(S, pack_sockaddr_un("${path.replace("\0", "\\0")}")) or die "$!\\n"'`;

/** How many processes have `name` as their own. */
function running(name) {
  const isNamed = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").startsWith(name);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(isNamed).length;
}

test("output is merged, bounded and followed by the exit code", async (t) => {
  const { ok, fails } = await shell(await ServeHome.create(t));
  assert.equal(
    await fails("echo one; echo two >&2; cat; printf '50%%\\r\\033[31mthree'; exit 3"),
    "one\ntwo\nthree\n[exit 3]",
  );
  const lines = (await ok("seq 1000000")).split("\n");
  assert.deepEqual(
    [lines.length, lines[0], ...lines.slice(-2)],
    [2002, "[Earlier output is left out.]", "1000000", "[exit 0]"],
  );
  assert.ok((await ok("head -c 20000000 /dev/zero | tr '\\0' x")).length < 66_000);
  assert.match(await fails("sleep 600", 0.2), /\[ended after the timeout of 0.2 s\]$/);
  assert.match(await fails("true", 120_000), /in seconds/);
});

test("a command writes only in the project and in a temporary folder of its own", async (t) => {
  const home = await ServeHome.create(t);
  const outside = home.write("outside/file", "kept");
  symlinkSync(outside, join(home.project, "link"));
  const { ok, fails } = await shell(home);
  const name = randomUUID();
  assert.equal(
    await ok(`echo made > made; echo temporary > $TMPDIR/${name}; cat $TMPDIR/${name}`),
    "temporary\n[exit 0]",
  );
  assert.equal(home.read("project/made"), "made\n");
  assert.ok(!existsSync(`/tmp/${name}`));
  for (const path of [outside, "link", "../new"]) await fails(`echo changed > ${path}`);
  assert.deepEqual([home.read(outside), existsSync(join(home.root, "new"))], ["kept", false]);
});

for (const project of ["project", "."]) {
  test(`with ~/${project} as the project, secrets in the home folder and environment stay unread`, async (t) => {
    const home = await ServeHome.create(t);
    const paths = [
      ".ssh/id_test",
      ".netrc",
      ".cargo/credentials.toml",
      ".jan/memory/a.md",
      join(home.data, "mcp_oauth.json"),
    ];
    const secrets = paths.map((path) => home.write(path, "secret"));
    home.files({ file: "no secret\n" });
    const { ok, fails } = await shell(home, ["--project", join(home.root, project)], { API_KEY: "secret" });
    for (const path of secrets) assert.doesNotMatch(await fails(`cat ${path}`), /secret/);
    assert.equal(await ok("grep -rsh secret ~; env | grep secret; true"), "no secret\n[exit 0]");
    await fails("mkdir -p ~/.jan/projects/planted");
  });
}

test("a data folder in the project can be neither read, nor moved or unmounted into view", async (t) => {
  const home = await ServeHome.create(t);
  home.files({ "a/b/data/mcp_config.json": "secret" });
  const { ok, fails } = await shell(home, ["--data-dir", join(home.project, "a/b/data")]);
  for (const command of [
    "mv a moved",
    "mv a/b a/moved",
    "mv a/b/data a/b/moved",
    "umount a/b/data",
    "touch a/b/data/new",
  ]) {
    await fails(command);
  }
  assert.equal(await ok("touch a/b/file; find . -type f"), "./a/b/file\n[exit 0]");
});

test("it refuses a project in which a command could put its own folder in the place of ~/.jan", async (t) => {
  const home = await ServeHome.create(t);
  home.write("dotfiles/jan/memory/a.md", "text");
  symlinkSync("dotfiles/jan", join(home.root, ".jan"));
  assert.match(await (await shell(home, ["--project", home.root])).fails("rm .jan"), /could replace the link/);
  await (await shell(home)).ok("true");
});

test("programs installed in the home folder run, and cannot be changed", async (t) => {
  const home = await ServeHome.create(t);
  home.write(".local/bin/greet", "#!/bin/sh\necho hello", { mode: 0o755 });
  const { ok, fails } = await shell(home, [], { PATH: `${home.root}/.local/bin:${home.env.PATH}` });
  assert.equal(await ok("greet"), "hello\n[exit 0]");
  assert.match(await fails("echo > ~/.local/bin/greet"), /Read-only/);
});

test("the network needs allow_network, and Unix sockets stay out of reach even with it", async (t) => {
  const home = await ServeHome.create(t);
  const { port } = await listen(home, (_, response) => reply(response, 200));
  // A digit after the NUL would join its escape in Perl.
  const sockets = [join(home.root, "bus"), join(home.project, "agent"), `\0x${randomUUID()}`.padEnd(108, "x")];
  for (const path of sockets) {
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(path), "listening");
    home.onEnd(() => server.close());
  }
  // Without the sandbox all succeed, so it is the sandbox that stops them.
  for (const [policy, network, unix] of [
    ["", "fails", "fails"],
    ["[tools]\nallow_network = true", "ok", "fails"],
    [UNSANDBOXED, "ok", "ok"],
  ]) {
    home.policy(policy);
    const run = await shell(home);
    await run[network](`echo > /dev/tcp/127.0.0.1/${port}`);
    for (const path of sockets) await run[unix](connectTo(path));
    await run[unix]("perl -MSocket -e 'socketpair(A, B, AF_UNIX, SOCK_DGRAM, 0) or die'");
    await run.ok("perl -MSocket -e 'socketpair(A, B, AF_UNIX, SOCK_STREAM, 0) or die'");
  }
});

for (const [mode, policy] of Object.entries({ sandboxed: "", unsandboxed: UNSANDBOXED })) {
  test(`${mode}, a command's whole tree ends with it, its call or the server`, async (t) => {
    const home = await ServeHome.create(t);
    home.policy(policy);
    const endings = {
      exit: () => home.files({ stop: "" }),
      cancel: (_, abort) => abort.abort(),
      kill: (tools) => process.kill(tools.transport.pid, "SIGKILL"),
    };
    for (const [ending, end] of Object.entries(endings)) {
      const [{ tools }, name, abort] = [await shell(home), randomUUID(), new AbortController()];
      const sleeper = `bash -c 'trap "" TERM; exec -a ${name} sleep 120'`;
      const command = `rm -f stop; ${sleeper} & (setsid ${sleeper} &); until [ -e stop ]; do sleep 0.02; done`;
      const call = tools
        .callTool({ name: "shell", arguments: { command, timeout: 600 } }, undefined, abort)
        .catch(() => {});
      await eventually("both to start", () => running(name) === 2);
      end(tools, abort);
      await call;
      await eventually(`both to end on ${ending}`, () => running(name) === 0);
    }
  });
}

test("with no sandbox to be had it refuses, unless the project says sandbox = false", async (t) => {
  const home = await ServeHome.create(t);
  const [empty, broken, planted] = ["empty", "broken", "project/bin"].map((folder) => join(home.root, folder));
  mkdirSync(empty);
  home.write("broken/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1", {
    mode: 0o755,
  });
  home.write("project/bin/bwrap", "#!/bin/sh\necho > ran", { mode: 0o755 });
  for (const [PATH, cause] of [
    [empty, /not installed/],
    [planted, /not installed/],
    [broken, /No permissions/],
  ]) {
    const text = await (await shell(home, [], { PATH })).fails("echo > ran");
    assert.match(text, /^ERROR: The command was not run.*sandbox = false/);
    assert.match(text, cause);
  }
  assert.ok(!existsSync(join(home.project, "ran")));
  home.policy(UNSANDBOXED);
  const { ok } = await shell(home, [], { PATH: empty, API_KEY: "secret" });
  assert.equal(await ok("echo ran $API_KEY"), "ran\n[exit 0]");
});
