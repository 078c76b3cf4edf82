import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, Rig, until } from "../../rig.ts";

test("a node that prints nothing for its stall fails, and one that keeps printing or waits does not", async (t) => {
  const rig = new Rig(t);
  const plan = dot({
    gate: { approve: "Go?", stall: "3s" },
    busy: { command: "until [ -e over ]; do echo; sleep 0.1; done", stall: "3s" },
    silent: { command: `trap 'exit 0' TERM; ${HELD}`, stall: "3500ms" },
    task: "tea task --command 'sleep 600' --stall 200ms",
  });
  const run = rig.startPlan(plan, ["-j", "4", "--ask", "wait", "--dot-keep-going", "--dot-poll-interval", "1h"]);
  await until(() => run.stderr.includes("silent failed"));
  rig.write("over", "");
  await rig.tea(["answer", "gate", "approve"]);
  const { nodes } = await run.done;
  assert.deepEqual([nodes.gate.error, nodes.busy.error, nodes.silent.error], [null, null, "Stalled"]);
  assert.match(rig.log(nodes.task), /The task failed\. Stalled/);
});

test("--notify hears of a question, a failure and the end, as text, and one that hangs harms nothing", async (t) => {
  const rig = new Rig(t);
  const notify = 'echo "$TEA_EVENT|$TEA_NODE|$TEA_MESSAGE" >> notices; [ $TEA_EVENT != waiting ] || sleep 9008; exit 1';
  const run = rig.startPlan(dot({ gate: { approve: "Go $(touch ran)?" }, b: "exit 3" }, "gate -> b"), [
    "--ask",
    "wait",
    "--notify",
    notify,
  ]);
  await until(() => rig.read("notices"));
  await rig.tea(["answer", "gate", "approve"]);
  const { code, result } = await run.done;
  assert.equal(code, 1);
  assert.deepEqual(rig.read("notices").trim().split("\n").sort(), [
    `ended||Run ${result.run_id} failed`,
    "failed|b|b failed: Exit code 3",
    "waiting|gate|gate asks: Go $(touch ran)?",
  ]);
  await rig.assertNothingLeft();
  await rig.runPlan(dot({ a: "true" }), [], { env: { TEA_NOTIFY: "touch $TEA_EVENT" } });
  assert.deepEqual([rig.exists("ended"), rig.exists("ran")], [true, false]);
});
