import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

test("--detach prints the run id, shows the run in a window, and status --wait ends with its exit code", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: `echo "$WORD"; ${HELD}` }));
  const { code, stdout } = await rig.tea(["run", "plan.dot", "--detach"], { env: { WORD: "hello" } });
  assert.equal(code, 0);
  assert.equal(stdout, `${(await rig.status()).run_id}\n`);
  await until(() => /▸ a .*hello/.test(rig.tmux("capture-pane", "-p", "-t", rig.window("tea_view")).join("\n")));
  const waiting = rig.start(["status", "--wait"]);
  rig.finish("a", 4);
  assert.equal((await waiting.done).code, 1);
  await until(() => rig.tmux("list-windows", "-a").length === 0);
  await rig.assertNothingLeft();
});

test("a run carries on when its terminal goes away", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: HELD, b: NOTED }, "a -> b"));
  const terminal = rig.terminal();
  terminal.type("tea run plan.dot");
  await rig.started("a");
  terminal.tmux("kill-server");
  await until(async () => (await rig.processes(/^bash --norc/)).length === 0);
  rig.finish("a");
  assert.equal((await rig.tea(["status", "--wait"])).code, 0);
  assert.deepEqual(rig.ran(), ["a", "b"]);
});

test("logs --follow waits for the node, and ends with it", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ a: HELD, b: `echo one; (${HELD}); echo two` }, "a -> b"));
  await rig.started("a");
  const following = rig.start(["logs", "b", "--follow"]);
  rig.finish("a");
  await until(() => following.stdout === "one\n");
  rig.finish("b");
  assert.equal((await following.done).stdout, "one\ntwo\n");
  await running.done;
});

test("cancelling one node fails the run, and cancelling the run exits 130", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ a: HELD, b: HELD, c: NOTED }, "b -> c"));
  await rig.started("a", "b");
  assert.match((await rig.tea(["cancel", "a"])).stderr, /a was cancelled/);
  rig.finish("b");
  const { code, nodes } = await running.done;
  assert.deepEqual([code, nodes.a.status, nodes.c.status], [1, "cancelled", "skipped"]);
  const resumed = rig.start(["resume"]);
  await until(() => rig.ran().length === 3);
  await rig.tea(["cancel"]);
  assert.equal((await resumed.done).code, 130);
  await rig.assertNothingLeft();
});

test("cancel works when the controller is dead", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: HELD, b: HELD }), ["a", "b"]);
  await rig.tea(["cancel", "a"]);
  const { status, nodes } = await rig.status();
  assert.deepEqual([status, nodes.a.status, nodes.b.status], ["interrupted", "cancelled", "running"]);
  await rig.tea(["cancel"]);
  assert.equal((await rig.tea(["status", "--wait"])).code, 130);
  await rig.assertNothingLeft();
});

test("clean removes old runs and leftovers, and leaves a live run alone", async (t) => {
  const rig = new Rig(t);
  await rig.runPlan(dot({ old: "false" }), ["--dot-keep-windows", "all"]);
  await rig.crashOnce(dot({ a: HELD }), ["a"]);
  assert.match((await rig.tea(["clean", "--older-than", "1d"])).stdout, /0 runs, 0 temp folders and 1 window; left 1/);
  assert.match((await rig.tea(["clean", "--keep", "0", "--dry-run"])).stdout, /Would remove 1 run/);
  assert.match((await rig.tea(["clean", "--keep", "0"])).stdout, /Removed 1 run/);
  assert.ok(rig.window("a"));
  rig.finish("a");
  await rig.nodeIs("a", "succeeded");
  await rig.tea(["clean"]);
  assert.deepEqual(readdirSync(rig.temp), []);
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["a"]);
});

test("an unknown or ambiguous run or node gets exit 2 and the candidates", async (t) => {
  const rig = new Rig(t);
  assert.match((await rig.tea(["status"])).stderr, /There is no run/);
  const twin = { label: "twin", command: "true" };
  const { run_id: id } = (await rig.runPlan(dot({ a: twin, b: twin }))).result;
  cpSync(rig.path(`.tea/runs/${id}`), rig.path(`.tea/runs/${id}x`), { recursive: true });
  for (const [words, message] of [
    [["status", "--run", "0"], new RegExp(`The runs are: .*${id}`)],
    [["resume", "--run", id.slice(0, 3)], new RegExp(`fits several runs\\n.*${id}x`)],
    [["cancel", "twin"], /"a", "b"/],
    [["resume", "--from", "nothing"], /"a", "b"/],
  ]) {
    const { code, stderr } = await rig.tea(words);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

test("cancel wakes a suspended controller", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ a: HELD }));
  await rig.started("a");
  running.kill("SIGSTOP");
  await rig.tea(["cancel"]);
  assert.equal((await running.done).code, 130);
});

test("whoever watches a detached run gets to read its summary", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: HELD }));
  const terminal = rig.terminal();
  terminal.type("tea run plan.dot --detach -q && tea attach");
  await terminal.shows(/▸ a/);
  rig.finish("a", 3);
  await terminal.shows(/Failed: a \(exit code 3\)[\s\S]*Press Enter/);
  assert.equal((await rig.tea(["status", "--wait"])).code, 1);
  terminal.keys("Enter");
  await terminal.shows(/exited/);
});
