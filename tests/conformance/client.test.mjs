import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Home } from "../support/home.mjs";
import { requiredScenarios, runSuite } from "./suite.mjs";

const command = `"${process.execPath}" "${join(import.meta.dirname, "driver.mjs")}"`;

for (const [revision, count] of [
  ["2025-11-25", 18],
  ["2026-07-28", 32],
]) {
  describe(`client scenarios of ${revision}`, () => {
    const scenarios = requiredScenarios(revision, "client");
    test(`there are ${count}`, () => assert.equal(scenarios.length, count));
    for (const scenario of scenarios) {
      // One at a time: the suite would start all at once, and one scenario measures a delay.
      test(scenario, async (t) => {
        const choice = ["--scenario", scenario, "--spec-version", revision, "--force"];
        const assertPassed = await runSuite(new Home(t), ["client", "--command", command, ...choice]);
        assertPassed(scenario);
      });
    }
  });
}
