import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { parseJson } from "../../../src/text/formats/exact-json.ts";
import { parseTemplate } from "../../../src/workflow/template/parse-template.ts";
import { joinPieces, render } from "../../../src/workflow/template/render.ts";
import { randomTemplates, STATE } from "./random-templates.ts";

const HAS_JINJA = "import jinja2; assert jinja2.__version__.startswith('3.1.')";
const python = ["python3", "/usr/bin/python3"].find((program) => spawnSync(program, ["-c", HAS_JINJA]).status === 0);
const withJinja = { skip: !python && "Jinja2 3.1 is not installed; on Debian it is python3-jinja2" };
const { TEA_TEST_SEED = 1, TEA_TEST_TEMPLATES = 4000 } = process.env;

function askJinja(templates) {
  const input = JSON.stringify({ templates, state: STATE });
  const { stdout, stderr } = spawnSync(python, [join(import.meta.dirname, "jinja2-renderer.py")], {
    input,
    maxBuffer: 2 ** 30,
  });
  assert.equal(String(stderr), "");
  return JSON.parse(stdout);
}

const state = parseJson(STATE);

function askTea(template) {
  try {
    return { text: joinPieces(render(parseTemplate(template), { state, variables: {} })) };
  } catch (error) {
    return { error: error.message };
  }
}

// docs/from-the-edge-agent.md lists these: `default` replaces a missing key, and tea goes on past some of Jinja2's errors.
const ASKS_FOR_MISSING_KEY = /absent.*(default|\|d\b|defined)/s;
const TEA_GOES_ON = /^UndefinedError|not JSON serializable|unhashable/;

test("each seeded template gives Jinja2's text, or is refused by name", withJinja, (t) => {
  const templates = randomTemplates(Number(TEA_TEST_SEED), Number(TEA_TEST_TEMPLATES));
  const { results } = askJinja(templates);
  const counts = { same: 0, refused: 0, failInBoth: 0, onPurpose: 0 };
  const different = [];
  for (const [at, template] of templates.entries()) {
    const [jinja2, tea] = [results[at], askTea(template)];
    if (jinja2.error && tea.error) counts.failInBoth++;
    else if (tea.text === jinja2.text) counts.same++;
    else if (/ is not supported$/.test(tea.error)) counts.refused++;
    else if (jinja2.error ? TEA_GOES_ON.test(jinja2.error) : ASKS_FOR_MISSING_KEY.test(template)) counts.onPurpose++;
    else different.push({ template, jinja2, tea });
  }
  t.diagnostic(JSON.stringify(counts));
  assert.deepEqual(different.sort((a, b) => a.template.length - b.template.length).slice(0, 5), []);
  assert.ok(counts.same > templates.length * 0.8 && counts.refused < templates.length * 0.01, JSON.stringify(counts));
});

test(
  "tea knows Jinja2's filters, tests and functions and Python's methods, but for those that the docs name",
  withJinja,
  () => {
    const { filters, tests, functions, methods } = askJinja([]);
    const samples = { str: "''", list: "[]", dict: "{}", tuple: "()" };
    const uses = [
      ...filters.map((name) => [name, `{{ '' | ${name} }}`]),
      ...tests.map((name) => [name, `{{ [1] | select('${name}') | list }}`]),
      ...functions.map((name) => [name, `{% set _ = ${name}() %}`]),
      ...Object.entries(methods).flatMap(([kind, names]) =>
        names.map((name) => [name, `{{ ${samples[kind]}.${name}() }}`]),
      ),
    ];
    const unknown = uses.flatMap(([name, template]) => {
      const { error = "" } = askTea(template);
      return /unknown|no such|not defined|not supported/.test(error) ? [[name, error.includes(name)]] : [];
    });
    assert.deepEqual(unknown, [
      ["urlize", true],
      ["lipsum", true],
      ["encode", true],
    ]);
  },
);
