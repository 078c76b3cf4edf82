import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, ndjson, Rig, until } from "../rig.ts";

const WAIT = ["--ask", "wait"];

test("a waiting node holds no slot and no timeout, and takes a slot again before it goes on", async (t) => {
  const rig = new Rig(t);
  const gate = { approve: "Deploy {{ id }}?", command: NOTED, timeout: "4s" };
  const running = rig.startPlan(dot({ gate, other: HELD }), [...WAIT, "-j", "1", "--stream"]);
  await rig.started("other");
  const asked = ndjson(running.stdout).find(({ type }) => type === "node_waiting");
  assert.match((await rig.tea(["status"])).stdout, /gate asks: Deploy gate\?\n.*tea answer gate approve/);
  assert.equal((await rig.tea(["answer", "gate", "retry"])).code, 2);
  assert.equal((await rig.spawn("sh", ["-c", asked.answer_command]).done).code, 0);
  assert.equal((await rig.tea(["answer", "gate", "reject"])).code, 2);
  await until(async () => (await rig.status()).nodes.other.elapsed > 4);
  assert.deepEqual(rig.ran(), ["other"]);
  rig.finish("other");
  assert.deepEqual([(await running.done).code, rig.ran()], [0, ["other", "gate"]]);
  await rig.assertNothingLeft();
});

test("the live view shows the question and rings, and it is answered in the node's window", async (t) => {
  const rig = new Rig(t);
  rig.write(
    "plan.dot",
    dot({ gate: { approve: "Deploy?", command: 'echo ready; read line; echo "$line" > typed', estimate: "1h" } }),
  );
  const terminal = rig.terminal();
  terminal.type("tea run plan.dot");
  assert.match(await terminal.shows(/\? gate .*Deploy\?\n +tea answer gate approve/), /about .* left/);
  assert.deepEqual(terminal.tmux("display-message", "-p", "#{window_bell_flag}"), ["1"]);
  const shows = (pattern) =>
    until(() => pattern.test(rig.tmux("capture-pane", "-p", "-t", rig.window("gate")).join("\n")));
  rig.tmux("send-keys", "-t", rig.window("gate"), "y", "Enter", "C-d");
  await shows(/Type approve[\s\S]*Type approve/);
  rig.tmux("send-keys", "-t", rig.window("gate"), " Approve", "Enter");
  await shows(/ready/);
  rig.tmux("send-keys", "-t", rig.window("gate"), "hello", "Enter");
  await terminal.shows(/1\/1 succeeded/);
  assert.equal(rig.read("typed"), "hello\n");
});

test("reject fails the node without a retry, and so does having nobody to ask", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ gate: { approve: "Go?", retries: 2 }, after: NOTED }, "gate -> after");
  const running = rig.startPlan(plan, WAIT);
  await rig.nodeIs("gate", "waiting");
  await rig.tea(["answer", "gate", "reject"]);
  for (const { code, nodes } of [await running.done, await rig.runPlan(plan)]) {
    assert.deepEqual([code, nodes.gate.attempts, nodes.after.status], [1, 1, "skipped"]);
    assert.match(nodes.gate.error, /^Rejected/);
  }
});

test("a stop on failure withdraws an open gate", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ gate: { approve: "Go?", command: NOTED }, bad: HELD }), WAIT);
  await rig.nodeIs("gate", "waiting");
  rig.finish("bad", 1);
  const { code, nodes } = await running.done;
  assert.deepEqual([code, nodes.gate.status, nodes.gate.skip_reason, rig.ran()], [1, "skipped", "upstream", ["bad"]]);
  await rig.assertNothingLeft();
});

test("open questions and answers survive a crash, and a retry is not asked again", async (t) => {
  const rig = new Rig(t);
  const gate = { approve: "Go?", command: `${NOTED}; [ $TEA_ATTEMPT = 2 ]`, retries: 1, retry_delay: 0 };
  const first = rig.startPlan(dot({ a: gate, b: gate }), WAIT);
  await Promise.all([rig.nodeIs("a", "waiting"), rig.nodeIs("b", "waiting")]);
  first.kill("SIGKILL");
  await first.done;
  assert.match((await rig.tea(["answer", "a", "approve"])).stderr, /goes on after: tea resume/);
  const resumed = rig.start(["resume"]);
  assert.equal((await rig.nodeIs("a", "succeeded")).nodes.b.question, "Go?");
  await rig.tea(["answer", "b", "approve"]);
  assert.deepEqual([(await resumed.done).code, rig.ran()], [0, ["a", "a", "b", "b"]]);
});

test("an approval does not carry over to a command that was changed since", async (t) => {
  const rig = new Rig(t);
  const plan = (word) => dot({ gate: { approve: "Go?", command: `echo ${word} >> words` } });
  const first = rig.startPlan(plan("old"), WAIT);
  await rig.nodeIs("gate", "waiting");
  first.kill("SIGKILL");
  await first.done;
  await rig.tea(["answer", "gate", "approve"]);
  rig.write("plan.dot", plan("new"));
  const resumed = rig.start(["resume"]);
  await until(async () => (await rig.status()).nodes.gate.answer_command);
  await rig.tea(["answer", "gate", "approve"]);
  assert.deepEqual([(await resumed.done).code, rig.read("words")], [0, "new\n"]);
});
