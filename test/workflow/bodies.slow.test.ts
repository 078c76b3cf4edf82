import assert from "node:assert/strict";
import { test } from "node:test";
import { ndjson, Rig, until } from "../rig.ts";
import { runWorkflow, startWorkflow, withInput } from "./run.ts";

const nodes = (...bodies) => ({
  nodes: bodies.map((body, n) => ({ name: `n${n}`, ...(typeof body === "string" ? { run: body } : body) })),
});

test("Python bodies return, assign and change the state", async (t) => {
  const workflow = {
    variables: { factor: 3 },
    initial_state: { start: 1, kept: "default" },
    ...nodes(
      "import os\nx = state['start'] * variables['factor']\n_hidden = 1\nhandle = object()\ndef f():\n    return 2\nsquares = [f() * x for _ in range(2)]",
      {
        script: "state['changed'] = ${factor}\ndel state['kept']\nreturn 'plain'",
        language: "python",
        output: "ignored",
      },
      { run: { type: "expression", value: "state['x'] + 1", output_key: "y" } },
      {
        steps: [
          { run: "return {'s': 1}" },
          { name: "two", run: "return {'s': state['s'] + 1, 'year': datetime.datetime(2020, 1, 2).year}" },
        ],
      },
    ),
  };
  const { result, stderr } = await runWorkflow(new Rig(t), workflow, withInput({ start: 2 }));
  assert.deepEqual(
    result,
    { start: 2, x: 6, squares: [12, 12], changed: 3, result: "plain", y: 7, s: 2, year: 2020 },
    stderr,
  );
});

test("a value arrives as text in every language and every kind of literal", async (t) => {
  const rig = new Rig(t);
  const s = `"'\\n\\ {x} {{ state.n }} \${n} $(touch x) \`touch x\` """ '''\né 🚀 __tea_0__\\`;
  const python = `return {"a": "{{ input.s }}", "b": r'{{ input.s }}', "c": f"""{{ input.s }}{''}""", "d": {{ input.s }}, "list": {{ input.list | tojson }}, "sum": {{ input.n }} + 1, "code": {{ "6 * 7" | safe }}}`;
  const javascript = 'return { e: "{{ input.s }}", f: `{{ input.s }}`, g: {{ input.s }} }; // {{ input.s }}';
  const shells = [
    `printf %s {{ input.s }}`,
    `printf %s "{{ input.s }}"`,
    `printf %s '{{ input.s }}'`,
    "cat <<END\n{{ input.s }}\nEND",
    "cat <<'END'\n{{ input.s }}\nEND",
  ];
  const workflow = nodes(
    python,
    { language: "javascript", run: javascript },
    ...shells.map((run, n) => ({ language: "shell", run, output: `sh${n}` })),
  );
  const { result, stderr } = await runWorkflow(
    rig,
    { variables: { n: 1 }, ...workflow },
    withInput({ s, n: 2, list: [true, null, s] }),
  );
  for (const key of [..."abcdefg", ...shells.map((_, n) => `sh${n}`)]) assert.equal(result?.[key], s, key + stderr);
  assert.deepEqual([result.list, result.sum, result.code, rig.exists("x")], [[true, null, s], 3, 42, false]);
});

test("10 MB, 64-bit integers, floats and Python objects pass whole between bodies", async (t) => {
  const rig = new Rig(t);
  const workflow = nodes(
    "return {'big': 'é🚀' * 1700000, 'id': 2**63 - 1, 'f': 2.0, 'set': {1}, 'keys': {1: 'a'}, 'day': datetime.date(2020, 1, 2)}",
    { language: "javascript", run: "state.js = state.f + 1;" },
    { language: "shell", run: "printf %s {{ state.big }} | wc -c" },
    "assert state.pop('big') == 'é🚀' * 1700000\nreturn {'seen': repr([state[k] for k in ('id', 'given', 'f', 'set', 'keys', 'day', 'js')])}",
  );
  const { result, stdout, stderr } = await runWorkflow(rig, workflow, ["-i", "-"], {
    input: '{"given": 9007199254740993}',
  });
  assert.equal(
    result?.seen,
    "[9223372036854775807, 9007199254740993, 2.0, {1}, {1: 'a'}, datetime.date(2020, 1, 2), 3]",
    stderr,
  );
  assert.equal(result.result, "10200000");
  assert.match(stdout, /"id": 9223372036854775807, "f": 2\.0, "set": \[1\]/);
});

test("what a body prints or reads leaves the channel and the stream alone", async (t) => {
  const noisy =
    "import os, sys, subprocess\nprint('{\"result\": 1}')\nos.write(1, b'raw\\n')\nsubprocess.run(['echo', 'child'])\nreturn {'read': sys.stdin.read()}";
  const workflow = nodes(noisy, { language: "javascript", run: "console.log('from js'); return { js: true };" });
  const { stdout, stderr, result } = await runWorkflow(new Rig(t), workflow, ["--stream"], { input: "typed" });
  assert.deepEqual(result, { read: "typed", js: true });
  assert.deepEqual(
    ndjson(stdout).map(({ type, node }) => node ?? type),
    ["start", "n0", "n1", "complete"],
  );
  assert.equal(stderr, '{"result": 1}\nraw\nchild\nfrom js\n');
});

test("a failure names its node, its message and its line, and writes no output", async (t) => {
  const rig = new Rig(t);
  const loop = "      {% for n in [1, 2, 3] %}\n      x{{ n }}=1\n      {% endfor %}\n";
  for (const [language, line, message] of [
    ["python", "raise ValueError('boom')", "ValueError: boom"],
    ["javascript", "throw new Error('boom')", "Error: boom"],
    ["shell", "sh -c 'echo boom >&2; exit 4'", "Exit code 4: boom"],
  ]) {
    const { code, stderr, stdout, result } = await runWorkflow(
      rig,
      `nodes:\n  - name: bad\n    language: ${language}\n    run: |\n${loop}      ${line}\n`,
      ["-s"],
    );
    assert.ok(stderr.includes(`flow.yaml:8:7: error: Node "bad" failed: ${message}`), stderr);
    assert.deepEqual([code, result, ndjson(stdout).at(-1).node], [1, undefined, "bad"]);
  }
  assert.equal((await runWorkflow(rig, nodes("import sys\nsys.exit(7)"))).code, 7);
  assert.equal((await runWorkflow(rig, nodes("import os\nos._exit(0)"))).code, 1);
});

test("Python is needed only by Python bodies", async (t) => {
  const rig = new Rig(t);
  const env = { TEA_PYTHON: "/no/python" };
  const others = [
    { language: "shell", run: "x=abc; touch ran; echo ${#x}" },
    { language: "javascript", run: "return { os: typeof (await import('node:os')).cpus };" },
  ];
  const missing = await runWorkflow(rig, nodes(...others, "x = 1"), [], { env });
  assert.deepEqual(
    [missing.code, /needs Python[\s\S]*TEA_PYTHON/.test(missing.stderr), rig.exists("ran")],
    [2, true, false],
  );
  assert.deepEqual((await runWorkflow(rig, nodes(...others), [], { env })).result, { result: "3", os: "function" });
});

for (const [signal, exitCode] of [
  ["SIGINT", 130],
  ["SIGTERM", 143],
]) {
  test(`${signal} leaves no worker or child behind`, async (t) => {
    const rig = new Rig(t);
    const run = startWorkflow(
      rig,
      nodes(
        "import subprocess\nsubprocess.Popen(['sleep', '9100'], start_new_session=True)\nwhile True: pass",
        "open('ran', 'w')",
      ),
    );
    await until(async () => (await rig.processes(/^sleep 9100/)).length);
    run.kill(signal);
    assert.equal((await run.done).code, exitCode);
    assert.deepEqual([await rig.processes(), rig.exists("ran")], [[], false]);
  });
}
