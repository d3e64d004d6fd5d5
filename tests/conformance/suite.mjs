import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import { binaries, repository } from "../support/home.mjs";
import { loopback } from "../support/servers.mjs";

const suite = join(repository, "node_modules/@modelcontextprotocol/conformance");
const start = ["-r", loopback, "--import", join(import.meta.dirname, "node-20.mjs"), join(suite, "dist/index.js")];

/** `side` is "client" or "server". */
export function requiredScenarios(revision, side) {
  return parse(readFileSync(join(suite, `requirements/${revision}.yaml`), "utf8"))[side];
}

/** Passes only with checks that succeeded, since the suite also passes a client that does nothing. */
export async function runScenario(home, side, scenario, revision) {
  const results = join(home.root, "results");
  const options = ["--scenario", scenario, "--spec-version", revision, "--force", "-o", results];
  const env = { ...home.env, PATCHBAY_BINARIES: binaries };
  const run = await promisify(execFile)(process.execPath, [...start, ...side, ...options], { env }).catch(
    (error) => error,
  );
  const file = readdirSync(results, { recursive: true }).find((path) => path.endsWith("checks.json"));
  const checks = JSON.parse(readFileSync(join(results, file), "utf8"));
  assert.deepEqual(
    checks.filter(({ status }) => status === "FAILURE" || status === "WARNING"),
    [],
  );
  assert.ok(
    checks.some(({ status }) => status === "SUCCESS"),
    "no check was counted",
  );
  assert.ifError(run instanceof Error ? run : null);
}
