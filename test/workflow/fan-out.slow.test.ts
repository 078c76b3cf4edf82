import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { Float, formatJson, mappingOf } from "../../src/text/formats/exact-json.ts";
import { jsonPieces } from "../../src/workflow/final-state.ts";
import { PythonObject } from "../../src/workflow/python/stored.ts";
import { Rig, ROOT } from "../rig.ts";
import { runWorkflow, withInput } from "./run.ts";

const fan = (name, items, more) => ({ name, type: "dynamic_parallel", items, ...more });
const python = (name, run) => ({ name, run });
const javascript = (name, run) => ({ name, run, language: "javascript" });

async function finalState(rig, workflow, input = {}) {
  const { code, result, stderr } = await runWorkflow(rig, workflow, withInput(input));
  assert.equal(code, 0, stderr);
  return result;
}

test("an entry answers for its state wherever it is stored, in Python and in JavaScript", async (t) => {
  const nodes = [
    fan("each", [3], { output: "squares", steps: [{ run: "return {'square': state['item'] ** 2, 'item': 0}" }] }),
    javascript("copy", "return { deep: { first: structuredClone(state.squares[0]) }, parallel_results: null }"),
    python(
      "look",
      `import copy
entries = [state['squares'][0], state['deep']['first'], copy.deepcopy(state['squares'])[0]]
return {'python': [[r.success, r.state['item'], r['square'], r.get('no', 1), 'square' in r, 'no' in r, {**r}['square'], r.error_type] for r in entries]}`,
    ),
    javascript(
      "again",
      'const r = state.deep.first; return { js: [r.square, r.get("no", 1), "square" in r, "no" in r] }',
    ),
  ];
  const state = await finalState(new Rig(t), { nodes });
  assert.deepEqual(state.python, Array(3).fill([true, 3, 9, 1, true, false, 9, null]));
  assert.deepEqual(state.js, [9, 1, true, false]);
  assert.deepEqual(Object.keys(state.deep.first), ["branch", "success", "state", "error", "timing_ms"]);
});

test("a failed branch, an action and a subgraph leave nothing of the state before them", async (t) => {
  const rig = new Rig(t);
  rig.write("../home/sub.yaml", 'initial_state: {kept: 1}\nnodes: [{name: a, run: "seen = sorted(state)"}]');
  const nodes = [
    fan("failed", ["a"], { output: "failed", steps: [{ run: "half = 1" }, { run: "raise ValueError('broke')" }] }),
    fan("action", ["gone"], { output: "action", action: { uses: "file.read", with: { path: "{{ item }}" } } }),
    fan("sub", [5], { output: "sub", subgraph: "~/sub.yaml", input: { amount: "{{ item }}" } }),
  ];
  const { failed, action, sub } = await finalState(rig, { nodes }, { content: "old" });
  assert.deepEqual([failed[0].state, failed[0].error], [{ item: "a", index: 0 }, "broke"]);
  assert.deepEqual(Object.keys(action[0].state), ["success", "error", "error_type", "item", "index"]);
  assert.deepEqual(sub[0].state, { kept: 1, amount: 5, seen: ["amount", "kept"], item: 5, index: 0 });
});

test("items that are none get a warning, also in a subgraph and when quiet, and an empty list gets none", async (t) => {
  const rig = new Rig(t);
  rig.write("sub.yaml", "nodes: [{name: inner, type: dynamic_parallel, items: state.typo, steps: [{run: pass}]}]");
  const nodes = [
    fan("meant", "{{ state.absent | default([], true) }}", { steps: [{ run: "pass" }] }),
    fan("outer", [1], { subgraph: "sub.yaml" }),
  ];
  const { code, stderr } = await runWorkflow(rig, { nodes }, ["--quiet"]);
  assert.deepEqual(stderr.match(/warning: .*/g), ['warning: "inner" runs no branch, because its "items" is none']);
  assert.equal(code, 0);
});

test("the items of a mapping are its keys, and none has no items", async (t) => {
  const steps = [{ run: "pass" }];
  const nodes = [
    fan("keys", "{{ state.sizes }}", { output: "keys", steps, max_concurrency: "{{ state.absent }}" }),
    fan("none", "{{ state.absent }}", { output: "none", steps }),
  ];
  const { keys, none } = await finalState(new Rig(t), { nodes }, { sizes: { b: 1, a: 2 } });
  assert.deepEqual([keys.map(({ state }) => state.item), none], [["b", "a"], []]);
});

test("each entry has its own copy of the state, also in a nested fan-out", async (t) => {
  const inner = fan("inner", [0, 1], { output: "inner", steps: [{ run: "pass" }] });
  const nodes = [
    fan("outer", [0, 1, 2], { steps: [inner] }),
    python(
      "change",
      `a, b, c = parallel_results
a.state['list'].append('a')
dict(b.state)['list'].append('b')
c['inner'][1].get('list').append('c')
state['list'].append('top')
return state`,
    ),
    javascript("more", "parallel_results[2].list.push('js'); parallel_results[0].inner[0].state.list.push('deep')"),
  ];
  const state = await finalState(new Rig(t), { nodes }, { list: [1] });
  const lists = (entries) => entries.map((entry) => entry.state.list.join());
  assert.deepEqual(
    [state.list, lists(state.parallel_results)],
    [
      [1, "top"],
      ["1,a", "1,b", "1,js"],
    ],
  );
  assert.deepEqual(
    state.parallel_results.map((entry) => lists(entry.state.inner)),
    [
      ["1,deep", "1"],
      ["1", "1"],
      ["1", "1,c"],
    ],
  );
});

test("a fan-out's memory does not grow with the square of its items", async (t) => {
  const rig = new Rig(t);
  // The entries come to 100 MB of text, which a heap of 64 MB cannot hold.
  const texts = Array.from({ length: 100 }, (_, at) => `${at}`.padEnd(10_000, "x"));
  rig.write("input.json", JSON.stringify({ texts }));
  const nodes = [
    fan("each", "{{ state.texts }}", { max_concurrency: 2, steps: [{ run: "return {**state, 'size': 1}" }] }),
    python("sum", "parallel_results[0].state['seen'] = True\nreturn {'a': sum(r['size'] for r in parallel_results)}"),
    javascript("count", "parallel_results.reverse(); return { b: parallel_results.filter((r) => r.size).length }"),
  ];
  rig.write("flow.yaml", JSON.stringify({ nodes }));
  rig.write(
    "stream.yaml",
    JSON.stringify({
      nodes: [fan("each", "{{ state.texts }}", { steps: [{ uses: "file.read", with: { path: "gone" } }] })],
    }),
  );
  const env = { NODE_OPTIONS: "--max-old-space-size=64" };
  const endOf = async (words) => {
    const script = `{ "$@" ${words} -i @input.json; echo "exit $?"; } | tail -c 50`;
    return (await rig.spawn("sh", ["-c", script, "sh", process.execPath, `${ROOT}/dist/tea.cjs`, "run"], { env }).done)
      .stdout;
  };
  assert.match(await endOf("flow.yaml -o out.json"), /"a": 100, "b": 100}\nexit 0\n$/);
  assert.ok(statSync(rig.path("out.json")).size > 100e6);
  assert.match(await endOf("stream.yaml --stream"), /}]}}\nexit 0\n$/);
});

test("the pieces of a state are its JSON", () => {
  const ordered = mappingOf([
    [2024, new Float(1)],
    [1999, []],
  ]);
  const state = {
    ordered,
    gone: undefined,
    none: {},
    list: [null, 2n ** 70n, "x".repeat(50_000), [{ é: '"' }]],
    set: new PythonObject("", [1], { type: "set" }),
  };
  for (const style of [{}, { spaced: true }, { indent: 2 }])
    assert.equal([...jsonPieces(state, style, "> ")].join(""), `> ${formatJson(state, style)}\n`);
});

test("changes to variables last, from every branch and language, and a subgraph has its own", async (t) => {
  const rig = new Rig(t);
  rig.write(
    "sub.yaml",
    "variables: {count: 100}\nnodes: [{name: a, run: \"variables['count'] += 1; got = variables['count']\"}]",
  );
  const steps = [
    { run: "variables['count'] += 1" },
    { language: "javascript", run: "variables.seen.push(state.item); delete variables.old" },
    { run: "variables['by'][str(state['item'])] = 1\nraise ValueError()" },
  ];
  const nodes = [
    fan("each", [1, 2, 3], { steps }),
    fan("sub", [1, 2], { subgraph: "sub.yaml" }),
    { ...python("skip", "variables['mode'] = 'final'"), goto: [{ if: "variables.mode == 'final'", to: "look" }] },
    python(
      "look",
      "return {'got': ['${count}', {{ variables.count }}, sorted(variables['seen']), len(variables['by']), 'old' in variables, sorted(r['got'] for r in parallel_results)]}",
    ),
  ];
  const { got } = await finalState(rig, { variables: { count: 0, seen: [], by: {}, old: 1 }, nodes });
  assert.deepEqual(got, ["3", 3, [1, 2, 3], 3, false, [101, 102]]);
});

test("a change to a variable that would undo another's fails its branch", async (t) => {
  const nodes = [fan("each", [1, 2], { steps: [{ run: "_seen = variables['seen']\n_seen.append(1)" }] })];
  const { parallel_results } = await finalState(new Rig(t), { variables: { seen: [] }, nodes });
  assert.deepEqual(
    parallel_results.flatMap(({ error }) => error ?? []),
    ['Two branches changed the variable "seen" at the same time'],
  );
});

test("a result with keys that are not text is merged, and keys keep their order", async (t) => {
  const nodes = [
    python("make", "return {2024: 'a', '1999': 'b', 'name': {1: 2}, (1, 2): 'c'}"),
    javascript("pass", "return { ...state, more: 1 }"),
    fan("each", [0], { steps: [{ run: "pass" }] }),
    python(
      "look",
      "return {'seen': repr([list(state)[:4], state['name'], parallel_results[0].state[2024], variables])}",
    ),
  ];
  const { seen } = await finalState(new Rig(t), `variables: {2: b, 1: a}\nnodes: ${JSON.stringify(nodes)}`);
  assert.equal(seen, "[[2024, '1999', 'name', (1, 2)], {1: 2}, 'a', {2: 'b', 1: 'a'}]");
});
