import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot, fixture, HELD, NOTED, ndjson, Rig, until } from "../../rig.ts";

const statuses = (nodes) => Object.values(nodes).map(({ id, status, skip_reason }) => `${id} ${skip_reason ?? status}`);

test("eager starts a node when its own dependencies are done, and after a failure starts none", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ slow: HELD, a: NOTED, b: HELD, late: NOTED }, "a -> b; slow -> late");
  const running = rig.startPlan(plan, ["--dot-schedule", "eager"]);
  await rig.started("slow", "b");
  rig.finish("b", 1);
  await rig.nodeIs("late", "skipped");
  rig.finish("slow");
  assert.deepEqual(statuses((await running.done).nodes), [
    "slow succeeded",
    "a succeeded",
    "b failed",
    "late upstream",
  ]);
});

test("history puts long nodes first and feeds the dry run, with or without its cache", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ short: NOTED, long: `${NOTED}; sleep 1.5` });
  await rig.runPlan(plan, ["-j", "1"]);
  const { nodes } = await rig.runPlan(plan, ["-j", "1"]);
  assert.deepEqual(rig.ran(), ["short", "long", "long", "short"]);
  assert.match(nodes.long.window, /^long_1_1_/);
  rmSync(rig.path(".tea/cache/durations"));
  assert.match(
    (await rig.tea(["run", "plan.dot", "--dot-dry-run"])).stdout,
    /Critical path \(\d.*\): long\nExpected time: .* -j 3.*\n$/,
  );
  rig.write("plan.dot", dot({ long: { command: "other", estimate: "2h" } }));
  assert.equal(
    JSON.parse((await rig.tea(["run", "plan.dot", "--dot-dry-run", "--json"])).stdout).expected_seconds,
    7200,
  );
});

test("--dot-keep-going skips only descendants, and --dot-only runs only ancestors", async (t) => {
  const rig = new Rig(t);
  const plan = dot(
    { bad: "false", good: "true", x: "true", y: "true", join: { shape: "point" } },
    "bad -> join -> x; good -> y",
  );
  const going = await rig.runPlan(plan, ["--dot-keep-going"]);
  assert.deepEqual(
    [going.code, ...statuses(going.nodes)],
    [1, "bad failed", "good succeeded", "x upstream", "y succeeded"],
  );
  const only = await rig.runPlan(plan, ["--dot-only", "y"]);
  assert.deepEqual(
    [only.code, ...statuses(only.nodes)],
    [0, "bad deselected", "good succeeded", "x deselected", "y succeeded"],
  );
});

test("each attempt has its own log, and the delay doubles", async (t) => {
  const rig = new Rig(t);
  const command = `${NOTED}; touch half; echo "try $TEA_ATTEMPT"; case $TEA_ATTEMPT in 1) exit 4;; 2) sleep 60;; esac`;
  const flaky = { command, retries: 5, retry_delay: "100ms", timeout: "2s", when: "test ! -e half" };
  const { code, nodes, stdout } = await rig.runPlan(dot({ flaky }), ["--stream"]);
  assert.deepEqual([code, nodes.flaky.status, nodes.flaky.attempts], [0, "succeeded", 3]);
  const retries = ndjson(stdout).filter(({ type }) => type === "node_retry");
  assert.deepEqual(
    retries.map(({ error, delay }) => `${error} ${delay}`),
    ["Exit code 4 0.1", "Timeout 0.2"],
  );
  assert.equal((await rig.tea(["logs", "flaky", "--attempt", "1"])).stdout, "try 1\n");
});

test("a node that waits to retry holds no slot, and can be cancelled", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ flaky: { command: "false", retries: 1, retry_delay: "1h" }, other: NOTED }), [
    "-j",
    "1",
  ]);
  const { flaky } = (await rig.nodeIs("other", "succeeded")).nodes;
  assert.deepEqual([flaky.status, flaky.attempts], ["pending", 1]);
  await rig.tea(["cancel", "flaky"]);
  assert.equal((await running.done).code, 1);
});

test("the count of retries survives a crash", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: { command: HELD, retries: 2, retry_delay: 0 } }), ["a"]);
  rig.finish("a", 1);
  const { code, nodes } = await rig.startWithResult(["resume"]).done;
  assert.deepEqual([code, nodes.a.attempts, rig.ran().length], [1, 3, 3]);
});

test("a pool limits its nodes, and others pass them", async (t) => {
  const rig = new Rig(t);
  const pooled = { command: HELD, pool: "db" };
  const running = rig.startPlan(dot({ a: pooled, b: pooled, c: pooled, free: NOTED }, 'pools="db = 2"'), ["-j", "4"]);
  assert.equal((await rig.nodeIs("free", "succeeded")).nodes.c.status, "pending");
  for (const id of "abc") rig.finish(id);
  assert.equal((await running.done).code, 0);
});

test("when, allow_failure and always, and what a resume keeps of them", async (t) => {
  const rig = new Rig(t);
  const plan = dot(
    {
      off: { command: NOTED, when: "exit 1" },
      may: { command: `${NOTED}; false`, allow_failure: "Yes" },
      bad: { command: NOTED, when: "test -e ok || exit 2" },
      after: NOTED,
      tidy: { command: NOTED, always: true },
    },
    "off -> may -> bad -> after -> tidy",
  );
  const { code, nodes } = await rig.runPlan(plan);
  assert.deepEqual(statuses(nodes), ["off condition", "may failed", "bad failed", "after upstream", "tidy succeeded"]);
  assert.deepEqual([code, nodes.may.allowed, nodes.bad.exit_code], [1, true, 2]);
  rig.write("ok", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["may", "tidy", "bad", "after", "tidy"]);
});

test("always does not run after a cancel", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ a: HELD, tidy: { command: NOTED, always: true } }, "a -> tidy"));
  await rig.started("a");
  running.kill("SIGINT");
  assert.deepEqual([(await running.done).code, rig.ran()], [130, ["a"]]);
});

test("outputs reach descendants as text, also across a crash", async (t) => {
  const rig = new Rig(t);
  const value = `$(touch x) 'a' "b" = c`;
  rig.write("lines", `\ufeffv=old\r\nnoise\r\nv=${value}\r\nn = 2`);
  const use = `printf '%s|' {{ a.b.v }} "{{ a.b.v }}" '{{ a.b.v }}' $(( {{ a.b.n }} + 1 ))`;
  await rig.crashOnce(dot({ "a.b": 'cat lines >> "$TEA_OUTPUT"', mid: HELD, use }, '"a.b" -> mid -> use'), ["mid"]);
  rig.finish("mid");
  const { nodes } = await rig.startWithResult(["resume"]).done;
  assert.equal(rig.log(nodes.use), `${value}|${value}|${value}|3|`);
  assert.deepEqual(nodes["a.b"].outputs, { v: value, n: "2" });
  assert.ok(!rig.exists("x"));
});

test("an output that cannot be used fails the node that needs it, by name", async (t) => {
  const rig = new Rig(t);
  const plan = dot(
    {
      a: `echo 'n=x[$(touch x)]' >> "$TEA_OUTPUT"`,
      huge: 'seq 1000000 >> "$TEA_OUTPUT"',
      missing: { command: "echo {{ a.nope }}", retries: 3 },
      sum: "echo $(( {{ a.n }} ))",
      off: { command: "echo {{ a.nope }}", when: "false" },
    },
    "a -> {missing sum off}",
  );
  const { nodes } = await rig.runPlan(plan, ["--dot-keep-going"]);
  assert.deepEqual([nodes.missing.error, nodes.missing.attempts], ['The output "nope" of "a" was never written', 1]);
  assert.match(nodes.sum.error, /"n" of "a" is used in arithmetic/);
  assert.match(nodes.huge.error, /TEA_OUTPUT is larger than the limit of 1 MB/);
  assert.deepEqual([nodes.off.skip_reason, rig.exists("x")], ["condition", false]);
});

test("bad values and contradictions get exit 2, with the place", async (t) => {
  const rig = new Rig(t);
  for (const [body, args, message] of [
    ["a [retries=-1]", [], /plan.dot:2:\d+: .*retries "-1"/],
    ["a [always=maybe]", [], /plan.dot:2:\d+: .*true or false/],
    ['pools="db=0"; a [pool=db]', [], /plan.dot:2:\d+: .*not a pool with its size/],
    ['a; b [command="echo {{ a.v }}"]', [], /plan.dot:2:\d+: .*not one of its ancestors/],
    ['a; b [approve="Ship {{ a.v }}?"]', [], /not one of its ancestors/],
    ['a; start [when="false"]', [], /is a marker/],
    ["a", ["--dot-keep-going", "--no-dot-stop-on-failure"], /cannot be used with/],
    ["a -> b", ["--dot-only", "a", "--dot-start-from", "b"], /start options leave out/],
    ["a", ["--dot-schedule", "fast"], /phases, eager/],
  ]) {
    const { code, stderr } = await rig.runPlan(`digraph { node [command="touch ran"]\n${body} }`, args);
    assert.match(stderr, message);
    assert.deepEqual([code, rig.exists("ran")], [2, false]);
  }
});

test("the example plans run", async (t) => {
  const rig = new Rig(t);
  assert.equal((await rig.tea(["run", fixture("plans/pipeline.dot"), "--dot-schedule", "eager", "-j", "4"])).code, 0);
  const release = rig.start(["run", fixture("plans/release.dot"), "--ask", "wait"]);
  await until(() => /Publish 1\.4\.0\?/.test(release.stderr));
  await rig.tea(["answer", "publish", "approve"]);
  assert.deepEqual([(await release.done).code, rig.exists("release-work")], [0, false]);
});
