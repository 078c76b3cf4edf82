import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";

const SERVES = `${NOTED}; echo port=$$ >> $TEA_OUTPUT; echo serving; touch up; trap 'rm up; exit' TERM; while sleep 0.05; do :; done`;
const STACK = {
  data: { command: NOTED, teardown: 'echo undone >> "$RIG/ran"' },
  db: { command: `: {{ size }}; ${SERVES}`, service: true, ready: "test -e up" },
  migrate: { command: NOTED, sources: "plan.dot" },
  web: { command: `${NOTED}; exec sleep 600`, service: true },
  test: `echo {{ db.port }} > port; test -e up; ${HELD}`,
};

function stack(t) {
  const rig = new Rig(t);
  rig.write("plan.dot", dot(STACK, 'defaults="size=1"; data -> db -> migrate -> {web test}'));
  return { rig, run: (...words) => rig.startWithResult(["run", ...words]) };
}

const isUp = async (rig) => (await rig.processes(/db_.*\/command/)).length > 0;

test("tests run beside the dev stack, on its database, and leave it up", async (t) => {
  const { rig, run } = stack(t);
  const dev = run("web");
  await rig.started("web");
  rig.finish("test");
  const { code, nodes } = await run("test").done;
  assert.deepEqual([code, nodes.migrate.up_to_date], [0, true]);
  assert.deepEqual(rig.ran(), ["data", "db", "migrate", "web", "test"]);
  assert.match(rig.read("port"), /^\d+\n$/);
  assert.ok(rig.exists("up"));
  assert.match((await rig.tea(["logs", "db"])).stdout, /serving/);
  assert.match((await run("web").done).stderr, /is still live/);
  dev.kill("SIGINT");
  await dev.done;
  assert.deepEqual([rig.ran().slice(5), rig.exists("up")], [["undone"], false]);
  await rig.assertNothingLeft();
});

for (const ending of ["is stopped", "ends"])
  test(`a set-up stays up for the second run when the first ${ending}, and that one takes it down`, async (t) => {
    const { rig, run } = stack(t);
    const names = ending === "ends" ? ["test", "web"] : ["web", "test"];
    const runs = {};
    for (const name of names) {
      runs[name] = run(name);
      await rig.started(name);
    }
    const end = (name) => (name === "test" ? rig.finish("test") : runs.web.kill("SIGINT"));
    end(names[0]);
    const first = await runs[names[0]].done;
    assert.match(first.stderr, /Left up: db/);
    await rig.tea(["clean", "--keep", "0"]);
    assert.ok(await isUp(rig));
    assert.ok(!rig.ran().includes("undone"));
    end(names[1]);
    await runs[names[1]].done;
    assert.equal((await runs.test.done).code, 0);
    assert.deepEqual([rig.ran().slice(5), rig.exists("up")], [["undone"], false]);
    await rig.assertNothingLeft();
  });

test("a service with other values is not shared, and the run says why it waits", async (t) => {
  const { rig, run } = stack(t);
  const dev = run("web");
  await rig.started("web");
  const tests = run("test", "--set", "size=2", "-q");
  await until(() =>
    /db waits for run \w+, which has it up, but the value of \{\{ size \}\} changed/.test(tests.stderr),
  );
  rig.finish("test");
  dev.kill("SIGINT");
  assert.equal((await tests.done).code, 0);
  assert.deepEqual(
    rig.ran().filter((name) => /data|db|undone/.test(name)),
    ["data", "db", "db", "undone"],
  );
});

test("a shared service that dies fails in both runs, and is torn down once", async (t) => {
  const { rig, run } = stack(t);
  const dev = run("web");
  await rig.started("web");
  const tests = run("test");
  await rig.started("test");
  process.kill(Number(rig.read("port")), "SIGKILL");
  await rig.nodeIs("db", "failed");
  rig.finish("test");
  assert.deepEqual([(await tests.done).code, (await dev.done).code], [1, 1]);
  assert.deepEqual(rig.ran().slice(5), ["undone"]);
});

test("a node runs in one run at a time, and a command that names it goes to that run", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ build: `echo building; ${HELD}`, a: NOTED, b: NOTED, c: NOTED }, "build -> {a b}"));
  const first = rig.startWithResult(["run", "a"]);
  await rig.started("build");
  const second = rig.startWithResult(["run", "b"]);
  await until(() => /build waits for run/.test(second.stderr));
  await rig.tea(["run", "c"]);
  assert.deepEqual(rig.ran(), ["build", "c"]);
  assert.equal((await rig.tea(["logs", "build"])).stdout, "building\n");
  await rig.tea(["cancel", "build"]);
  assert.equal((await first.done).nodes.build.status, "cancelled");
  rig.finish("build");
  assert.equal((await second.done).code, 0);
  assert.deepEqual(rig.ran(), ["build", "c", "build", "b"]);
});

test("runs that start together never overlap in a node", async (t) => {
  const rig = new Rig(t);
  const names = ["a", "b", "c", "d"];
  const nodes = Object.fromEntries(names.map((name) => [name, "true"]));
  rig.write("plan.dot", dot({ shared: "mkdir busy; sleep 0.1; rmdir busy", ...nodes }, "shared -> {a b c d}"));
  const ends = await Promise.all(names.map((name) => rig.tea(["run", name, "-q"])));
  assert.deepEqual(
    ends.map(({ code, stderr }) => code + stderr),
    ["0", "0", "0", "0"],
  );
});

test("tea logs finds the last attempt that really ran", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ build: { command: "echo built", sources: "plan.dot" }, lint: "true" }));
  for (const name of ["build", "build", "lint"]) await rig.tea(["run", name]);
  assert.equal((await rig.tea(["logs", "build"])).stdout, "built\n");
});

test("a new run starts no second copy of a node that has outlived its tmux server", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ pay: `trap '' HUP; ${HELD}`, other: "true" }), ["pay"]);
  rig.tmux("kill-server");
  await until(async () => (await rig.processes(/wrapper\.sh/)).length === 0);
  assert.match((await rig.tea(["run"])).stderr, /is still live/);
  const named = rig.start(["run", "pay"]);
  await until(() => /pay waits for run .* tea cancel/.test(named.stderr));
  assert.deepEqual(rig.ran(), ["pay"]);
  rig.finish("pay");
  assert.equal((await named.done).code, 0);
});

test("a teardown that an ended run still owes spares what another run has set up since", async (t) => {
  const rig = new Rig(t);
  const data = { command: "touch data", teardown: "test -e mended; rm data" };
  assert.equal((await rig.runPlan(dot({ data, use: HELD, other: "true" }, "data -> {use other}"), ["other"])).code, 1);
  const old = (await rig.status()).run_id;
  rig.write("mended", "");
  const live = rig.start(["run", "use"]);
  await rig.started("use");
  const { code, stderr } = await rig.tea(["cancel", "--run", old]);
  assert.deepEqual([code, rig.exists("data")], [1, true]);
  assert.match(stderr, /has set up data since, and still uses it/);
  rig.finish("use");
  assert.deepEqual([(await live.done).code, rig.exists("data")], [0, false]);
});

test("a bare tea cancel that stops nothing while another run is live does not succeed", async (t) => {
  const { rig, run } = stack(t);
  run("web");
  await rig.started("web");
  rig.finish("test");
  await run("test").done;
  const { code, stderr } = await rig.tea(["cancel"]);
  assert.deepEqual([code, /is still live/.test(stderr)], [1, true]);
});
