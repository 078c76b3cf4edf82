import assert from "node:assert/strict";
import { test } from "node:test";
import { AgentRig, NO_REAL_AGENTS } from "../../agent/real-agents.ts";
import { steps } from "../../agent/scripted-model.ts";
import { dot, until } from "../../rig.ts";

test("a node whose screen asks for trust is waiting and notifies, and its test runs after the turn", {
  skip: NO_REAL_AGENTS,
}, async (t) => {
  const rig = await AgentRig.open(t, steps({ run: "touch work" }, { say: "Written." }));
  const work = { agent: "claude", interactive: true, prompt: "Write it", write_test: "true", test: "test -e work" };
  const run = rig.startPlan(dot({ a: work }), ["--notify", 'echo "$TEA_EVENT $TEA_NODE" >> "$RIG/notices"']);
  await until(async () => /trust/.test((await rig.nodeIs("a", "waiting")).nodes.a.question));
  assert.match((await rig.tea(["answer", "a", "approve"])).stderr, /own screen[\s\S]*tea attach a/);
  const window = rig.window("a");
  const screen = () => rig.tmux("capture-pane", "-p", "-t", window).join("\n");
  rig.tmux("send-keys", "-t", window, "Down");
  await until(() => /❯ Yes/.test(screen()));
  rig.tmux("send-keys", "-t", window, "Enter");
  const { code, stderr, nodes } = await run.done;
  assert.equal(code, 0, stderr);
  assert.equal(nodes.a.outputs.answer, "Written.");
  assert.equal(rig.read("../notices"), "waiting a\nended \n");
});
