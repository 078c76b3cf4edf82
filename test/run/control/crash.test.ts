import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../../rig.ts";
import { crashRun } from "./crash/crash-run.ts";

for (const [seed, args] of [
  [1, []],
  [2, ["--dot-schedule", "eager"]],
]) {
  test(`killed at random moments, a plan of every kind of node loses and repeats nothing (seed ${seed})`, async (t) => {
    assert.ok((await crashRun(new Rig(t), { seed, size: 8, args, mostEdits: 1, lifeMs: 600 })) > 0);
  });
}
