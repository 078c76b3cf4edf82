import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../rig.ts";
import { runWorkflow, withInput } from "./run.ts";

const visit = (name, more = {}) => ({ name, run: `return {"path": state.get("path", "") + "${name}"}`, ...more });
// Neither of two bodies can end before the other has started.
const meet = (me, other) =>
  `import os, time\nopen(f"at-${me}", "w").close()\nwhile not os.path.exists(f"at-${other}"): time.sleep(0.01)\n`;

test("goto comes before edges, and edges before the list", async (t) => {
  const workflow = {
    nodes: [
      visit("a"),
      visit("b", { goto: [{ if: "result.path | length < 3", to: "b" }, { to: "d" }] }),
      visit("c"),
      visit("d"),
      visit("e"),
      visit("f"),
    ],
    edges: [
      { from: "__start__", to: "b" },
      { from: "b", to: "c" },
      { from: "d", to: "__end__", when: "stop" },
      {
        from: "d",
        to: "a",
        condition: { type: "expression", value: "state.get('list', []) or state.missing is not none" },
      },
      { from: "d", to: "e", condition: "{{ state.path == 'bbbd' }}", when: false },
      { from: "d", to: "e", when: "!stop" },
    ],
  };
  const rig = new Rig(t);
  assert.equal((await runWorkflow(rig, workflow)).result.path, "bbbdef");
  assert.equal((await runWorkflow(rig, workflow, withInput({ stop: true }))).result.path, "bbbd");
});

test("no match, a condition that throws and a runaway loop are errors", async (t) => {
  const rig = new Rig(t);
  for (const [goto, message] of [
    [[{ if: "state.nothing", to: "a" }], /No condition on the ways out of "a"/],
    [[{ if: "state.nothing > 3", to: "a" }, { to: "__end__" }], /cannot compare none with a number/],
    ["a", /limit of 50 steps[\s\S]*--max-steps/],
  ]) {
    const { code, stderr } = await runWorkflow(rig, { nodes: [visit("a", { goto })] }, ["--max-steps", "50"]);
    assert.match(stderr, message);
    assert.equal(code, 1);
  }
});

test("a while_loop ends on its condition or, without an error, at its cap", async (t) => {
  const loop = (name, max_iterations) => ({
    name,
    type: "while_loop",
    condition: "state.get('n', 0) < 5",
    max_iterations,
    body: [{ run: `return {'n': state.get('n', 0) + 1, '${name}': state.get('n', 0) + 1}` }],
  });
  assert.deepEqual((await runWorkflow(new Rig(t), { nodes: [loop("capped", 2), loop("done", 100)] })).result, {
    n: 5,
    capped: 2,
    done: 5,
  });
});

test("parallel branches overlap, on copies, and meet in edge order", async (t) => {
  const rig = new Rig(t);
  const workflow = (last) => ({
    nodes: [
      { name: "x", run: `${meet("x", "y")}state["list"].append("x")` },
      { name: "y", run: `${meet("y", "x")}state["list"].append("y")` },
      { name: "join", fan_in: true, run: "return {'seen': [r['list'] for r in parallel_results]}" },
      visit("p"),
      { name: "q", run: last },
      { name: "last", run: "return {'paths': [r.get('path') for r in parallel_results]}" },
    ],
    edges: [
      { from: "__start__", to: "y", type: "parallel", fan_in: "join" },
      { from: "__start__", to: "x", type: "parallel", fan_in: "join" },
      { from: "join", to: ["p", "q"], type: "parallel", fan_in: "last" },
    ],
  });
  const { result } = await runWorkflow(rig, workflow("path = 'q'"), withInput({ list: [] }));
  assert.deepEqual([result.list, result.seen, result.paths], [[], [["y"], ["x"]], ["p", "q"]]);
  const failed = await runWorkflow(rig, workflow("1 / 0"), withInput({ list: [] }));
  assert.deepEqual([failed.code, /Node "q" failed: ZeroDivisionError/.test(failed.stderr)], [1, true]);
});

test("dynamic_parallel runs steps, actions and subgraphs, and reports a failed branch", async (t) => {
  const rig = new Rig(t);
  rig.write("sub.yaml", "nodes:\n  - name: twice\n    run: out = state['given'] * 2\n");
  const fan = (name, more) => ({
    name,
    type: "dynamic_parallel",
    items: "{{ state.items }}",
    fan_in: "after",
    ...more,
  });
  const workflow = {
    nodes: [
      fan("steps", {
        item_var: "n",
        steps: [{ run: `${meet("{state['index']}", "{1 - state['index']}")}return {'out': 6 // {{ n }}}` }],
      }),
      {
        name: "after",
        run: "return {'seen': [[r.success, r.get('out'), r.state['n'], r['error']] for r in parallel_results]}",
      },
      fan("action", { action: { uses: "file.write", with: { path: "out/{{ index }}", content: "item {{ item }}" } } }),
      fan("sub", { subgraph: "sub.yaml", input: { given: "{{ item }}" }, output: "doubled" }),
      fan("fast", { max_concurrency: 1, fail_fast: true, steps: [{ run: "x = 1 / state['item']" }] }),
    ],
  };
  const { code, result, stderr } = await runWorkflow(rig, workflow, withInput({ items: [0, 3] }));
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    [result.seen[0].slice(0, 3), result.seen[1]],
    [
      [false, null, 0],
      [true, 2, 3, null],
    ],
  );
  assert.match(result.seen[0][3], /by zero$/);
  assert.equal(rig.read("out/1"), "item 3");
  assert.deepEqual(
    result.doubled.map(({ state }) => state.out),
    [0, 6],
  );
  assert.deepEqual(Object.keys(result.doubled[0]), ["branch", "success", "state", "error", "timing_ms"]);
  assert.match(result.parallel_results[1].error, /Not started/);
});
