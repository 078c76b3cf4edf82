import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";
import { playMac } from "./play.ts";

function macRig(t) {
  const rig = new Rig(t);
  playMac(rig.env);
  return rig;
}

const sleepers = (rig) => rig.processes(/^sleep 700/);
const sleeping = (rig, count) => until(async () => (await sleepers(rig)).length === count, `${count} to sleep`);

test("nodes with any label are seen to run, and are adopted", async (t) => {
  const rig = macRig(t);
  await rig.crashOnce(dot({ a: { label: "Prüfung à 构建", command: HELD }, b: HELD }), ["a", "b"]);
  const resume = rig.startWithResult(["resume", "--stream"]);
  await until(() => resume.stdout.includes("resumed"));
  rig.finish("b");
  await rig.nodeIs("b", "succeeded");
  rig.finish("a");
  assert.deepEqual([(await resume.done).code, rig.ran().sort()], [0, ["a", "b"]]);
});

test("a ps that lists nothing loses no node", async (t) => {
  const rig = macRig(t);
  const silent = '#!/bin/sh\nif [ -e "$RIG/ran" ]; then echo >> "$RIG/asked"; else PATH=$REAL_PATH exec ps "$@"; fi\n';
  rig.write("silent/ps", silent, 0o755);
  const env = { PATH: `${rig.path("silent")}:${rig.env.PATH}`, REAL_PATH: rig.env.PATH };
  const run = rig.startPlan(dot({ a: HELD }), ["--dot-poll-interval", "0.1"], { env });
  await until(() => rig.read("../asked").length >= 3);
  rig.finish("a");
  assert.equal((await run.done).nodes.a.status, "succeeded");
});

test("a stop finds a system program that has lost its parent and has a process group of its own", async (t) => {
  const rig = macRig(t);
  const run = rig.startPlan(dot({ a: `(set -m; nohup sleep 7001 >/dev/null 2>&1 &); ${HELD}` }));
  await Promise.all([rig.started("a"), sleeping(rig, 1)]);
  run.kill("SIGINT");
  await run.done;
  assert.deepEqual(await sleepers(rig), []);
});

test("system programs that outlive a killed window are ended", async (t) => {
  const rig = macRig(t);
  const run = rig.startPlan(dot({ a: `trap '' HUP; ${NOTED}; sleep 7002; true` }));
  await sleeping(rig, 1);
  rig.tmux("kill-window", "-t", rig.window("a"));
  assert.match((await run.done).nodes.a.error, /Exit code unknown/);
  assert.deepEqual(await sleepers(rig), []);
});

test("a task that is stopped ends its step, whose tags are hidden", async (t) => {
  const rig = macRig(t);
  const task = rig.start(["task", "--command", "sleep 7003; true", "--test", "true"]);
  await sleeping(rig, 1);
  task.kill("SIGTERM");
  await until(() => task.child.exitCode !== null);
  assert.deepEqual([task.child.exitCode, await sleepers(rig)], [143, []]);
});

test("the echo of the gate's Ctrl-D stays out of the log, and nothing else does", async (t) => {
  const rig = macRig(t);
  const { nodes } = await rig.runPlan(
    // Linux has no such echo, so there the command plays it.
    dot({
      echoed: `[ "$(uname)" = Darwin ] || printf '^D\\b\\b'; echo hi`,
      short: "echo; echo",
      odd: "printf '%%s.^D'",
    }),
  );
  const logs = ["echoed", "short", "odd"].map((id) => rig.read(nodes[id].log));
  assert.deepEqual(logs, ["hi\r\n", "\r\n\r\n", "%s.^D"]);
});
