import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../../rig.ts";
import { crashRun } from "./crash/crash-run.ts";
import { mergesRun } from "./crash/merges-run.ts";
import { seriesRun } from "./crash/series-run.ts";

for (const [seed, faults] of [
  [1, "faults of every kind, in phases"],
  [2, "faults of every kind, eagerly"],
  [5, "kills of its controller"],
]) {
  test(`a plan with every kind of node keeps the promises under ${faults} (seed ${seed})`, async (t) => {
    let delivered = 0;
    await crashRun(new Rig(t), { seed, size: 13, rounds: 20, count: () => delivered++ });
    assert.ok(delivered > 0);
  });
}

test("a plan that is edited, skipped in and given other values keeps the promises under kills", async (t) => {
  let delivered = 0;
  await seriesRun(new Rig(t), { seed: 1, rounds: 100, count: () => delivered++ });
  assert.ok(delivered > 0);
});

for (const [seed, branch] of [
  [10, "the checkout's branch"],
  [4, "a branch of the run's own"],
]) {
  test(`each task reaches ${branch} once and tested, while a person works in the checkout (seed ${seed})`, async (t) => {
    let delivered = 0;
    await mergesRun(new Rig(t), { seed, size: 4, rounds: 8, count: () => delivered++ });
    assert.ok(delivered > 0);
  });
}
