import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, until } from "../../rig.ts";
import { StandIns } from "./stand-in.ts";

const task = (more = {}) => ({ agent: "claude", prompt: "Write it", write_test: "true", test: "true", ...more });

test("a task is one conversation through its fixes, a resume and tea debug, with its usage counted once", async (t) => {
  const rig = new StandIns(t).agent(
    "claude",
    String.raw`tool 'edit \u001b]0;title\u0007x' 0; echo $turn > work; done_ 'First\n<b>line</b>'`,
  );
  const plan = dot(
    { a: task({ test: "test $(cat work) -ge 4", max_fixes: 1, model: "opus" }), b: 'echo "{{ a.answer }}"' },
    "a -> b",
  );
  const { stderr, nodes } = await rig.runPlan(plan);
  assert.match(stderr, /Agent of a \(claude, edit\): /);
  assert.deepEqual([nodes.a.session, nodes.a.usage], ["talk-a", { input_tokens: 200, output_tokens: 20, cost_usd: 2 }]);
  assert.match(rig.log(nodes.a), /Bash.*edit x\n/);
  assert.doesNotMatch(rig.log(nodes.a), /session_id|\x1b\]/);
  assert.match(rig.read(nodes.a.log.replace(/log$/, "ndjson")), /session_id/);
  await rig.tea(["debug"], { env: { TEA_NODE: "a" } });
  const resumed = await rig.startWithResult(["resume"]).done;
  assert.equal(resumed.code, 0, resumed.stderr);
  assert.doesNotMatch(rig.turn("a", 1), /--resume/);
  for (const turn of [2, 3, 4]) assert.match(rig.turn("a", turn), /--model opus --resume talk-a/);
  assert.deepEqual(resumed.result.usage, { input_tokens: 300, output_tokens: 30, cost_usd: 4 });
  assert.match(resumed.stderr, /Usage: \$4\.00, 330 tokens \(a \$4\.00\)/);
  assert.equal(rig.log(resumed.nodes.b), "First\n<b>line</b>\n");
  for (const format of ["html", "markdown", "junit"]) {
    const { stdout } = await rig.tea(["report", "--format", format]);
    assert.match(stdout, /\$4(\.|\\\.)00|"cost_usd" value="4"/);
    assert.doesNotMatch(stdout, /<b>line/);
  }
});

test("a denial, a bad key, a full context and a crash each have their own error and remedy, and use no fix", async (t) => {
  const rig = new StandIns(t).agent(
    "claude",
    `case $TEA_NODE$turn in
      *1) echo x > $TEA_NODE; done_ ;;
      denial2) denied; done_ ;;
      key2) broken "Failed to authenticate" '"api_error_status":401' ;;
      context2) broken "Prompt is too long" '"terminal_reason":"prompt_too_long"' ;;
      crash2) kill -9 $$ ;;
      *) touch mended-$TEA_NODE; done_ ;;
    esac`,
  );
  const each = task({ test: "test -e mended-$TEA_NODE", max_fixes: 1 });
  const { nodes } = await rig.runPlan(dot({ denial: each, key: each, context: each, crash: each }), ["-j", "1"]);
  for (const [id, error] of Object.entries({
    denial: /^Denied/,
    key: /key|log/i,
    context: /context/i,
    crash: /crash/i,
  })) {
    assert.match(nodes[id].error, error);
    assert.ok(nodes[id].remedy);
  }
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.match(rig.turn("key", 3), /--resume/);
  assert.doesNotMatch(rig.turn("context", 3), /--resume/);
});

test("at a limit a node gives up its slot, holds its agent's other nodes back, and goes on after a crash", async (t) => {
  const rig = new StandIns(t).agent("claude", "[ $TEA_NODE$turn != a1 ] || limited 3600; touch $TEA_NODE; done_");
  const run = rig.startPlan(dot({ a: task(), b: task(), plain: NOTED }), ["-j", "1"]);
  const { nodes } = await rig.nodeIs("plain", "succeeded");
  assert.deepEqual([nodes.a.status, nodes.b.status], ["waiting", "pending"]);
  assert.ok(Date.parse(nodes.a.until) > Date.now() + 3_000_000);
  run.kill("SIGKILL");
  await run.done;
  const resumed = rig.start(["resume"]);
  await until(() => /adopted/.test(resumed.stderr));
  assert.equal((await rig.status()).nodes.b.status, "pending");
  await rig.tea(["answer", "a", "retry"]);
  assert.equal((await resumed.done).code, 0);
  assert.deepEqual(rig.ran(), ["a", "plain", "a", "b"]);
  assert.match(rig.turn("a", 2), /--resume talk-a[\s\S]*cut off/);
});

test("a node goes on by itself when the limit lifts, or passes to its fallback at once", async (t) => {
  const rig = new StandIns(t)
    .agent("claude", "[ $turn != 1 ] || limited $LIFTS; touch $TEA_NODE; done_")
    .agent("codex", "touch $TEA_NODE; echo by codex");
  assert.equal((await rig.runPlan(dot({ a: task() }), [], { env: { LIFTS: "1" } })).code, 0);
  const both = task({ fallback: "codex", model: "opus" });
  const { nodes } = await rig.runPlan(dot({ b: both, c: both }, "b -> c"), [], { env: { LIFTS: "3600" } });
  assert.deepEqual([nodes.b.outputs.answer, nodes.c.agent], ["by codex", "codex"]);
  assert.deepEqual(
    ["b", "c"].map((node) => rig.read(`../turns-${node}`)),
    ["claude\ncodex\n", "codex\n"],
  );
  assert.doesNotMatch(rig.turn("b", 2), /opus/);
});

test("past its budget an agent is stopped, and goes on with as much again after a retry", async (t) => {
  const rig = new StandIns(t).agent(
    "claude",
    "touch work; tool one 600; tool two 601; tool three 0; [ $turn = 1 ] && held never; [ $turn = 2 ] && held never; done_",
  );
  const run = rig.startPlan(dot({ a: task({ budget: "1k tokens" }) }), ["--ask", "wait"]);
  assert.match((await rig.nodeIs("a", "waiting")).nodes.a.question, /budget of 1k tokens is used up, at 1\.2k/);
  assert.deepEqual(await rig.processes(/bin\/claude/), []);
  await rig.tea(["answer", "a", "retry", "--note", "Be brief"]);
  await until(() => /at 2\.4k/.test(run.stderr));
  assert.match(rig.turn("a", 2), /Be brief/);
  await rig.tea(["answer", "a", "handoff"]);
  assert.match((await run.done).nodes.a.error, /^Over budget/);
});

test("a run's budget counts all its agents, and a resume can raise it", async (t) => {
  const rig = new StandIns(t).agent("claude", "touch $TEA_NODE; done_");
  const { nodes } = await rig.runPlan(dot({ a: task(), b: task(), c: task() }, "a -> b -> c"), ["--budget", "$1.50"]);
  assert.match(rig.turn("b", 1), /--max-budget-usd 0\.5/);
  assert.deepEqual([nodes.c.error, rig.ran()], ["Over budget: the run's $1.50 is used up", ["a", "b"]]);
  assert.equal((await rig.tea(["resume", "--budget", "$5"])).code, 0);
});

test("what is said reaches the agent, also at a gate and during the test, and its action shows meanwhile", async (t) => {
  const rig = new StandIns(t).agent("claude", "touch work; tool 'npm run build' 1500; held turn; done_");
  const run = rig.startPlan(dot({ a: task({ approve: "Go?", test: HELD }), plain: "true" }), ["--ask", "wait"]);
  await rig.nodeIs("a", "waiting");
  await rig.tea(["answer", "a", "approve", "--note", "From the gate"]);
  await until(async () => (await rig.status()).nodes.a.activity === "Bash npm run build");
  assert.match((await rig.tea(["status"])).stdout, /1\.5k tokens · .*implement · Bash npm run build/);
  assert.equal((await rig.tea(["say", "a", "Use $(tabs)"])).code, 0);
  assert.match((await rig.tea(["say", "plain", "Hello"])).stderr, /has no agent/);
  rig.finish("turn");
  await until(() => rig.ran().length === 3);
  await rig.tea(["say", "a", "One", "more"]);
  rig.finish("a");
  assert.equal((await run.done).code, 0);
  assert.deepEqual(
    [1, 2, 3].map((turn) => rig.turn("a", turn).trim().split("\n").at(-1)),
    ["From the gate", "Use $(tabs)", "One more"],
  );
  assert.equal(rig.ran().length, 5);
  assert.match((await rig.tea(["say", "a", "Late"])).stderr, /not running: it is succeeded/);
});

test("a bad budget, permission or fallback is exit 2 before anything runs", async (t) => {
  const rig = new StandIns(t);
  for (const more of [
    { budget: "5" },
    { permissions: "root" },
    { fallback: "cursor" },
    { fallback: "claude" },
    { agent: "codex", budget: "$5" },
  ]) {
    const { code, stderr } = await rig.runPlan(dot({ a: task(more) }));
    assert.deepEqual([code, /^plan\.dot:2:/.test(stderr)], [2, true], stderr);
  }
  assert.equal((await rig.runPlan(dot({ a: task() }), ["--budget", "lots"])).code, 2);
  assert.equal((await rig.tea(["task", "--agent", "cat", "--prompt", "x", "--model", "opus"])).code, 2);
  assert.deepEqual(rig.ran(), []);
});

test("what an agent with permissions=read changes is not merged, on a resume either", async (t) => {
  const rig = new StandIns(t).agent("claude", "[ $TEA_NODE = good ] || echo x > stray; done_ Read");
  const review = { agent: "claude", prompt: "Review it", permissions: "read", sandbox: "worktree" };
  const { nodes } = await rig.runPlan(dot({ good: review, bad: review }));
  assert.deepEqual(
    [nodes.good.status, nodes.bad.error],
    ["succeeded", "claude changed something with permissions=read: stray"],
  );
  assert.equal((await rig.tea(["resume"])).code, 1);
  assert.equal(rig.exists("stray"), false);
});
