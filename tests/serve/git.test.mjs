// Git runs what its hooks and configuration name, outside the sandbox. So no tool may change them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { EVERYTHING, ServeHome } from "./support.mjs";

/** A repository with no hooks folder, a submodule at libs/part and a linked worktree. */
async function repository(t) {
  const home = await ServeHome.create(t);
  const git = (...args) => execFileSync("git", args, { cwd: home.project, env: home.env, stdio: "pipe" }).toString();
  home.write(".gitconfig", "[user]\nname = Test User\nemail = user@test.invalid\n");
  for (const folder of [".", "../part"]) {
    git("init", "--template=", folder);
    git("-C", folder, "commit", "--allow-empty", "-m", "First");
  }
  git("-c", "protocol.file.allow=always", "submodule", "add", join(home.root, "part"), "libs/part");
  git("worktree", "add", "../linked");
  return { home, git, tools: await home.serve(EVERYTHING) };
}

test("the file tools read git's own files, and change none", async (t) => {
  const { home, tools } = await repository(t);
  symlinkSync(".git", join(home.project, "alias"));
  for (const path of [".git/hooks/pre-commit", ".git/config", "alias/config", "libs/part/.git", "new/.GIT/config"]) {
    assert.match(await tools.fails("write", { path, content: "" }), /git's own files/);
  }
  const edits = [{ old_string: "[core]", new_string: "[other]" }];
  assert.match(await tools.fails("edit", { path: ".git/config", edits }), /git's own files/);
  assert.match(await tools.ok("read", { path: ".git/config" }), /\[core]/);
  for (const path of [".gitignore", ".github/notes"]) await tools.ok("write", { path, content: "" });
});

test("a command commits as the user, and cannot change what git runs later", async (t) => {
  const { home, git, tools } = await repository(t);
  const config = home.read("project/.git/config");
  for (const command of [
    "echo > .git/hooks/pre-commit",
    "mv .git/hooks .git/old",
    "git config core.editor true",
    "echo >> .git/config",
    "mv .git old",
    "mv libs old",
    "echo > libs/part/.git",
    "echo >> .git/modules/libs/part/config",
    "echo > .git/worktrees/linked/commondir",
  ]) {
    assert.match(await tools.fails("shell", { command }), /Read-only|busy/, command);
  }
  await tools.ok("shell", { command: "echo ../other > .git/commondir" });
  assert.ok(!existsSync(join(home.project, ".git/commondir")));
  assert.deepEqual([home.read("project/.git/config"), readdirSync(join(home.project, ".git/hooks"))], [config, []]);

  const work = "git switch -c work && echo > file && git add . && git mv file libs/ && git commit -m Second";
  await tools.ok("shell", { command: work });
  assert.equal(git("log", "-1", "--format=%s, %an, %ae"), "Second, Test User, user@test.invalid\n");
  await tools.ok("shell", { command: "git init own && git -C own config core.editor true" });
  await tools.ok("shell", { command: "rm -rf own" });
});
