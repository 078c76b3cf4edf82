import assert from "node:assert/strict";
import { test } from "node:test";
import { skippedByStart } from "../../src/plan/selection.ts";
import { planOf } from "./reading.ts";

const plan = planOf("node [command=x] start -> {a b} -> {c d e} -> f; d [label=Deploy]");

test("skips earlier phases, and earlier steps of the first phase that runs", () => {
  assert.deepEqual(skippedByStart(plan, {}), []);
  assert.deepEqual(skippedByStart(plan, { wave: 1, step: 1 }), []);
  assert.deepEqual(skippedByStart(plan, { step: 2 }), ["a"]);
  assert.deepEqual(skippedByStart(plan, { wave: 2 }), ["a", "b"]);
  assert.deepEqual(skippedByStart(plan, { wave: 2, step: 3 }), ["a", "b", "c", "d"]);
  assert.deepEqual(skippedByStart(plan, { from: "Deploy" }), ["a", "b", "c"]);
});

test("refuses a start that is not in the plan", () => {
  for (const wave of [0, 4, 1.5]) assert.throws(() => skippedByStart(plan, { wave }), /the plan has 3 phases/);
  for (const step of [0, 2]) assert.throws(() => skippedByStart(plan, { wave: 3, step }), /phase 3 has 1 step$/);
  assert.throws(() => skippedByStart(plan, { from: "start" }), /marker/);
  assert.throws(() => skippedByStart(plan, { from: "a", wave: 1 }), /cannot be used with/);
});
