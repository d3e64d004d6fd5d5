import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Home } from "../support/home.mjs";
import { MIB } from "./support/sizes.mjs";

test("a full disk loses nothing", (t) => {
  const disk = new Home(t).project;
  const { NODE_TEST_CONTEXT, ...env } = process.env;
  const namespace = ["--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent"];
  const tests = [process.execPath, "--test-reporter=tap", fileURLToPath(new URL("on-small-disk.mjs", import.meta.url))];
  const { status, stdout, stderr, error } = spawnSync(
    "bwrap",
    [...namespace, "--size", String(4 * MIB), "--tmpfs", disk, ...tests],
    { env: { ...env, TMPDIR: disk }, encoding: "utf8" },
  );
  assert.equal(status, 0, error ?? stdout + stderr);
  for (const figures of stdout.match(/(?<=^# )\{.*/gm)) t.diagnostic(figures);
});
