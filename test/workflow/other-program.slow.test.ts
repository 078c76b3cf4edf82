import assert from "node:assert/strict";
import { test } from "node:test";
import { readWorkflow } from "../../src/workflow/load/read-workflow.ts";
import { Rig } from "../rig.ts";
import { runWorkflow, withInput } from "./run.ts";

const node = (body) => `nodes: [{name: a, ${body}}]\n`;
const SOUND = node("run: pass");
const LUA = node("language: lua, run: return 1");
const REFUSED = [
  [LUA, "lua"],
  [node("run: '-- lua'"), "lua"],
  [node("run: {type: prolog, code: x}"), "prolog"],
  [`${SOUND}language: prolog`, "prolog"],
  [node("uses: llm.call, with: {provider: ollama, prompt: x}"), "ollama"],
  [node("uses: llm.call, with: {model: gpt-4, prompt: x}"), "openai"],
  [node("uses: http.get"), "http.get"],
  [node("run: pass, interrupt: before"), "interrupt"],
  [node("run: pass, on_error: {mode: retry}"), "on_error"],
  [`${SOUND}config: {interrupt_after: [a]}`, "interrupt_after"],
  [`${SOUND}imports: [x]`, "imports"],
  [node("uses: file.read, with: {path: 'simplecache::s3://b/k'}"), "s3://b/k"],
  [node("uses: file.write, with: {path: 'gs://b/{{ state.k }}', content: x}"), "gs://b/"],
  [node("type: dynamic_parallel, items: [1], subgraph: 's3://b/sub.yaml'"), "s3://b/sub.yaml"],
  [`${SOUND}edges: [{from: a, to: a, condition: {type: lua, code: x}}]`, "lua"],
  [node("run: '{% include 1 %}'"), "include"],
  [node("run: '{% autoescape true %}'"), "autoescape"],
  [node("run: '{{ 1 | urlize }}'"), "urlize"],
];

test("a refusal names the thing, and --dot-exec", async (t) => {
  for (const [text, thing] of REFUSED) {
    const [{ message, hint }] = readWorkflow({ name: "flow.yaml", text }).errors;
    assert.ok(message.includes(thing), message);
    assert.match(hint, /--dot-exec can run the original program in each node/);
  }
  const rig = new Rig(t);
  const late = await runWorkflow(
    rig,
    node("uses: file.read, with: {path: '{{ state.p }}'}"),
    withInput({ p: "s3://b/k" }),
  );
  for (const { stderr } of [late, await rig.tea(["run", "s3://b/k.yaml"])])
    assert.match(stderr, /remote file s3:\/\/b\/k.*--dot-exec/s);
});

test("what only the original gives to a body or a template fails its node, even if the body catches that", async (t) => {
  const rig = new Rig(t);
  const caught = "x = 1\ntry:\n  actions['llm.call'](state=state)\nexcept:\n  pass\n";
  for (const [run, expected] of [
    [caught, /warning: Calling llm.call .*flow.yaml:6:.*Using "actions" in a body is not supported/s],
    ["OpenAI()", /Using "OpenAI" without an import is not supported/],
    ["x = '{{ secrets.KEY }}'", /"secrets" is not supported/],
    ["x = '{{ state.update(a=1) }}'", /cannot change/],
  ]) {
    const { code, stderr } = await runWorkflow(rig, { nodes: [{ name: "a", run }] });
    assert.match(stderr, expected);
    assert.match(stderr, /error: .*--dot-exec/s);
    assert.equal(code, 1);
  }
});

test("a body has requests without an import, and may use such names for its own results", async (t) => {
  const rig = new Rig(t);
  rig.write("lib/requests.py", "def get(): return 'stand-in'\n");
  const nodes = [
    { name: "a", run: "import sys; sys.path.insert(0, 'lib'); got = requests.get()" },
    { name: "b", run: "actions = [1]; requests = 2" },
  ];
  assert.deepEqual((await runWorkflow(rig, { nodes })).result, { got: "stand-in", actions: [1], requests: 2 });
});

test("a setting that nothing reads gets a warning", () => {
  const text = `${node("run: 'x = {{ settings.mine }}'")}settings: {mine: 1, llm: {}, error_handling: {mode: retry}}`;
  const { errors, warnings } = readWorkflow({ name: "flow.yaml", text });
  assert.deepEqual([errors, warnings.map(({ message }) => message)], [[], ["settings.error_handling has no effect"]]);
});

test("tea leaves a workflow to the program that will run it", async (t) => {
  const rig = new Rig(t);
  rig.write("original", '#!/bin/sh\necho "$TEA_NODE" >> "$RIG/ran"\n[ "$TEA_NODE" = a ] || [ -e mended ]\n', 0o755);
  rig.write("flow.yaml", LUA);
  rig.write("odd.yaml", Buffer.from("nodes: [\xe9", "latin1"));
  const through = (file) => ["--dot-workflow", file, "--dot-exec", "./original"];
  assert.equal((await rig.runPlan("digraph { a -> b }", through("flow.yaml"))).code, 1);
  rig.write("mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["a", "b", "b"]);
  for (const file of ["flow.yaml", "odd.yaml", "s3://b/k.yaml"]) {
    const { stdout, stderr } = await rig.tea(["run", "plan.dot", "--dry-run", ...through(file)]);
    assert.ok(stdout.includes(` run ${file.includes(":") ? file : rig.path(file)} `), stderr);
    assert.equal((await rig.tea(["validate", "plan.dot", ...through(file)])).code, 0);
  }
  assert.equal((await rig.tea(["validate", "plan.dot", ...through("gone.yaml")])).code, 2);
});
