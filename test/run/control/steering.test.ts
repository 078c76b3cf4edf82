import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

for (const schedule of ["phases", "eager"]) {
  test(`${schedule}: failed nodes are retried with their new command, or skipped, and what they had stopped runs`, async (t) => {
    const rig = new Rig(t);
    const plan = (a) => dot({ a, b: HELD, long: HELD, afterA: NOTED, afterB: NOTED }, "a -> afterA; b -> afterB");
    const run = rig.startPlan(plan(`${NOTED}; exit 1`), ["--dot-schedule", schedule]);
    await rig.started("b", "long");
    rig.finish("b", 1);
    for (const node of ["a", "b"]) await rig.nodeIs(node, "failed");
    for (const [args, reason] of [
      [["retry", "afterA"], /has not started/],
      [["skip", "long"], /is running/],
    ]) {
      const { code, stderr } = await rig.tea(args);
      assert.deepEqual([code, reason.test(stderr)], [2, true], stderr);
    }
    rig.write("plan.dot", "digraph {");
    assert.match((await rig.tea(["retry", "a"])).stderr, /plan\.dot:1/);
    rig.write("plan.dot", plan(NOTED));
    assert.equal((await rig.tea(["retry", "a"])).code, 0);
    await rig.nodeIs("a", "succeeded");
    assert.equal((await rig.tea(["skip", "b"])).code, 0);
    rig.finish("long");
    const { code, nodes } = await run.done;
    assert.deepEqual([code, nodes.b.skip_reason], [0, "user"]);
    assert.deepEqual(rig.ran().sort(), ["a", "a", "afterA", "afterB", "b", "long"]);
    assert.equal((await rig.tea(["resume"])).code, 0);
    assert.equal((await rig.tea(["retry", "afterA"])).code, 0);
    assert.deepEqual(rig.ran().slice(6), ["afterA"]);
  });
}

test("a pause starts nothing until the resume, a running node is stopped for its retry, and a gate is skipped", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: HELD, gate: { approve: "Go?" }, b: NOTED }, "{a gate} -> b"), ["--ask", "wait"]);
  await rig.started("a");
  await rig.nodeIs("gate", "waiting");
  assert.equal((await rig.tea(["pause"])).code, 0);
  for (const args of [
    ["retry", "a"],
    ["skip", "gate"],
  ])
    assert.equal((await rig.tea(args)).code, 0);
  await rig.nodeIs("a", "pending");
  assert.equal((await rig.nodeIs("gate", "skipped")).paused, true);
  assert.deepEqual([rig.ran(), await rig.processes(/attempts.*command/)], [["a"], []]);
  assert.match((await rig.tea(["resume", "-j", "2"])).stderr, /only paused/);
  rig.finish("a");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.equal((await run.done).code, 0);
  assert.deepEqual(rig.ran(), ["a", "a", "b"]);
});

test("a retry whose controller dies before or after it is recorded happens once", async (t) => {
  for (const isRecorded of [false, true]) {
    const rig = new Rig(t);
    const run = rig.startPlan(dot({ a: `[ $TEA_ATTEMPT != 1 ] || trap 'touch stopping' TERM; ${HELD}` }));
    await rig.started("a");
    const requests = rig.path(`.tea/runs/${(await rig.status()).run_id}/requests`);
    // A file in the place of its draft keeps the controller from replying.
    if (isRecorded) rig.write(`${requests}/draft-${run.child.pid}/in-the-way`, "");
    const retry = rig.start(["retry", "a"]);
    if (!isRecorded) run.kill("SIGKILL");
    await run.done;
    rig.finish("a");
    assert.match((await retry.done).stderr, /a starts anew\nNothing starts until: tea resume/);
    assert.equal((await rig.tea(["resume"])).code, 0);
    assert.deepEqual(rig.ran(), ["a", "a"]);
    assert.equal(rig.read(`${requests}/../journal.ndjson`).match(/"type":"retry"/g).length, 1);
    await until(() => !readdirSync(requests).some((name) => name.startsWith("steer")));
  }
});

test("a retry overrides the failures of others, but not one of what the node needs", async (t) => {
  const rig = new Rig(t);
  const plan = (a) => dot({ a, b: NOTED, long: HELD }, "a -> b");
  const run = rig.startPlan(plan(NOTED), ["--schedule", "eager"]);
  await rig.nodeIs("b", "succeeded");
  rig.write("plan.dot", plan("exit 1"));
  for (const args of [["pause"], ["retry", "b"], ["retry", "a"], ["resume"]])
    assert.equal((await rig.tea(args)).code, 0);
  await rig.nodeIs("a", "failed");
  assert.equal((await rig.status()).nodes.b.status, "skipped");
  const { code, stderr } = await rig.tea(["retry", "b"]);
  assert.deepEqual([code, /Retry or skip what failed: a/.test(stderr)], [2, true], stderr);
  rig.finish("long");
  await run.done;
  assert.deepEqual(rig.ran().sort(), ["a", "b", "long"]);
});

test("a node that is retried after another's failure gets its service and its set-up back", async (t) => {
  const rig = new Rig(t);
  const nodes = {
    data: { command: "mkdir data", teardown: "rm -r data" },
    api: { command: "touch data/up; exec sleep 600", service: true, ready: "test -e data/up" },
    use: `test -e data/up && ${NOTED}`,
    other: HELD,
    long: HELD,
  };
  const run = rig.startPlan(dot(nodes, "data -> api -> use"), ["--schedule", "eager", "-j", "4"]);
  await rig.nodeIs("data:teardown", "succeeded");
  rig.finish("other", 1);
  await rig.nodeIs("other", "failed");
  assert.equal((await rig.tea(["retry", "use"])).code, 0);
  rig.finish("long");
  assert.equal((await run.done).nodes.use.status, "succeeded");
  assert.equal(rig.ran().filter((id) => id === "use").length, 2);
  assert.equal(rig.exists("data"), false);
});

test("a set-up is gone once its teardown has run, even if that is to run again", async (t) => {
  const rig = new Rig(t);
  const data = { command: "touch data", teardown: "rm -f data" };
  const run = rig.startPlan(dot({ data, use: "test -e data", long: HELD }, "data -> use"), ["--schedule", "eager"]);
  await rig.nodeIs("data:teardown", "succeeded");
  run.kill("SIGKILL");
  await run.done;
  rig.finish("long");
  for (const args of [["retry", "data:teardown"], ["retry", "use"], ["resume"]]) {
    const { code, stderr } = await rig.tea(args);
    assert.equal(code, 0, stderr);
  }
  assert.equal(rig.exists("data"), false);
});

test("a teardown that makes room for a new set-up is also the one that a person asked for", async (t) => {
  const rig = new Rig(t);
  const data = { command: "true", teardown: `TEA_NODE=down; ${HELD}` };
  const steer = async (...args) => assert.equal((await rig.tea(args)).code, 0, args.join(" "));
  const times = (id) => rig.ran().filter((each) => each === id).length;
  for (const id of ["use", "down"]) rig.finish(id);
  const run = rig.startPlan(dot({ data, use: HELD, long: HELD }, "data -> use"), ["--schedule", "eager"]);
  await rig.nodeIs("data:teardown", "succeeded");
  run.kill("SIGKILL");
  await run.done;
  for (const id of ["use", "down"]) rig.write(`../finish-${id}`, "");
  for (const id of ["data:teardown", "data"]) await steer("retry", id);
  const resumed = rig.start(["resume"]);
  await until(() => times("down") === 2);
  await steer("cancel", "data");
  for (const id of ["down", "long"]) rig.finish(id);
  await resumed.done;
  assert.equal(times("down"), 2);
});
