import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../../rig.ts";
import { runWorkflow } from "../run.ts";

test("a template sees the values of a body, a YAML file and the input as Python does", async (t) => {
  const rig = new Rig(t);
  const flow = `
data: {codes: {404: gone, 200: fine}}
variables: {codes: {404: gone, 200: fine}}
nodes:
  - name: make
    run: |
      return {"pair": (1, "a"), "by_id": {7: "x", 3: "y"}, "day": datetime.date(2020, 1, 2), "one": {5},
              "found": variables["codes"][404], "order": list(state["years"])}
  - name: show
    uses: file.write
    with:
      path: shown
      content: >-
        {{ state.pair }} {{ state.by_id }} {{ 7 in state.by_id }} {{ state.day }} {{ [state.day] }} {{ state.one }}
        {{ state.years }} {{ data.codes }} {{ data.codes[404] }} {{ state.found }} {{ state.order }}
  - name: use
    run: |
      sorted_pairs, emoji = {{ state.years | dictsort }}, {{ "😀'" | tojson }}
      return {"got": [repr(sorted_pairs), "{{ (1, 2) }}", repr({{ {1: 2} }}), len(emoji), "[{{ state.pair[5] }}]"]}
`;
  const { code, stderr, result } = await runWorkflow(rig, flow, ["-i", '{"years": {"2024": 1, "1999": 2}}']);
  assert.equal(code, 0, stderr);
  assert.equal(
    rig.read("shown"),
    "(1, 'a') {7: 'x', 3: 'y'} True 2020-01-02 [datetime.date(2020, 1, 2)] {5} " +
      "{'2024': 1, '1999': 2} {404: 'gone', 200: 'fine'} gone gone ['2024', '1999']",
  );
  assert.deepEqual(result.got, ["[('1999', 2), ('2024', 1)]", "(1, 2)", "{1: 2}", 2, "[]"]);
});

test("a part of an object that tea does not know is refused, and never empty", async (t) => {
  const nodes = [
    { name: "make", run: 'return {"day": datetime.date(2020, 1, 2)}' },
    { name: "use", run: 'return {"year": "{{ state.day.year }}"}' },
  ];
  const { code, stderr } = await runWorkflow(new Rig(t), { nodes });
  assert.equal(code, 1);
  assert.match(stderr, /".year" of a date is not supported/);
});

test("text that went through a filter, a macro or a block is still no code", async (t) => {
  const run = `{% macro m(x) %}{{ x }}{% endmacro %}{% set b %}{{ state.s }}{% endset %}
return {"got": [{{ m(state.s) }}, {{ b }}, {{ state.s | e }}, {{ ("" | safe) + state.s }}, {{ "%s" | safe | format(state.s) }}, {% filter trim %}{{ state.s }}{% endfilter %}]}`;
  const { result } = await runWorkflow(new Rig(t), { initial_state: { s: "1 + 1" }, nodes: [{ name: "n", run }] });
  assert.deepEqual(result.got, Array(6).fill("1 + 1"));
});
