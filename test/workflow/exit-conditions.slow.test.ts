import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, ndjson, Rig } from "../rig.ts";
import { runWorkflow, withInput } from "./run.ts";

for (const mode of [[], ["--stream"], ["--show-graph"], ["--quiet"]]) {
  test(`--fail-on-state works in the mode [${mode}]`, async (t) => {
    const rig = new Rig(t);
    const workflow = rig.read(fixture("workflows/test_fail_state.yaml"));
    const run = (status) =>
      runWorkflow(rig, workflow, [...mode, ...withInput({ status }), "--fail-on-state", " final_status = failed "]);
    const { code, stdout, stderr, result } = await run("failed");
    assert.deepEqual(
      [code, stderr, result.final_status],
      [1, "Exit condition matched: final_status=failed\n", "failed"],
    );
    if (mode[0] === "--stream")
      assert.deepEqual(
        ndjson(stdout).map(({ type }) => type),
        ["start", "node_complete", "complete"],
      );
    else if (mode[0] === "--quiet") assert.equal(stdout, "");
    else assert.match(stdout, /✓ set_status\n[\s\S]*Final state: \{"status": "failed", "final_status": "failed"\}\n$/);
    assert.equal((await run("fine")).code, 0);
  });
}

test("any condition may match, as Python or JSON writes the value", async (t) => {
  const rig = new Rig(t);
  const workflow = rig.read(fixture("workflows/test_multistate.yaml"));
  const input = ["--input", '{"status": "ok", "result": "a=b", "yes": true, "no": null, "deep": {"n": 3}, "f": 1.0}'];
  for (const [condition, code] of [
    ["result=a=b", 1],
    ["yes=True", 1],
    ["yes=true", 1],
    ["no=None", 1],
    ["no=null", 1],
    ["deep.n=3", 1],
    ["f=1.0", 1],
    ["status=OK", 0],
    ["absent=None", 0],
  ]) {
    const ended = await runWorkflow(rig, workflow, [
      ...input,
      "--fail-on-state",
      "status=bad",
      "--fail-on-state",
      condition,
    ]);
    assert.equal(ended.code, code, condition);
  }
});

test("a malformed condition is refused before anything runs", async (t) => {
  const rig = new Rig(t);
  for (const condition of ["noequals", "=x"]) {
    const { code, stderr } = await runWorkflow(rig, { nodes: [{ name: "a", run: "open('ran', 'w')" }] }, [
      "--fail-on-state",
      condition,
    ]);
    assert.match(stderr, /Invalid format, expected key=value/);
    assert.deepEqual([code, rig.exists("ran")], [2, false]);
  }
});
