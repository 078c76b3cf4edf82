import assert from "node:assert/strict";
import { test } from "node:test";
import { readYaml } from "../../../src/text/formats/yaml-file.ts";
import { readCondition, readGotoCondition, readValue } from "../../../src/workflow/template/template.ts";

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
    ["  {{ state.s }}\n", " Hello "],
    ["{{ state.d.missing }}, {{ state.items[0].missing }}, {{ state.items[0].missing is none }}", "None, , False"],
    ["{% set t %}${v}{% endset %}{{ t | upper }} ${#list[@]}", "VALUE ${#list[@]}"],
    ["## Title {#anchor}", "## Title {#anchor}"],
    ["a{# note #}b\r\n", "ab\n"],
    ["{{ 0.125 | round(2) }} {{ 2 ** 1.5 }} {{ '{:,.1f}'.format(1234.56) }}", "0.12 2.8284271247461903 1,234.6"],
    ["{{ {'b': 'é', 'a': '<'} | tojson }}", String.raw`{"a": "\u003c", "b": "\u00e9"}`],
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

test("a goto is false for text that says no, where an edge goes by Python's truth", () => {
  for (const [condition, forGoto, forEdge] of [
    ["{{ ' False\\n' }}", false, true],
    ["'NO'", false, true],
    ["'0'", false, true],
    ["'none'", false, true],
    ["'not yet'", true, true],
    ["state.empty", false, false],
    ["{{ {'a': {'b': 1}} }}", true, true],
    ["{% if state.n > 3 %}yes{% endif %}", true, true],
    ["{% if state.n < 3 %}yes{% endif %}", false, false],
  ]) {
    assert.deepEqual(
      [evaluate(readGotoCondition, condition), evaluate(readCondition, condition)],
      [forGoto, forEdge],
      condition,
    );
  }
  const saysFalse = "{% if state.n < 3 %}true{% else %}false{% endif %}";
  assert.equal(evaluate(readGotoCondition, saysFalse), false);
  assert.throws(() => evaluate(readCondition, saysFalse), /the text "false", which would count as true/);
});

test("what cannot be done as in Jinja2 is refused by name, at its line", () => {
  for (const [template, message] of [
    ["{{ 'a' | urlize }}", /filter "urlize" is not supported/],
    ["{{ 'a' | trunkate }}", /did you mean "truncate"/],
    ["{{ 'a'.encode() }}", /method "encode" is not supported/],
    ["{% include 'a' %}", /include %} is not supported/],
    ["{% for x in y %}{% break %}{% endfor %}", /unknown tag "break"/],
    ["{% if x %}", /endif %} is missing/],
    ["{{ 'a }}", /a string is not closed/],
    [`{{ ${"(".repeat(50_000)}1${")".repeat(50_000)} }}`, /nested too deeply/],
  ]) {
    const findings = { errors: [], warnings: [] };
    const text = `|\n  first\n  ${template}`;
    readValue(readYaml({ name: "t", text }, findings));
    assert.match(findings.errors[0]?.message, message);
    assert.equal(findings.errors[0].place.offset, text.indexOf(template));
  }
  for (const [template, message] of [
    ["{{ state.empty.append(1) }}", /append\(\): a template cannot change the workflow's values/],
    ["{{ state.d.pop('x') }}", /pop\(\): a template cannot change/],
    ["{{ state.n.real }}", /".real" of a number is not supported/],
    ["{{ state.__class__ }}", /is not supported/],
    ["{{ range(10 ** 9) | length }}", /more than 10,000,000 items/],
    ["{{ 'x' * 10 ** 12 }}", /more than 10,000,000 items/],
    ["{{ 9 ** (9 ** 9) }}", /more than 4,300 digits/],
    ["{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", /nested too deeply/],
  ]) {
    assert.throws(() => evaluate(readValue, template), message, template);
  }
});
