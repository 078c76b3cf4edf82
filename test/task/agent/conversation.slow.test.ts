import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, until } from "../../rig.ts";
import { StandIns } from "./stand-in.ts";

const WAIT = ["--ask", "wait"];
const ASKS = `echo turn >> "$RIG/ran"; if grep -q partial; then touch work; else test -t 1 && echo 'QUESTION: Whole or part?'; echo noise >&2; fi`;

test("a shell agent keeps its terminal and asks, and its question outlasts a crash of everything", async (t) => {
  const rig = new StandIns(t);
  const plan = dot({ a: { agent: ASKS, prompt: "Add refunds", sandbox: "worktree" } });
  rig.startPlan(plan, [...WAIT, "--notify", 'echo "$TEA_MESSAGE" >> "$RIG/notices"']);
  const { question, choices } = (await rig.nodeIs("a", "waiting")).nodes.a;
  assert.deepEqual([question, choices], ["Whole or part?", ["reply", "handoff"]]);
  await until(() => rig.read("../notices").includes("a asks: Whole or part?"));
  assert.match((await rig.tea(["answer", "a", "reply"])).stderr, /A reply needs its words/);
  await rig.endProcesses();
  const resumed = rig.start(["resume", ...WAIT]);
  await until(async () => (await rig.nodeIs("a", "waiting")).nodes.a.attempts === 2);
  assert.equal((await rig.tea(["answer", "a", "reply", "--note", "partial"])).code, 0);
  assert.equal((await resumed.done).code, 0);
  assert.deepEqual([rig.ran().length, rig.exists("work")], [2, true]);
});

test("with nobody to ask, the question is the error, nothing is merged, and no retry pays again", async (t) => {
  const rig = new StandIns(t).agent("claude", String.raw`touch half; done_ 'Half.\nQUESTION: Which key?'`);
  const { nodes } = await rig.runPlan(dot({ a: { agent: "claude", prompt: "Add", sandbox: "worktree", retries: 2 } }));
  assert.deepEqual([nodes.a.error, rig.ran(), rig.exists("half")], ["Which key?", ["a"], false]);
  assert.match(rig.turn("a", 1), /end your message with a line `QUESTION/);
});

test("a question is answered by the keys, and the note of a handoff is in the handoff", async (t) => {
  const rig = new StandIns(t).agent("claude", 'done_ "QUESTION: Number $turn?"');
  rig.write("plan.dot", dot({ a: { agent: "claude", prompt: "Add" } }));
  const terminal = rig.terminal();
  terminal.type("tea run plan.dot --ask wait; echo ended $?");
  await terminal.shows(/a answer/);
  terminal.keys("a");
  await terminal.shows(/1 reply · 2 handoff/);
  terminal.keys("1");
  await terminal.shows(/Reply: _/);
  terminal.keys("-l", "seven");
  await terminal.shows(/seven_/);
  terminal.keys("Enter");
  await terminal.shows(/Number 2/);
  assert.match(rig.turn("a", 2), /--resume talk-a.*Number 1\?.*seven/s);
  await rig.tea(["answer", "a", "handoff", "--note", "Ask Kim"]);
  await terminal.shows(/ended 1/);
  assert.match(rig.handoff(), /Number 2.*Ask Kim/s);
});

test("only an approval lets a verdict pass, and the verdict is an output", async (t) => {
  const rig = new StandIns(t).agent("claude", String.raw`done_ 'Bad.\nVERDICT: reject'`);
  const judge = (agent) => ({ agent, prompt: "Judge it", verdict: true, sandbox: "worktree" });
  const plan = dot({ yes: judge("echo VERDICT: approve"), no: { ...judge("claude"), retries: 1 }, echo: judge("cat") });
  const { nodes } = await rig.runPlan(plan);
  assert.deepEqual(
    Object.values(nodes).map(({ error, outputs }) => [error, outputs?.verdict]),
    [
      [null, "approve"],
      ["The agent's verdict is reject", "reject"],
      ["The agent gave no verdict", undefined],
    ],
  );
  assert.deepEqual(rig.ran(), ["no"]);
});

test("a note with an approval reaches the agent, and one that nothing would read is refused", async (t) => {
  const rig = new StandIns(t);
  const a = { agent: 'touch work; grep Thanks >> "$RIG/ran"; true', prompt: "Add", sandbox: "worktree", merge: "ask" };
  const run = rig.startPlan(dot({ a, gate: { approve: "Go?" } }), WAIT);
  for (const id of ["a", "gate"]) await rig.nodeIs(id, "waiting");
  assert.equal((await rig.tea(["answer", "gate", "approve", "--note", "Lost"])).code, 2);
  await rig.tea(["answer", "a", "approve", "--note", "Thanks"]);
  await rig.nodeIs("a", "succeeded");
  await rig.tea(["answer", "gate", "reject", "--note", "Not today"]);
  assert.deepEqual([(await run.done).nodes.gate.error, rig.ran()], ["Rejected: Not today", ["Thanks"]]);
});

for (const strategy of ["classic", "tdd"])
  test(`${strategy}: the tests that an agent writes do not pass for its implementation`, async (t) => {
    const rig = new StandIns(t);
    const agent = 'echo "$TEA_STEP" >> "$RIG/ran"; test "$TEA_STEP" = implement || touch new.test';
    const { code, stderr } = await rig.sandboxed({ agent, prompt: "Add", strategy, test: "test ! -e new.test" });
    assert.deepEqual([code, rig.ran().at(-1)], [1, "implement"]);
    assert.match(stderr, /The agent changed nothing/);
  });

test("a CLI that stays after its result is ended, with all that it left, before it counts as stalled", async (t) => {
  const rig = new StandIns(t).agent(
    "claude",
    `touch work; done_; nohup sleep 611 & while :; do emit '"type":"keep_alive"'; sleep 0.1; done`,
  );
  const { code, stderr } = await rig.tea(["task", "--agent", "claude", "--prompt", "Add", "--stall", "4s"]);
  assert.equal(code, 0, stderr);
  assert.deepEqual(await rig.processes(/sleep 611/), []);
});

test("a placeholder can name a preset, and its agent does not get the app's key", async (t) => {
  const rig = new StandIns(t).agent("claude", 'echo "$TEA_NODE $ANTHROPIC_API_KEY" >> keys; done_ Done');
  rig.write(".env", "ANTHROPIC_API_KEY=app\n");
  const a = { foreach: "cli=claude", agent: "{{ cli }}", prompt: "Add", dotenv: ".env", model: "{{ cli }}-x" };
  const b = { agent: "claude", prompt: "Add", dotenv: ".env", agent_env: "ANTHROPIC_API_KEY" };
  const plan = dot({ a: { ...a, write_test: "true", test: "test $ANTHROPIC_API_KEY = app" }, b }, "a -> b");
  const { code, stderr } = await rig.runPlan(plan);
  assert.deepEqual([code, rig.read("keys")], [0, "a[claude] \nb app\n"]);
  assert.match(rig.turn("a[claude]", 1), /stream-json.*--model claude-x/);
  assert.doesNotMatch(stderr, /no effect/);
});
