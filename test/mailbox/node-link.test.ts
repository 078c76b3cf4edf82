import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, Rig } from "../rig.ts";

test("a tea task among a node's other commands does not give the node's verdict", async (t) => {
  const command = "tea task --command true --test false --ask never || exit $((2 - TEA_ATTEMPT))";
  const { nodes, stderr } = await new Rig(t).runPlan(dot({ a: { command, retries: 1, retry_delay: "1ms" } }));
  assert.deepEqual([nodes.a.status, nodes.a.attempts], ["succeeded", 2]);
  assert.match(stderr, /a failed \(exit code 1\)/);
});
