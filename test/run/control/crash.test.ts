import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../../rig.ts";
import { crashRun } from "./crash.ts";

for (const [seed, args] of [
  [1, []],
  [2, ["--dot-schedule", "eager"]],
]) {
  test(`killed at random moments, a plan runs each node once and in order (seed ${seed})`, async (t) => {
    assert.ok((await crashRun(new Rig(t), { seed, size: 12, args })) > 0);
  });
}
