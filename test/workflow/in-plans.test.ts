import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { findProgram } from "../../src/system/processes/find-program.ts";
import { dot, Rig } from "../rig.ts";

const FLOW =
  "nodes:\n  - name: note\n    uses: file.write\n    with: { path: '{{ env.RIG }}/seen-{{ env.TEA_NODE }}', content: '{{ state }}' }\n";

test("every label reaches state.arg, through the tea that is running", async (t) => {
  const rig = new Rig(t);
  rig.write("flow.yaml", FLOW);
  rig.write("sub/.keep", "");
  const labels = ['Bob\'s "story"', "$(touch x) {{ id }} é", "two\nlines", "stop"];
  const plan = dot(Object.fromEntries(labels.map((label, n) => [`n${n}`, { label, cwd: "sub", command: "exit 9" }])));
  rig.write("big.json", JSON.stringify({ big: "x".repeat(200_000) }));
  symlinkSync(findProgram("tmux"), rig.path("sub/tmux"));
  const env = { PATH: rig.path("sub") };
  const { result } = await rig.runPlan(
    plan,
    ["--dot-workflow", "flow.yaml", "--dot-input", "@big.json", "--fail-on-state", "arg=stop"],
    { env },
  );
  assert.deepEqual(
    result.nodes.map(({ exit_code }) => exit_code),
    [0, 0, 0, 1],
  );
  for (const [n, arg] of labels.entries())
    assert.deepEqual(JSON.parse(rig.read(`../seen-n${n}`)), { arg, big: "x".repeat(200_000) });
});

test("--dot-exec names another program, and a dry run shows its command", async (t) => {
  const rig = new Rig(t);
  rig.write("flow.yaml", FLOW);
  const args = [
    "--dot-workflow",
    "flow.yaml",
    "--dot-exec",
    "printf '%s|'",
    "--dot-input",
    '{"n": 9007199254740993}',
    "--fail-on-state",
    "a=b",
  ];
  const { nodes } = await rig.runPlan("digraph { story }", args);
  assert.equal(
    rig.log(nodes.story),
    `run|${rig.path("flow.yaml")}|--input|{"arg": "story", "n": 9007199254740993}|--fail-on-state|a=b|`,
  );
  const { stdout, stderr } = await rig.tea(["run", "plan.dot", "--dot-dry-run", ...args]);
  assert.deepEqual([/\$ printf .* run .*--input/.test(stdout), stderr], [true, ""]);
});

test("the workflow is checked before the first window opens", async (t) => {
  const rig = new Rig(t);
  rig.write("flow.yaml", "nodes:\n  - name: a\n");
  for (const [args, message] of [
    [["--dot-workflow", "flow.yaml"], /^flow.yaml:2:/],
    [["--fail-on-state", "a=b"], /needs --workflow/],
    [["--dot-exec", "x"], /needs --workflow/],
  ]) {
    const { code, stderr } = await rig.runPlan(dot({ a: "true" }), args);
    assert.match(stderr, message);
    assert.deepEqual([code, rig.exists(".tea")], [2, false]);
  }
});
