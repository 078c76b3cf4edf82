import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, Rig } from "../rig.ts";
import { assertMerged } from "./demo.ts";

test("the demo needs no model, and merges all three", async (t) => {
  const rig = new Rig(t);
  const { code, stdout, stderr } = await rig.spawn("sh", [fixture("agents/demo.sh")], { env: { DEMO_PAUSE: "0" } })
    .done;
  assert.equal(code, 0, stderr);
  assert.match(stderr, /sum: fix 1/);
  assert.match(stderr, /farewell: .*conflict/);
  await assertMerged(rig, /^The project is in (.*)/m.exec(stdout)[1]);
});
