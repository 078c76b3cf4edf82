import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

// Node under sleep's name, since macOS hides the environment of its own sleep.
const DETACH = `"${process.execPath}" -e 'child_process.spawn(process.execPath, ["-e", "setTimeout(Date, 9e6)"], { argv0: "sleep 9003", detached: true, stdio: "ignore" }).unref()'`;
const STUBBORN = `trap '' TERM HUP; sleep 9001 & nohup sleep 9002 >/dev/null 2>&1 & ${DETACH}; env -i RIG="$RIG" sleep 9004 & ${NOTED}; wait`;
const sleepers = (rig) => rig.processes(/^sleep 900/);

test("a timeout ends the whole tree, and exit 0 on TERM is still a timeout", async (t) => {
  const rig = new Rig(t);
  const plan = dot({
    stubborn: { command: STUBBORN, timeout: "2s" },
    polite: "trap 'echo bye; exit 0' TERM; sleep 9005 & wait",
    free: { command: HELD, timeout: 0 },
  });
  const run = rig.startPlan(plan, ["--dot-timeout", "1500ms"]);
  await until(() => run.stderr.includes("stubborn failed"));
  assert.deepEqual(await sleepers(rig), []);
  rig.finish("free");
  const { code, nodes } = await run.done;
  assert.equal(code, 1);
  assert.deepEqual([nodes.stubborn.error, nodes.polite.error, nodes.free.status], ["Timeout", "Timeout", "succeeded"]);
  assert.equal(rig.log(nodes.polite), "bye\n");
  await rig.assertNothingLeft();
});

for (const [signal, exitCode] of [
  ["SIGINT", 130],
  ["SIGTERM", 143],
]) {
  test(`${signal} stops every tree, cleans up and prints the summary`, async (t) => {
    const rig = new Rig(t);
    const run = rig.startPlan(dot({ a: `${DETACH}; ${HELD}`, b: HELD, later: NOTED }, "a -> later"));
    await rig.started("a", "b");
    run.kill(signal);
    const { code, stderr, result } = await run.done;
    assert.equal(code, exitCode);
    assert.match(stderr, /=== Summary ===\nNodes: 0\/2 succeeded, 1 not started\nCancelled: /);
    assert.deepEqual([result.status, ...result.nodes.map(({ status }) => status)], Array(4).fill("cancelled"));
    assert.deepEqual(await sleepers(rig), []);
    await rig.assertNothingLeft();
  });
}

test("a second Ctrl-C kills what ignores TERM", async (t) => {
  const rig = new Rig(t);
  // It would outlast a part of the grace period, which only the second signal cuts short.
  const lingering = `trap 'sleep 0.5; touch warned; sleep 4; touch survived' TERM; ${HELD}`;
  const run = rig.startPlan(dot({ a: STUBBORN, lingering }));
  await rig.started("lingering");
  await until(async () => (await sleepers(rig)).length === 4);
  run.kill("SIGINT");
  await until(() => rig.exists("warned"));
  run.kill("SIGINT");
  assert.equal((await run.done).code, 130);
  assert.ok(!rig.exists("survived"));
  assert.deepEqual(await sleepers(rig), []);
});

test("a killed window is an unknown exit code, even when the command then exits 0", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(
    dot({ a: `trap '' HUP; ${DETACH}; ${NOTED}; read -r line; exit 0`, b: HELD, group: "kill -9 0" }),
    ["--dot-poll-interval", "1h"],
  );
  await rig.started("a", "b");
  rig.tmux("kill-window", "-t", rig.window("a"));
  await until(() => run.stderr.includes("a failed"));
  assert.deepEqual(await sleepers(rig), []);
  rig.finish("b");
  const { code, nodes } = await run.done;
  assert.equal(code, 1);
  assert.deepEqual(
    [nodes.a.error, nodes.a.exit_code, nodes.group.error],
    ["Exit code unknown", null, "Exit code unknown"],
  );
  assert.ok(nodes.b.success);
});

test("a killed server fails what was running, and the rest gets a new one", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: HELD, b: NOTED }, "a -> b"), ["--no-dot-stop-on-failure"]);
  await rig.started("a");
  rig.tmux("kill-server");
  const { code, nodes } = await run.done;
  assert.deepEqual([code, nodes.a.error, nodes.b.status], [1, "Exit code unknown", "succeeded"]);
  assert.deepEqual(rig.ran(), ["a", "b"]);
  await rig.assertNothingLeft();
});

test("what a finished node detached on purpose is left alone", async (t) => {
  const rig = new Rig(t);
  assert.equal((await rig.runPlan(dot({ a: "nohup sleep 9006 >/dev/null 2>&1 &" }))).code, 0);
  await until(async () => (await rig.processes(/^sleep 0\.2|wrapper/)).length === 0);
  assert.equal((await sleepers(rig)).length, 1);
});

test("a run outlasts the deletion of its temp folder", async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: HELD, b: NOTED }, "a -> b"));
  await rig.started("a");
  rmSync(rig.temp, { recursive: true });
  rig.finish("a");
  assert.equal((await run.done).code, 0);
  await rig.assertNothingLeft();
});

test("stopping a node cancels the run inside it", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ inner: STUBBORN }));
  const run = rig.startPlan(dot({ outer: "tea run inner.dot" }));
  await rig.started("inner");
  run.kill("SIGINT");
  assert.equal((await run.done).code, 130);
  assert.deepEqual(await sleepers(rig), []);
  await rig.assertNothingLeft();
});

test("a cancel that comes during the stop for a timeout holds: the node is not retried", async (t) => {
  const rig = new Rig(t);
  const command = `trap 'touch stopping' TERM; ${HELD}`;
  const run = rig.startPlan(dot({ a: { command, timeout: 1, retries: 3, retry_delay: "1ms" }, b: NOTED }, "a -> b"), [
    "--stream",
  ]);
  await until(() => rig.exists("stopping"));
  const cancel = rig.start(["cancel", "a"]);
  await until(() => run.stdout.includes("node_last_attempt"));
  rig.finish("a");
  assert.match((await cancel.done).stderr, /a was cancelled/);
  const { code, nodes } = await run.done;
  assert.deepEqual([code, nodes.a.status, nodes.b.status, rig.ran()], [1, "cancelled", "skipped", ["a"]]);
  assert.equal((await rig.tea(["resume"])).code, 0);
});

for (const how of ["cancel a", "cancel", "SIGINT"]) {
  test(`on a full disk, ${how} still stops a node, and its exit 0 is no success`, async (t) => {
    const rig = new Rig(t);
    rig.write("disk/file", "");
    const mounted = ["-rm", "sh", "-c", 'mount -t tmpfs -o size=256k tmpfs disk && eval "$0"'];
    if ((await rig.spawn("unshare", [...mounted, "true"]).done.catch(() => ({}))).code !== 0)
      return t.skip("it needs unshare to mount a small disk");
    rig.write("plan.dot", dot({ a: `trap 'exit 0' TERM; sleep 9007 & ${NOTED}; wait` }));
    // A journal that ends with its page has no room for another line.
    const script = `tea run plan.dot & run=$!
      until test -s "$RIG/ran"; do sleep 0.02; done
      journal=$(echo disk/runs/*/journal.ndjson); size=$(wc -c < $journal)
      printf "%$((4096 - size % 4096))s" "" >> $journal
      cat /dev/zero > disk/filler
      ${how === "SIGINT" ? "kill -INT $run" : `tea ${how}`}; wait $run
      rm disk/filler; tea status --json`;
    const { stdout, stderr } = await rig.spawn("unshare", [...mounted, script], {
      env: { TEA_STATE_DIR: rig.path("disk") },
    }).done;
    assert.deepEqual(await sleepers(rig), []);
    assert.equal(JSON.parse(stdout).nodes[0].status, "cancelled", stderr);
  });
}

test("Ctrl-C while a run is being detached cancels it", async (t) => {
  const rig = new Rig(t);
  // Holds the background controller back, so that the signal comes in the middle of the handover.
  const hold = `const { existsSync, writeFileSync } = require("node:fs");
    if (process.argv.includes("take-over")) {
      writeFileSync("held", "");
      while (!existsSync("go")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }`;
  rig.write("hold.cjs", hold);
  rig.write("plan.dot", dot({ a: HELD }));
  const { child, done } = rig.start(["run", "--detach"], { env: { NODE_OPTIONS: `-r ${rig.path("hold.cjs")}` } });
  await until(() => rig.exists("held"));
  child.kill("SIGINT");
  rig.write("go", "");
  const { code, stdout, stderr } = await done;
  assert.deepEqual([code, stdout, (await rig.status()).status], [130, "", "cancelled"], stderr);
  assert.match(stderr, /was cancelled/);
  await rig.assertNothingLeft();
});
