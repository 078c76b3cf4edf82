import assert from "node:assert/strict";
import { test } from "node:test";
import { sendSignal } from "../../../src/system/processes/process-tree.ts";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

const asTeardown = (text) => `TEA_NODE=$TEA_NODE:teardown; ${text}`;
// The pause puts a second signal beyond the time in which it would be an echo of the first.
const PLAN = dot(
  {
    a: { command: "true", teardown: asTeardown(NOTED) },
    b: { command: HELD, teardown: `sleep 0.5; ${asTeardown(HELD)}` },
  },
  "a -> b",
);

async function stopOnce(rig) {
  const running = rig.startPlan(PLAN);
  await rig.started("b");
  running.kill("SIGINT");
  await rig.started("b:teardown");
  return running;
}

async function hurry(rig) {
  const running = await stopOnce(rig);
  running.kill("SIGINT");
  const { stdout, stderr } = await running.done;
  assert.match(stdout + stderr, /Tear down with: tea cancel/);
}

test("a Ctrl-C that a wrapper passes on counts once", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", PLAN);
  rig.write(
    "wrapper.cjs",
    `const tea = require("node:child_process").spawn("tea", ["run"], { stdio: "inherit" });
     process.on("SIGINT", () => setTimeout(() => tea.kill("SIGINT"), 20));`,
  );
  rig.finish("b:teardown");
  const terminal = rig.terminal();
  terminal.type(`"${process.execPath}" wrapper.cjs`);
  await rig.started("b");
  terminal.keys("C-c");
  await terminal.shows(/was cancelled/);
  assert.deepEqual(rig.ran(), ["b", "b:teardown", "a:teardown"]);
});

test("after a hurried stop, a cancel runs what is left, until all of it has passed", async (t) => {
  const rig = new Rig(t);
  await hurry(rig);
  rig.finish("b:teardown", 3);
  const failed = await rig.tea(["cancel"]);
  assert.equal(failed.code, 1);
  assert.match(failed.stderr, /Not torn down: b /);
  rig.finish("b:teardown");
  assert.equal((await rig.tea(["cancel"])).code, 0);
  assert.match((await rig.tea(["cancel"])).stderr, /had already ended: cancelled/);
  assert.deepEqual(rig.ran(), ["b", "b:teardown", "b:teardown", "a:teardown", "b:teardown"]);
  await rig.assertNothingLeft();
});

test("after a hurried stop, a resume ends with all torn down", async (t) => {
  const rig = new Rig(t);
  await hurry(rig);
  for (const node of ["b", "b:teardown"]) rig.finish(node);
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran().slice(-3), ["b", "b:teardown", "a:teardown"]);
});

test("a cancel runs again a teardown that was lost with its controller, and one that hangs can be ended", async (t) => {
  const rig = new Rig(t);
  const running = await stopOnce(rig);
  running.kill("SIGKILL");
  await running.done;
  for (const { pid } of await rig.processes()) sendSignal(pid, "SIGKILL");
  const cancelling = rig.start(["cancel"]);
  await until(() => rig.ran().length === 3);
  assert.equal((await rig.tea(["cancel", "b:teardown"])).code, 0);
  assert.equal((await cancelling.done).code, 1);
  assert.deepEqual(rig.ran(), ["b", "b:teardown", "b:teardown", "a:teardown"]);
  await rig.assertNothingLeft();
});

test("tea clean keeps a run until its teardowns have run", async (t) => {
  const rig = new Rig(t);
  await rig.runPlan(dot({ a: { command: "true", teardown: "test -e mended" } }));
  for (const dry of [["--dry-run"], []]) {
    const { stdout, stderr } = await rig.tea(["clean", "--keep", "0", ...dry]);
    assert.match(stdout + stderr, / 0 runs.*has yet to run a:teardown, with: tea cancel/s);
  }
  rig.write("mended", "");
  await rig.tea(["cancel"]);
  assert.match((await rig.tea(["clean", "--keep", "0"])).stdout, /Removed 1 run/);
});

test("a cancel without a controller ends although a service dies during it", async (t) => {
  const rig = new Rig(t);
  const api = { command: HELD, service: true };
  const takeServiceDown = `echo 1 > "$RIG/finish-api"; until [ -e "$TEA_MAILBOX"/../api*/exit ]; do sleep 0.02; done; exit`;
  await rig.crashOnce(dot({ api, use: `trap '${takeServiceDown}' TERM; ${HELD}` }, "api -> use"), ["api", "use"]);
  const cancel = rig.start(["cancel"]);
  await until(() => cancel.child.exitCode !== null, "the cancel to end");
  const { status, nodes } = await rig.status();
  assert.deepEqual([status, nodes.api.status, nodes.use.status], ["cancelled", "failed", "cancelled"]);
  await rig.assertNothingLeft();
});

test("a teardown that was asked for again, and failed, is run by a resume", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(
    dot({ a: { command: "true", teardown: `${asTeardown(NOTED)}; test ! -e broken` }, b: HELD }),
  );
  await rig.nodeIs("a:teardown", "succeeded");
  rig.write("broken", "");
  assert.equal((await rig.tea(["retry", "a:teardown"])).code, 0);
  await rig.nodeIs("a:teardown", "failed");
  rig.finish("b");
  await running.done;
  assert.equal((await rig.tea(["resume"])).code, 1);
  assert.equal(rig.ran().filter((id) => id === "a:teardown").length, 3);
});

test("on a run that has ended, a retry names a teardown as it does any node", async (t) => {
  const rig = new Rig(t);
  await rig.runPlan(dot({ a: { command: NOTED, teardown: `${asTeardown(NOTED)}; test -e mended` } }));
  rig.write("mended", "");
  assert.equal((await rig.tea(["retry", "a:teardown"])).code, 0);
  assert.deepEqual(rig.ran(), ["a", "a:teardown", "a:teardown"]);
  const { code, stderr } = await rig.tea(["retry", "a:teardown"]);
  assert.equal(code, 2);
  assert.match(stderr, /"a" is not set up, so there is nothing to tear down/);
});

test("a run inside a node that starts anew tears down the one that lost its controller", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ a: { command: HELD, teardown: asTeardown(NOTED) } }));
  const running = rig.startPlan(dot({ outer: "echo $$ > inner.pid; exec tea run inner.dot" }));
  await rig.started("a");
  sendSignal(Number(rig.read("inner.pid")), "SIGKILL");
  await running.done;
  rig.finish("a");
  await until(async () => (await rig.processes()).every((entry) => !entry.commandLine().includes("tea-node:")));
  assert.equal((await rig.tea(["resume", "--from", "outer"])).code, 0);
  assert.deepEqual(rig.ran(), ["a", "a:teardown", "a", "a:teardown"]);
  await rig.assertNothingLeft();
});

test("a resume runs a teardown whose cancel came just as it failed", async (t) => {
  const rig = new Rig(t);
  const { result } = await rig.runPlan(dot({ a: { command: "true", teardown: "test -e mended" } }));
  // That moment is too short to hit, so its event is put in.
  const journal = `.tea/runs/${result.run_id}/journal.ndjson`;
  const lateCancel = (start) =>
    `${start}{"type":"node_last_attempt","timestamp":"${JSON.parse(start).timestamp}","node":"a:teardown"}\n`;
  rig.write(journal, rig.read(journal).replace(/^.*"node_start".*"a:teardown".*\n/m, lateCancel));
  rig.write("mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
});

test("a teardown that was cancelled before its node began does not fail every resume", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ first: HELD, db: { command: NOTED, teardown: 'echo undone >> "$RIG/ran"' } }, "first -> db");
  const run = rig.startPlan(plan, ["--schedule", "eager"]);
  await rig.started("first");
  assert.equal((await rig.tea(["cancel", "db:teardown"])).code, 0);
  rig.finish("first");
  assert.equal((await run.done).code, 1);
  const { code, stderr } = await rig.tea(["resume"]);
  assert.deepEqual([code, rig.ran()], [0, ["first", "db", "undone"]], stderr);
});

test("the temp folder of an inner run that was killed just after its end goes with the outer run", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ a: 'echo "$TEA_RUN_ID" > id' }));
  const command =
    'tea run inner.dot; mkdir "$TMPDIR/tea-$(cat id)"; touch "$TMPDIR/tea-$(cat id)/environment"; exit 137';
  assert.equal((await rig.runPlan(dot({ outer: command }))).code, 1);
  await rig.assertNothingLeft();
});

test("an inner run with a damaged journal does not keep the temp folder of another", async (t) => {
  const rig = new Rig(t);
  for (const name of ["one", "two"]) rig.write(`${name}.dot`, dot({ a: `echo "$TEA_RUN_ID" > ${name}` }));
  const command = `tea run one.dot; tea run two.dot; echo rubbish >> ".tea/runs/$(cat one)/journal.ndjson"
    mkdir "$TMPDIR/tea-$(cat two)"; touch "$TMPDIR/tea-$(cat two)/environment"; exit 137`;
  const { code, stderr } = await rig.runPlan(dot({ outer: command }));
  assert.deepEqual([code, /Nodes: 0\/1 succeeded/.test(stderr)], [1, true], stderr);
  await rig.assertNothingLeft();
});

test("a finished set-up that nobody needs is only torn down when a service before it comes back", async (t) => {
  const rig = new Rig(t);
  const db = { command: `${NOTED}; exec sleep 600`, service: true };
  const running = rig.startPlan(
    dot({ db, seed: { command: HELD, teardown: asTeardown(NOTED) }, b: HELD }, "db -> {seed b}"),
  );
  await rig.started("db", "seed", "b");
  running.kill("SIGKILL");
  await running.done;
  rig.finish("seed");
  rig.finish("b", 1);
  rig.tmux("kill-window", "-t", rig.window("db"));
  await until(async () => (await rig.processes(/tea-node:/)).length === 0);
  rig.finish("b");
  const { code, stderr } = await rig.tea(["resume"]);
  const times = (id) => rig.ran().filter((each) => each === id).length;
  assert.deepEqual([code, times("db"), times("b"), times("seed"), times("seed:teardown")], [0, 2, 2, 1, 1], stderr);
  await rig.assertNothingLeft();
});
