import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Home } from "../support/home.mjs";
import { requiredScenarios, runScenario } from "./suite.mjs";

const command = `"${process.execPath}" "${join(import.meta.dirname, "driver.mjs")}"`;

for (const [revision, count] of [
  ["2025-11-25", 18],
  ["2026-07-28", 32],
]) {
  describe(`client scenarios of ${revision}`, () => {
    const scenarios = requiredScenarios(revision, "client");
    test(`there are ${count}`, () => assert.equal(scenarios.length, count));
    for (const scenario of scenarios) {
      test(scenario, (t) => runScenario(new Home(t), ["client", "--command", command], scenario, revision));
    }
  });
}
