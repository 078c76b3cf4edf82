import assert from "node:assert/strict";
import { test } from "node:test";
import { OwnerLock } from "../../../src/system/files/owner-lock.ts";
import { dot, HELD, Rig, until } from "../../rig.ts";

/** Takes a lock, and lets `edit` change the lines of its file: pid, host, identity and machine. */
async function editedLock(t, edit) {
  const rig = new Rig(t);
  const lock = new OwnerLock(rig.path("lock"));
  await lock.take();
  rig.write("lock/1", edit(rig.read("lock/1").split("\n")).join("\n"));
  return lock.owner();
}

test("a lock's holder is known after the machine got another name", async (t) => {
  const owner = await editedLock(t, (lines) => lines.with(1, "cafe-wifi"));
  assert.deepEqual(owner, { pid: process.pid, host: "cafe-wifi", isHere: true });
});

test("a dead holder frees its lock at once, also under the machine's old name", async (t) => {
  assert.equal(await editedLock(t, (lines) => lines.with(1, "cafe-wifi").with(2, "another start")), undefined);
});

test("a lock that names no machine is read, and one of another machine is not from here", async (t) => {
  assert.equal((await editedLock(t, (lines) => lines.slice(0, 3))).isHere, true);
  assert.equal((await editedLock(t, (lines) => lines.with(1, "far").with(3, "other"))).isHere, false);
});

function editController(rig, runId, changes) {
  const journal = `.tea/runs/${runId}/journal.ndjson`;
  const [first, ...rest] = rig.read(journal).split("\n");
  const start = JSON.parse(first);
  rig.write(
    journal,
    [JSON.stringify({ ...start, controller: { ...start.controller, ...changes } }), ...rest].join("\n"),
  );
}

test("after a change of name, a resume adopts the node of a journal that names no machine", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: HELD }), ["a"]);
  editController(rig, (await rig.status()).run_id, { host: "cafe-wifi", machine: undefined });
  const resume = rig.start(["resume", "--stream"]);
  await until(() => resume.stdout.includes("resumed") || resume.child.exitCode !== null);
  rig.finish("a");
  assert.deepEqual([(await resume.done).code, rig.ran()], [0, ["a"]]);
});

test("a node that cannot be seen runs again under another name of this machine, but not from another machine", async (t) => {
  const rig = new Rig(t);
  await rig.crashOnce(dot({ a: HELD }), ["a"]);
  const { run_id } = await rig.status();
  const { machine } = JSON.parse(rig.read(`.tea/runs/${run_id}/journal.ndjson`).split("\n")[0]).controller;
  rig.tmux("kill-server");
  await until(async () => (await rig.processes()).length === 0);
  rig.finish("a");
  editController(rig, run_id, { host: "far", machine: "other" });
  assert.match((await rig.tea(["resume"])).stderr, /may still have nodes running on far/);
  editController(rig, run_id, { machine });
  assert.deepEqual([(await rig.tea(["resume"])).code, rig.ran()], [0, ["a", "a"]]);
});
