import assert from "node:assert/strict";
import { test } from "node:test";
import { readYaml } from "../../src/text/yaml-file.ts";
import { readCondition, readValue } from "../../src/workflow/template/template.ts";

const scope = {
  state: {
    n: 7,
    s: " Hello ",
    empty: [],
    nil: null,
    items: [
      { k: "a", ok: true },
      { k: "b", ok: false },
    ],
    d: { x: 1 },
    raw: "{{ state.n }} ${v}",
  },
  variables: { v: "value" },
  env: {},
};

function evaluate(read, text) {
  const findings = { errors: [], warnings: [] };
  const render = read(readYaml({ name: "t", text: JSON.stringify(text) }, findings));
  assert.deepEqual(findings.errors, [], text);
  return render(scope);
}

test("templates give what Jinja on Python gives", () => {
  for (const [template, expected] of [
    ["{{ state.n }}", 7],
    ["{{ state.d }}", { x: 1 }],
    ["{{ state.missing }}", null],
    [
      "= {{ state.missing }} {{ state.items[0] }} {{ 4 / 2 }} [{{ env.NONE }}]",
      "= None {'k': 'a', 'ok': True} 2.0 [None]",
    ],
    ["{{ state.missing.deep | default('x') }}", "x"],
    ["{{ state.empty | default('x', true) }}", "x"],
    ["{{ state.empty or 'none' }}", "none"],
    ["{{ state.d | tojson }}", '{"x": 1}'],
    ["{{ '[1, 2]' | fromjson }}", [1, 2]],
    ["{{ state.items | selectattr('ok', 'equalto', false) | map(attribute='k') | map('upper') | join(', ') }}", "B"],
    ["{{ state.s.strip()[:2] ~ state.s[::-1] | trim ~ state.items[-1].k }}", "HeolleHb"],
    ["{{ state.n * 10 // 4 % 5 - 1 + 2 }}", 3],
    ["{% for k, v in state.d.items() %}{{ loop.index }}:{{ k }}={{ v }}{% endfor %}", "1:x=1"],
    ["{% for k in state.d %}{{ k }}{% endfor %}{% if state.empty %}a{% elif state.d %}b{% endif %}", "xb"],
    [
      "{% set t %}<{{ state.n }}>{% endset %}{{ t | length }}{% macro m(a, b=2) %}{{ a + b }}{% endmacro %}{{ m(1) }}",
      "33",
    ],
    ["{{ 'a' if state.empty else 'b' }} ${v} ${other} {% raw %}{{ x }}{% endraw %}", "b value ${other} {{ x }}"],
    ["{{ state.raw }}!", "{{ state.n }} ${v}!"],
    ["{{ range(3) | list }}", [0, 1, 2]],
  ]) {
    assert.deepEqual(evaluate(readValue, template), expected, template);
  }
});

test("conditions follow Python's truth, with or without braces", () => {
  for (const [condition, expected] of [
    ["not state.n == 8", true],
    ["state.empty", false],
    ["not state.empty and state.d", true],
    ["state.get('absent', 0) < 1 < state.n", true],
    ["state.n == '7'", false],
    ["state.missing == None and state.nil is none and state.missing is not defined", true],
    ["state.n in (1, 7) and 'x' in state.d and 'z' not in state.s", true],
    ["{{ state.n }} > 3 and '{{ state.n }}' == '7'", true],
    ["len(state.items) == 2 or state.nil > 1", true],
    ["n", true],
    ["!empty", true],
    ["True", true],
  ]) {
    assert.equal(evaluate(readCondition, condition), expected, condition);
  }
  assert.throws(() => evaluate(readCondition, "status == 'ok'"), /"status" is not defined/);
});
