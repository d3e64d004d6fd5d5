import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { Home, patchbay } from "../support/home.mjs";
import { appOf, imported, SECRET, samples, savedForms } from "./samples.mjs";

/** Whether `whole` is `part` with something put in. */
function onlyGrew(part, whole) {
  let found = 0;
  for (const byte of whole) if (byte === part[found]) found++;
  return found === part.length;
}

function expectedEntry(id, data) {
  const args = ["gateway", "--data-dir", data];
  if (id === "opencode") return { type: "local", command: [patchbay, ...args] };
  return { ...(["claude-code", "vscode"].includes(id) && { type: "stdio" }), command: patchbay, args };
}

for (const [id, sample] of Object.entries(samples)) {
  test(`${id}: import, connect, move, and a byte-exact way back`, async (t) => {
    const home = new Home(t);
    home.env.TOKEN = "set";
    const path = join(home.root, sample.file);
    const state = async () => (await appOf(home, id)).state;
    async function run(...args) {
      const { code, stdout, stderr } = await home.run(args);
      assert.equal(code, 0, stderr);
      assert.ok(!(stdout + stderr).includes(SECRET), stdout + stderr);
      return stdout;
    }

    assert.equal(await state(), "not_found");
    await run("connect", id, "--yes");
    if (id === "codex") {
      const args = `["gateway", "--data-dir", "${home.data}"]`;
      assert.equal(home.read(path), `[mcp_servers.patchbay]\ncommand = "${patchbay}"\nargs = ${args}\n`);
    } else {
      const section = sample.section ?? "mcpServers";
      assert.deepEqual(JSON.parse(home.read(path)), { [section]: { patchbay: expectedEntry(id, home.data) } });
    }
    await run("disconnect", id);
    assert.ok(!existsSync(join(home.root, sample.file.split("/")[0])), "the new file and its folders go again");

    for (const [form, bytes] of Object.entries(savedForms(sample))) {
      // Claude Desktop gets its text back, but never a BOM.
      const unmarked = Buffer.from(new TextDecoder(form === "UTF-16" ? "utf-16" : "utf-8").decode(bytes));
      const isBack = () => assert.deepEqual(readFileSync(path), id === "claude-desktop" ? unmarked : bytes, form);
      rmSync(home.configPath, { force: true });
      home.write(path, bytes);
      await run("import", "--from", id, "--active", "--yes");
      assert.deepEqual(home.readConfig().mcpServers, imported(sample), form);
      assert.deepEqual(readFileSync(path), bytes, form);

      assert.match(await run("connect", id, "--yes"), /^ *\d+ \+.*patchbay/m);
      assert.equal(await state(), "connected");
      const connected = readFileSync(path);
      if (id === "claude-desktop") assert.match(connected.toString(), /^[{/]/, "it must never get a BOM");
      else assert.ok(onlyGrew(bytes, connected), `${form}: ${connected}`);
      if (form !== "plain") assert.doesNotMatch(connected.toString().replaceAll("\0", ""), /[^\r]\n/);
      await run("disconnect", id);
      isBack();

      if (form === "plain") continue;
      await run("connect", id, "--move", "--yes");
      assert.doesNotMatch(readFileSync(path, "latin1").replaceAll("\0", ""), /mcp-server-git|wiki\.example/);
      await run("disconnect", id, "--write-back");
      isBack();
    }
    assert.equal(await run("settings", "servers.git.call_timeout_seconds"), `${sample.seconds ?? 0}\n`);
  });
}
