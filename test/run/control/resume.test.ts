import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dot, HELD, NOTED, ndjson, Rig, until } from "../../rig.ts";

test("a resume adopts live nodes and collects those that ended meanwhile", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: HELD, b: HELD, c: NOTED }, "{a b} -> c"), ["a", "b"]);
  rig.finish("a");
  const seen = await rig.nodeIs("a", "succeeded");
  assert.deepEqual([seen.status, seen.nodes.b.status, seen.nodes.c.status], ["interrupted", "running", "pending"]);
  const resumed = rig.start(["resume", "--stream"]);
  await until(() => /adopted: b/.test(resumed.stderr));
  rig.finish("b");
  const { code, stdout } = await resumed.done;
  assert.equal(code, 0);
  assert.deepEqual([ndjson(stdout)[0].type, ndjson(stdout).at(-1).type], ["start", "complete"]);
  assert.deepEqual(rig.ran().sort(), ["a", "b", "c"]);
  await rig.assertNothingLeft();
});

test("a mended command runs with its descendants, and the rest is kept", async (t) => {
  const rig = new Rig(t);
  const plan = (b) => dot({ a: NOTED, b, c: NOTED, d: NOTED }, "a -> b -> c; a -> d");
  const first = await rig.runPlan(plan("exit 3"), ["--no-dot-stop-on-failure"]);
  assert.match(first.stderr, /Resume with: tea resume --run \w+\n$/);
  rig.write("plan.dot", plan(NOTED));
  const dry = await rig.tea(["resume", "--dry-run"]);
  assert.match(dry.stdout, /Kept: a, d\n.*because it failed: b\n.*something before it runs: c/);
  assert.equal(rig.ran().length, 3);
  assert.equal((await rig.tea(["resume", "-j", "1"])).code, 0);
  assert.deepEqual(rig.ran().slice(3), ["b", "c"]);
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.equal(rig.ran().length, 5);
  assert.equal((await rig.tea(["resume", "--from", "b"])).code, 0);
  assert.deepEqual(rig.ran().slice(5), ["b", "c"]);
});

test("a resume does not say that it keeps a node which a person has skipped", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: HELD, b: NOTED, c: "exit 1" }, "a -> b -> c"));
  await rig.started("a");
  await rig.tea(["skip", "b"]);
  rig.finish("a");
  await run.done;
  assert.match((await rig.tea(["resume", "--dry-run"])).stdout, /Kept: a\n {2}Left out: b\n/);
});

test("changed work or values run again, and a deselected node never runs", async (t) => {
  const rig = new Rig(t);
  const plan = (b) => dot({ a: NOTED, b, c: `${NOTED} # {{ x }}\n: {{ x }}`, d: NOTED }, "a -> {b c d}");
  await rig.runPlan(plan(NOTED), ["--dot-start-wave", "2", "--dot-input", '{"x": 1}']);
  rig.write("plan.dot", plan(`${NOTED}; true`));
  const { stderr } = await rig.tea(["resume", "--dot-input", '{"x": 2}']);
  assert.match(stderr, /its work changed: b, c/);
  assert.deepEqual(rig.ran().sort(), ["b", "b", "c", "c", "d"]);
});

test("a timeout counts from the node's real start", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: { command: HELD, timeout: "3s" } }), ["a"]);
  await until(async () => (await rig.status()).nodes.a.elapsed > 3);
  const events = ndjson((await rig.tea(["resume", "--stream"])).stdout);
  const at = (type) => Date.parse(events.find((event) => event.type === type).timestamp);
  assert.ok(at("node_stopping") - at("start") < 3000);
  assert.equal((await rig.status()).nodes.a.error, "Timeout");
});

test("of two resumes at once, one is refused with the other's pid", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: HELD, b: NOTED }, "a -> b"), ["a"]);
  const both = [rig.start(["resume"]), rig.start(["resume"])];
  const refused = await Promise.race(both.map(({ done }) => done));
  const winner = both.find(({ child }) => child.exitCode === null);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, new RegExp(`pid ${winner.child.pid}\\b`));
  rig.finish("a");
  assert.equal((await winner.done).code, 0);
  assert.deepEqual(rig.ran(), ["a", "b"]);
});

test("with the tmux server killed too, a lost node's leftovers end before it runs again", async (t) => {
  const rig = new Rig(t);
  const command = `[ $TEA_ATTEMPT = 2 ] && exit; nohup sleep 4321 >/dev/null 2>&1 & ${HELD}`;
  await rig.crashOnce(dot({ done: NOTED, a: command }, "done -> a"), ["a"]);
  await until(async () => (await rig.processes(/^sleep 4321/)).length > 0);
  rig.tmux("kill-server");
  assert.equal((await rig.nodeIs("a", "failed")).nodes.a.error, "Exit code unknown");
  const { code, stderr } = await rig.tea(["resume"]);
  assert.equal(code, 0);
  assert.match(stderr, /its window was lost: a/);
  assert.deepEqual(rig.ran(), ["done", "a"]);
  await rig.assertNothingLeft();
});

test("the temp folder may be deleted, with or without a controller", async (t) => {
  const rig = new Rig(t);
  const wipe = () => {
    for (const name of readdirSync(rig.temp)) rmSync(join(rig.temp, name), { recursive: true });
  };
  await rig.crashOnce(dot({ a: HELD, b: HELD, c: NOTED }, "a -> b -> c"), ["a"]);
  wipe();
  rig.finish("a");
  const resumed = rig.start(["resume"]);
  await rig.started("b");
  wipe();
  rig.finish("b");
  assert.equal((await resumed.done).code, 0);
  assert.deepEqual(rig.ran(), ["a", "b", "c"]);
});

test("a run inside a node is never the latest, outlives a crash, and is cancelled with that node", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ inner: HELD }));
  await rig.crashOnce(dot({ outer: "tea run inner.dot" }), ["inner"]);
  assert.deepEqual(Object.keys((await rig.status()).nodes), ["outer"]);
  assert.equal((await rig.tea(["cancel"])).code, 0);
  const { runs } = JSON.parse((await rig.tea(["runs", "--json"])).stdout);
  assert.deepEqual(
    runs.map(({ status, parent }) => [status, parent?.node]),
    [
      ["cancelled", "outer"],
      ["cancelled", undefined],
    ],
  );
  await rig.assertNothingLeft();
});

test("a plan whose last run still has live nodes is refused, unless forced", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: HELD }), ["a"]);
  const { code, stderr } = await rig.tea(["run", "plan.dot"]);
  assert.equal(code, 2);
  assert.match(stderr, /tea resume[\s\S]*tea cancel[\s\S]*--force/);
  const forced = rig.start(["run", "plan.dot", "--force"]);
  await until(() => rig.ran().length === 2);
  rig.finish("a");
  assert.equal((await forced.done).code, 0);
});

test("a longer timeout keeps the successes, and the run's --output file is brought up to date", async (t) => {
  const rig = new Rig(t);
  const plan = (timeout) => dot({ a: { command: NOTED, timeout }, b: { command: "test -e ok", timeout } });
  rig.write("plan.dot", plan("1m"));
  await rig.tea(["run", "plan.dot", "-o", "result.json"]);
  rig.write("plan.dot", plan("2m"));
  rig.write("ok", "");
  await rig.tea(["resume"]);
  assert.deepEqual([rig.ran(), JSON.parse(rig.read("result.json")).status], [["a"], "succeeded"]);
});

test("a node that has started is not tested by its when again, unless that or its values change", async (t) => {
  const rig = new Rig(t);
  const install = { when: "test ! -e vendor", command: `${NOTED}; touch vendor; test -e online` };
  await rig.runPlan(dot({ install, other: { when: "{{ wanted }}", command: "false" } }), [
    "--dot-input",
    '{"wanted": true}',
  ]);
  assert.equal((await rig.tea(["resume", "--from", "install"])).code, 1);
  rig.write("online", "");
  const { nodes } = await rig.startWithResult(["resume", "--dot-input", '{"wanted": false}']).done;
  assert.deepEqual([nodes.install.status, nodes.other.skip_reason, rig.ran().length], ["succeeded", "condition", 3]);
  assert.equal(
    (await rig.startWithResult(["resume", "--from", "install"]).done).nodes.install.skip_reason,
    "condition",
  );
});

test("a resume can change the schedule and what a failure stops", async (t) => {
  const rig = new Rig(t);
  const slow = "test -e again || exit 1; until test -e documented; do sleep 0.02; done; exit 1";
  await rig.runPlan(dot({ slow, build: "true", docs: "touch documented", last: NOTED }, "build -> docs -> last"));
  rig.write("again", "");
  const { code, nodes } = await rig.startWithResult(["resume", "--dot-schedule", "eager", "--dot-keep-going"]).done;
  assert.deepEqual([code, nodes.slow.status, nodes.last.status], [1, "failed", "succeeded"]);
});

test("a run that has lost its first line after it began is damaged, and no older run stands in for it", async (t) => {
  const rig = new Rig(t);
  await rig.runPlan(dot({ a: "true" }));
  const { result } = await rig.runPlan(dot({ a: "false" }));
  const journal = `.tea/runs/${result.run_id}/journal.ndjson`;
  for (const length of [100, 0]) {
    rig.write(journal, rig.read(journal).slice(0, length));
    const { code, stderr } = await rig.tea(["status", "--wait"]);
    assert.deepEqual([code, /damaged at line 1/.test(stderr)], [2, true], stderr);
  }
});
