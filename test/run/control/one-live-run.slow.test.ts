import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

test("a plan has one live run, by whatever path, folder, moment or command it is started", async (t) => {
  const rig = new Rig(t);
  const { result: old } = await rig.runPlan(dot({ a: `test -e mended || exit 1; ${HELD}` }));
  rig.write("mended", "");
  const starts = [0, 1, 2].map(() => rig.start(["run", "plan.dot"]));
  await until(() => starts.filter(({ child }) => child.exitCode === 2).length === 2);
  await rig.started("a");
  rig.write("sub/mended", "");
  symlinkSync("plan.dot", rig.path("link.dot"));
  for (const [args, cwd] of [
    [["run", "link.dot"], "."],
    [["run", "../plan.dot"], "sub"],
    [["resume", "--run", old.run_id], "."],
  ]) {
    const { code, stderr } = await rig.tea(args, { cwd: rig.path(cwd) });
    assert.deepEqual([code, /of this plan is still live/.test(stderr)], [2, true], stderr);
  }
  rig.finish("a");
  await Promise.all(starts.map(({ done }) => done));
  assert.deepEqual(rig.ran(), ["a"]);
  assert.equal(JSON.parse((await rig.tea(["runs", "--json"])).stdout).runs.length, 2);
});

test("projects that share a plan from elsewhere each have their own live run", async (t) => {
  const rig = new Rig(t);
  const plan = rig.write("plans/shared.dot", dot({ a: HELD }));
  for (const name of ["one", "two"]) rig.write(`${name}/file`, "");
  const runs = ["one", "two"].map((name) => rig.start(["run", plan], { cwd: rig.path(name) }));
  await until(() => rig.ran().length === 2);
  rig.finish("a");
  for (const { done } of runs) assert.equal((await done).code, 0);
});

test("the runs inside a node go on with it, each as itself, and start anew with --from", async (t) => {
  const rig = new Rig(t);
  const build = 'echo build-{{ n }} >> "$RIG/ran"';
  rig.write("inner.dot", dot({ build, check: "test {{ n }} != 2 -o -e mended" }, "build -> check"));
  await rig.runPlan(dot({ part: `for n in 1 3 2; do tea run inner.dot --dot-input '{"n": '$n} || exit; done` }));
  rig.write("mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["build-1", "build-3", "build-2"]);
  assert.match((await rig.tea(["clean", "--keep", "1"])).stdout, /Removed 0 runs/);
  assert.equal((await rig.tea(["resume", "--from", "part"])).code, 0);
  assert.equal(rig.ran().length, 6);
  assert.match((await rig.tea(["clean", "--keep", "0"])).stdout, /Removed 7 runs/);
});

for (const [loop, failing] of [
  ["for f in queue/*; do cp $f item; tea run inner.dot || exit; rm $f; test -e mended || exit; done", ""],
  ["one() { tea run inner.dot; }; for f in queue/*; do cp $f item; one || exit; rm $f; done", "b"],
])
  test(`starts that cannot be told apart are not carried on, so a queue loses no item: ${loop}`, async (t) => {
    const rig = new Rig(t);
    rig.write("inner.dot", dot({ work: `test $(cat item) != '${failing}' -o -e mended && cat item >> "$RIG/ran"` }));
    for (const item of "abc") rig.write(`queue/${item}`, `${item}\n`);
    await rig.runPlan(dot({ drain: loop }));
    rig.write("mended", "");
    assert.equal((await rig.tea(["resume"])).code, 0);
    assert.deepEqual(rig.ran(), ["a", "b", "c"]);
    assert.match((await rig.tea(["logs", "drain"])).stdout, /repeats this very start/);
  });

test("a retry adopts the nodes of an inner run whose tea was killed, or with --force stops them first", async (t) => {
  for (const flag of ["", "--force"]) {
    const rig = new Rig(t);
    rig.write("inner.dot", dot({ work: `echo $$ >> pids; ${HELD}` }));
    const command = `echo $$ > tea; exec tea run inner.dot --stream ${flag} > events-$TEA_ATTEMPT`;
    const run = rig.startPlan(dot({ part: { command, retries: 1, retry_delay: "1ms" } }));
    await rig.started("work");
    process.kill(Number(rig.read("tea")), "SIGKILL");
    await until(() => rig.read("events-2").includes(flag ? "node_start" : '"plan"'));
    if (flag) assert.ok(!(await rig.processes()).some(({ pid }) => pid === Number.parseInt(rig.read("pids"), 10)));
    rig.finish("work");
    assert.equal((await run.done).code, 0);
    assert.equal(rig.ran().length, flag ? 2 : 1);
  }
});

test("a run that is a task's test keeps no result of an earlier attempt", async (t) => {
  const rig = new Rig(t);
  rig.write("checks.dot", dot({ lint: NOTED, unit: "test -e mended" }, "lint -> unit"));
  await rig.runPlan(dot({ part: { command: "true", test: "tea run checks.dot" } }));
  rig.write("mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["lint", "lint"]);
});

test("an edit of the command starts the run inside it anew", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ build: "echo $MODE > out", check: "test -e mended" }, "build -> check"));
  await rig.runPlan(dot({ part: "MODE=debug tea run inner.dot" }));
  rig.write("mended", "");
  rig.write("plan.dot", dot({ part: "MODE=release tea run inner.dot" }));
  assert.deepEqual([(await rig.tea(["resume"])).code, rig.read("out")], [0, "release\n"]);
});

test("a plan may not lose a node whose inner run owes a teardown", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ disk: { command: "mkdir disk", teardown: "test -e mended && rmdir disk" } }));
  await rig.runPlan(dot({ part: "tea run inner.dot", other: "true" }));
  rig.write("mended", "");
  rig.write("plan.dot", dot({ other: "true" }));
  assert.match((await rig.tea(["resume"])).stderr, /is not cleared up/);
  await rig.tea(["cancel"]);
  assert.deepEqual([rig.exists("disk"), (await rig.tea(["resume"])).code], [false, 0]);
});
