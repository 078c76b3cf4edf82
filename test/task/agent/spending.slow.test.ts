import assert from "node:assert/strict";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { StandIns } from "./stand-in.ts";

const agent = { agent: "claude", prompt: "Add" };
const shareOf = (rig, node, turn = 1) => Number(/--max-budget-usd (\S+)/.exec(rig.turn(node, turn))[1]);
const FLOW =
  "nodes: [{ name: a, uses: llm.call, with: { provider: shell, shell_provider: claude, permissions: edit, prompt: Go } }]";

test("agents that run at once share the budget, and one that uses its share goes on with the rest", async (t) => {
  const stops = `emit '"type":"result","subtype":"error_max_budget_usd","total_cost_usd":3'; exit 1`;
  const rig = new StandIns(t).agent("claude", `held all; [ $TEA_NODE$turn != a1 ] || { ${stops}; }; done_`);
  const run = rig.startPlan(dot({ a: agent, b: agent, c: agent }), ["--budget", "$9"]);
  await rig.started("a", "b", "c");
  assert.deepEqual(
    [..."abc"].map((node) => shareOf(rig, node)),
    [3, 3, 3],
  );
  rig.finish("all");
  assert.equal((await run.done).code, 0);
  assert.match(rig.turn("a", 2), /--resume talk-a/);
});

for (const [place, command, flags] of [
  ["a workflow", undefined, ["--workflow", "flow.yaml"]],
  ["an inner run", "tea run inner.dot", []],
  ["a task in a command", "tea task --agent claude --prompt Go", []],
])
  test(`a run's budget and usage cover the agents in ${place}`, async (t) => {
    const rig = new StandIns(t).agent("claude", "turn=1; done_");
    rig.write("flow.yaml", FLOW);
    rig.write("inner.dot", dot({ inner: agent }));
    const work = command ?? {};
    const { nodes, result } = await rig.runPlan(dot({ a: work, b: work }, "a -> b"), ["--budget", "$0.50", ...flags]);
    assert.deepEqual(
      [nodes.a.usage.cost_usd, result.usage.cost_usd, nodes.b.status, rig.ran().length],
      [1, 1, "failed", 1],
    );
  });

test("an agent in a task's test counts for the task, and leaves its record alone", async (t) => {
  const rig = new StandIns(t).agent("claude", 'touch work; TEA_NODE=$turn; done_ "said $turn"');
  const a = { ...agent, write_test: "true", test: "tea task --agent claude --prompt Judge", budget: "$5" };
  const { nodes } = await rig.runPlan(dot({ a }));
  assert.deepEqual([nodes.a.outputs.answer, nodes.a.session, nodes.a.usage.cost_usd], ["said 1", "talk-1", 3]);
  assert.equal(shareOf(rig, "a", 2), 4);
});

test("a budget that cannot hold an agent is refused before anything runs", async (t) => {
  const rig = new StandIns(t);
  for (const [plan, flags] of [
    [dot({ a: { ...agent, agent: "codex" } }), ["--budget", "$5"]],
    [dot({ a: { ...agent, fallback: "gemini" } }), ["--budget", "$5"]],
    [dot({ a: { ...agent, agent: "cat" } }), ["--budget", "1M tokens"]],
    [dot({ a: { ...agent, agent: "cat", budget: "$5" } }), []],
    ['digraph { node [budget="$5"]; a [agent=codex, prompt=Add] }', []],
  ]) {
    const { code, stderr } = await rig.runPlan(plan, flags);
    assert.deepEqual([code, /budget/.test(stderr)], [2, true], stderr);
  }
});

test("a resume can lift the run's budget, as an agent that it cannot hold needs", async (t) => {
  const rig = new StandIns(t);
  assert.equal((await rig.runPlan(dot({ a: { command: "false" } }), ["--budget", "1M tokens"])).code, 1);
  rig.write("plan.dot", dot({ a: { agent: "echo work > made", prompt: "Add", test: "test -s made" } }));
  const refused = await rig.tea(["resume"]);
  assert.deepEqual([refused.code, /--budget none/.test(refused.stderr)], [2, true], refused.stderr);
  const { code, stderr } = await rig.tea(["resume", "--budget", "None"]);
  assert.equal(code, 0, stderr);
});

test("an agent that a run leaves out is not announced", async (t) => {
  const rig = new StandIns(t);
  rig.write("plan.dot", dot({ a: { agent: "cat", prompt: "Add" }, b: { command: "true" } }));
  for (const words of [
    ["run", "b"],
    ["run", "b", "-n"],
  ]) {
    const { code, stdout, stderr } = await rig.tea(words);
    assert.deepEqual([code, /Agent of/.test(stdout + stderr)], [0, false], stderr);
  }
});
