import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ServeHome } from "./support.mjs";

test("notes and skills are written in Jan's layout, and the hub's search finds the notes", async (t) => {
  const home = await ServeHome.create(t);
  const tools = await home.serve();
  await tools.ok("memory_write", { name: "decisions/ledger.md", content: "Ledger\n\nIt stays in Postgres." });
  await tools.ok("skill_write", { name: "deploy", content: "---\ndescription: Ship it\n---\nRun make." });

  const written = (path) => home.read(join(home.store(), path));
  assert.match(written("memory/decisions/ledger.md"), /Postgres/);
  assert.match(written("skills/deploy/SKILL.md"), /Run make/);
  assert.deepEqual(JSON.parse(written("project.json")), { path: home.project });
  assert.deepEqual(readdirSync(home.project), []);
  const { hits } = await home.json(["search", "postgres"]);
  assert.deepEqual(
    hits.map((hit) => hit.id),
    [join(home.store(), "memory/decisions/ledger.md")],
  );
});

test("search ranks this project's and the user's notes, and no other project's", async (t) => {
  const home = await ServeHome.create(t);
  home.write(join(home.store(), "memory/billing.md"), "\uFEFF# Billing\r\n\r\nInvoices are sent monthly.\r\n");
  home.write(".jan/memory/post.markdown", "# Post\n\nLetters are sent on Fridays.");
  home.write(".jan/projects/other-00000000/memory/invoices.md", "Invoices are sent weekly.");
  const tools = await home.serve();
  assert.equal(
    await tools.ok("memory_search", { query: "when do we send an invoice?" }),
    "billing: Billing\n  Invoices are sent monthly.\nuser:post.markdown: Post\n  Letters are sent on Fridays.",
  );
  assert.equal(await tools.ok("memory_search", { query: "weekly" }), "[No note matches.]");
  assert.deepEqual((await tools.ok("memory_list")).split("\n").sort(), [
    "billing: Billing",
    "user:post.markdown: Post",
  ]);
  assert.match(await tools.ok("memory_read", { name: "user:post.markdown" }), /Fridays/);
  assert.match(await tools.fails("memory_read", { name: "invoices" }), /No note is named/);
  // Jan writes names that not every system allows.
  home.write(join(home.store(), "memory/ci: why?.md"), "Flaky");
  assert.equal(await tools.ok("memory_read", { name: "ci: why?" }), "Flaky");
});

test("neither a name nor a link leads a write out of the store", async (t) => {
  const home = await ServeHome.create(t);
  const tools = await home.serve();
  for (const name of ["", "../agent", "../../other/memory/a", join(home.project, "a"), "a\\b", ".meta", "user:a"]) {
    for (const tool of ["memory_write", "skill_write"]) await tools.fails(tool, { name, content: "text" });
  }
  assert.match(await tools.fails("memory_write", { name: "MEMORY", content: "text" }), /reserved/);
  home.write("diary.md", "secret");
  for (const name of ["user:../../diary", "user:a/../../../diary", join(home.root, "diary"), ".trash/a", ""]) {
    assert.match(await tools.fails("memory_read", { name }), /cannot be a name/);
  }

  mkdirSync(home.store(), { recursive: true });
  symlinkSync(home.project, join(home.store(), "memory"));
  assert.match(await tools.fails("memory_write", { name: "a", content: "text" }), /outside/);
  assert.deepEqual(readdirSync(home.project), []);
});

test("a git worktree shares its checkout's store, and a forged one does not", async (t) => {
  const home = await ServeHome.create(t);
  const git = (...args) => execFileSync("git", args, { cwd: home.project, env: home.env, stdio: "pipe" });
  git("init");
  git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start");
  git("worktree", "add", "../linked");
  home.write("copied/.git", home.read("linked/.git"));
  home.write("forged/.git", "gitdir: own");
  home.write("forged/own/commondir", join(home.project, ".git"));
  home.write("forged/own/gitdir", "../.git");
  for (const name of ["linked", "copied", "forged"]) {
    await (await home.serve(["--project", join(home.root, name)])).ok("memory_write", { name, content: "text" });
    assert.equal(existsSync(join(home.store(), `memory/${name}.md`)), name === "linked");
  }
  assert.deepEqual(JSON.parse(home.read(join(home.store(), "project.json"))), { path: home.project });

  // So do its folders, but for one that has a store already.
  for (const [folder, owner] of [
    ["web", join(home.project, "web")],
    ["old", join(home.root, "linked/old")],
  ]) {
    const project = join(home.root, "linked", folder);
    mkdirSync(project);
    home.write(join(home.store(owner), "agent.toml"), '[tools]\ndeny = ["read"]');
    const tools = await home.serve(["--project", project]);
    assert.match(await tools.fails("read", { path: "a" }), /denies it/);
  }
});

test("flat skills are still read, a folder wins, and [skills] and front matter narrow them", async (t) => {
  const home = await ServeHome.create(t);
  const skills = {
    "old.md": "# Flat",
    "both.md": "Flat",
    "both/SKILL.md": "---\ndescription: >\n  In a\n  folder\n---\n",
    "stray.txt": "",
    "release/SKILL.md": "---\ndisable-model-invocation: true\n---\nPush the tag.",
  };
  for (const [path, text] of Object.entries(skills)) home.write(join(home.store(), "skills", path), text);
  const all = await home.serve();
  assert.equal(await all.ok("skill_list"), "both: In a folder\nold: Flat");
  assert.match(await all.fails("skill_read", { name: "release" }), /No skill is named/);
  assert.match(await all.fails("skill_write", { name: "release", content: "Mine" }), /keeps a skill/);

  home.policy('[skills]\nenabled = ["old"]');
  const tools = await home.serve();
  assert.equal(await tools.ok("skill_list"), "old: Flat");
  assert.equal(await tools.ok("skill_read", { name: "old" }), "# Flat");
  assert.match(await tools.fails("skill_read", { name: "both" }), /enables/);
});
