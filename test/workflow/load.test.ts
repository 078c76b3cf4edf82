import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../rig.ts";
import { runWorkflow } from "./run.ts";

const FIRST = "nodes:\n  - name: a\n    language: shell\n    run: touch ran\n";
const CASES = [
  ["  - name: b\n   run: x\n", 6, /Bad YAML/],
  ["  - name: a\n    run: x\n", 5, /already a node named "a"/],
  ["    goto: bb\n  - name: b\n    run: x\n", 5, /no node named "bb"/],
  ["  - name: b\n    run: |\n      x = 1\n      y = {{ state.x | lenght }}\n", 8, /unknown filter "lenght"/],
  ["  - name: b\n    run: >\n      x =\n      1\n\n      y = {{ 1 | bad }}\n", 10, /unknown filter/],
  ['  - name: b\n    run: "x = \\"a\\"\\n\\n\\nif x"\n  - name: c\n    run: x\n', 6, /SyntaxError/],
  ["  - name: b\n    run: 'x = ''a''\n\n      if x'\n", 8, /SyntaxError/],
  ["  - name: b\n    run: x = {{ state.\n", 6, /Bad template/],
  ["  - name: b\n    run: |\n      x = 1\n      if x\n", 8, /SyntaxError/],
  ["edges:\n  - from: a\n    to: __end__\n    when: state.x ==\n", 8, /Bad condition/],
  ["  - name: b\n    language: lua\n    run: return 1\n", 6, /"lua" is not supported/],
  ["  - name: b\n    run: '% prolog'\n", 6, /"prolog" is not supported/],
  ["  - name: b\n    uses: http.get\n", 6, /"http.get" is not supported/],
  [
    "  - name: b\n    uses: llm.call\n    with:\n      provider: openai\n      messages: []\n",
    8,
    /"openai" is not supported/,
  ],
  [
    "  - name: b\n    uses: llm.call\n    with:\n      shell_provider: who\n      messages: []\n",
    8,
    /Unknown shell_provider "who"/,
  ],
  ["imports: [x]\n", 5, /"imports" is not supported/],
  ["config:\n  interrupt_before: [a]\n", 6, /interrupt_before is not supported/],
  ["    interrupt: before\n", 5, /"interrupt" is not supported/],
  ["  - name: b\n", 5, /no body/],
  [
    "  - name: b\n    type: while_loop\n    condition: x\n    body: [{run: x}]\n    max_iterations: 1001\n",
    9,
    /1000 or less/,
  ],
  ["  - name: b\n    type: dynamic_parallel\n    items: [1]\n    subgraph: flow.yaml\n", 8, /would run itself/],
];

test("a fault gets exit 2 with its line before anything runs", async (t) => {
  const rig = new Rig(t);
  for (const [text, line, message] of CASES) {
    const { code, stderr } = await runWorkflow(rig, FIRST + text);
    assert.match(stderr, message);
    assert.ok(stderr.startsWith(`flow.yaml:${line}:`), stderr);
    assert.equal(code, 2);
  }
  for (const args of [["-i", "[1]"], ["-i", "{"], ["-i", "@gone.json"], ["-s", "-g"], ["--dot-dry-run"]]) {
    assert.equal((await runWorkflow(rig, FIRST, args)).code, 2, String(args));
  }
  assert.ok(!rig.exists("ran"));
});

test("validate reports every fault, and runs nothing", async (t) => {
  const rig = new Rig(t);
  rig.write("bad.yml", `${FIRST}    goto: z\n  - name: b\nimports: []\n`);
  const { code, stderr } = await rig.tea(["validate", "bad.yml"]);
  assert.deepEqual([code, /has 3 errors/.test(stderr)], [2, true]);
  rig.write("good.yaml", FIRST);
  assert.equal((await rig.tea(["validate", "good.yaml"])).stdout, "good.yaml is valid: 1 node\n");
  assert.ok(!rig.exists("ran"));
});

test("--input keeps the order of its keys, and its file may be under ~", async (t) => {
  const rig = new Rig(t);
  rig.write("../home/in.json", '{"b": 1, "10": 2, "2": 3}');
  const { result, stderr } = await runWorkflow(rig, "nodes: [{name: a, run: keys = list(state)}]", [
    "-i",
    "@~/in.json",
  ]);
  assert.deepEqual(result?.keys, ["b", "10", "2"], stderr);
});

test("files are YAML 1.1 as Python reads it, with a BOM and CRLF or without", async (t) => {
  const rig = new Rig(t);
  rig.write("in.yaml", "\ufeffn: yes\r\ny: 2020-01-02\r\nbig: 9007199254740993\r\nf: 1.0\r\ne: 1e3\r\n");
  const workflow =
    "\ufeffnodes:\r\n  - name: a\r\n    run: |\r\n      seen = repr(state)\r\n      two = '''\r\n      '''\r\n";
  const { result } = await runWorkflow(rig, workflow, ["-i", "@in.yaml", "--verbose", "--input-timeout", "5"]);
  assert.deepEqual(
    [result.seen, result.two],
    ["{'n': True, 'y': '2020-01-02', 'big': 9007199254740993, 'f': 1.0, 'e': '1e3'}", "\n"],
  );
});
