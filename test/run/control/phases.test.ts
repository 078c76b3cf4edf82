import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { dot, fixture, HELD, NOTED, ndjson, Rig, until } from "../../rig.ts";

test("the two-phase fixture stops on exit code 1 and passes on 0", async (t) => {
  const rig = new Rig(t);
  const plan = rig.read(fixture("plans/test_two_phase.dot"));
  const failed = await rig.runPlan(plan, ["--dot-input", '{"exit_code": 1}']);
  assert.equal(failed.code, 1);
  assert.match(failed.stderr, /=== Summary ===\nNodes: 0\/1 succeeded, 1 skipped\nFailed: phase1_node \(exit code 1\)/);
  assert.match(failed.stderr, /\nSkipped phases: 2\n/);
  assert.deepEqual(failed.result.skipped_phases, [2]);
  assert.equal(failed.nodes.phase1_node.error, "Exit code 1");
  assert.equal(failed.nodes.phase2_node.skip_reason, "upstream");
  assert.equal(failed.stdout, "");
  assert.ok(!failed.stderr.includes("\x1b"));

  const passed = await rig.runPlan(plan, ["--dot-input", '{"exit_code": 0}']);
  assert.equal(passed.code, 0);
  assert.equal(passed.result.status, "succeeded");
  assert.equal(rig.log(passed.nodes.phase2_node), "phase2\n");
  await rig.assertNothingLeft();
});

test("the collision fixture gets three windows", async (t) => {
  const rig = new Rig(t);
  const { code, result } = await rig.runPlan(rig.read(fixture("plans/test_collision.dot")));
  assert.equal(code, 0);
  const short = result.run_id.slice(0, 4);
  const expected = ["build_1_0", "build_test_1_1", "build_check_1_2"].map((name) => `${name}_${short}`);
  assert.deepEqual(
    result.nodes.map(({ window }) => window),
    expected,
  );
});

test("the failing phase finishes, and --no-dot-stop-on-failure runs the rest", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ a: "echo why; exit 3", b: NOTED, c: NOTED, d: NOTED }, "a -> c -> d");
  const stopped = await rig.runPlan(plan, ["-j", "1"]);
  assert.deepEqual(rig.ran(), ["b"]);
  assert.match(stopped.stderr, /Failed: a \(exit code 3\)\n {4}why\n {4}Log: .*\nSkipped phases: 2, 3\n/);
  const all = await rig.runPlan(plan, ["--no-dot-stop-on-failure"]);
  assert.equal(all.code, 1);
  assert.deepEqual(rig.ran(), ["b", "b", "c", "d"]);
});

test("a free slot is filled at once, and the next phase waits for the slowest node", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ a: HELD, b: HELD, c: HELD, d: NOTED }, "b -> join -> d; join [shape=point]");
  const run = rig.startPlan(plan, ["-j", "2", "--stream", "--dot-poll-interval", "1h"]);
  await rig.started("a", "b");
  rig.finish("b");
  await rig.started("c");
  rig.finish("c");
  await until(() => /"node_complete".*"node":"c"/.test(run.stdout));
  rig.finish("a");
  const { stdout, stderr } = await run.done;
  const events = ndjson(stdout);
  const order = events.filter(({ node }) => node).map(({ type, node }) => (type === "node_start" ? "+" : "-") + node);
  assert.equal(order.join(" "), "+a +b -b +c -c -a +d -d");
  assert.deepEqual([events[0].type, events.at(-1).type], ["start", "complete"]);
  assert.ok(events.every(({ timestamp }) => !Number.isNaN(Date.parse(timestamp))));
  assert.match(stderr, /Markers.*join/);
});

test("the start options skip earlier phases and steps", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ a: NOTED, b: NOTED, c: { command: NOTED, label: "Sea" }, d: NOTED }, "a -> {b c} -> d");
  const { code, nodes } = await rig.runPlan(plan, ["--dot-start-wave", "2", "--dot-start-step", "2"]);
  assert.equal(code, 0);
  assert.deepEqual([nodes.a.skip_reason, nodes.b.skip_reason], ["deselected", "deselected"]);
  await rig.runPlan(plan, ["--dot-start-from", "Sea"]);
  assert.deepEqual(rig.ran(), ["c", "d", "c", "d"]);
});

test("the state folder is private and ignores itself, and a nested run is never the latest", async (t) => {
  const rig = new Rig(t);
  rig.write("sub/inner.dot", dot({ inner: "echo from-inner" }));
  const { code, result } = await rig.runPlan(
    dot({ outer: { command: "tea run inner.dot -q; echo from-outer", cwd: "sub" } }),
  );
  assert.equal(code, 0);
  assert.equal(statSync(rig.path(`.tea/runs/${result.run_id}`)).mode & 0o777, 0o700);
  assert.equal(rig.read(".tea/.gitignore"), "*\n");
  assert.ok(!rig.exists("sub/.tea"));
  assert.equal((await rig.tea(["logs", "outer"])).stdout, "from-outer\n");
  await rig.assertNothingLeft();
});

test("--quiet prints failures only, a plan can come from stdin, and a closed pipe stops nothing", async (t) => {
  const rig = new Rig(t);
  assert.deepEqual(await rig.tea(["run", "-", "-q"], { input: dot({ a: "echo hi" }) }), {
    code: 0,
    signal: null,
    stdout: "",
    stderr: "",
  });
  assert.match((await rig.runPlan(dot({ a: "exit 2" }), ["--quiet"])).stderr, /^Failed: a \(exit code 2\)\n/);
  const run = rig.startPlan(dot({ a: HELD, b: NOTED }, "a -> b"), ["--stream"]);
  await rig.started("a");
  run.child.stdout.destroy();
  run.child.stderr.destroy();
  rig.finish("a");
  assert.equal((await run.done).code, 0);
  assert.deepEqual(rig.ran(), ["a", "b"]);
});
