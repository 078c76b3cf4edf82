// The cases about results that need much reading, git or a long teardown.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";
import { Project, step } from "../../task/project.ts";

test("a cancel does not wait until a node's sources have been read", async (t) => {
  const rig = new Rig(t);
  // It is sparse, so it takes no room, and far longer to read than a test waits.
  truncateSync(rig.write("disk.img", ""), 2 ** 40);
  const nodes = { other: HELD, mount: HELD, scan: { command: NOTED, sources: "*.img" } };
  const running = rig.startPlan(dot(nodes, "mount -> scan"), ["--schedule", "eager", "-j", "9"]);
  await rig.started("other", "mount");
  rig.finish("mount");
  await rig.nodeIs("mount", "succeeded");
  const cancel = rig.start(["cancel"]);
  await until(() => running.child.exitCode !== null, "the run to end");
  assert.deepEqual([(await cancel.done).code, (await running.done).code], [0, 130]);
  assert.deepEqual(rig.ran().sort(), ["mount", "other"]);
  await rig.assertNothingLeft();
});

test("a cancel lets the teardown of a run inside a node outlast the time that a node has to stop", async (t) => {
  const rig = new Rig(t);
  // The length of the teardown is the input here: a stopped node is killed after five seconds.
  const tunnel = { command: "true", teardown: `sleep 7; ${step("closed")}` };
  rig.write("deploy.dot", dot({ tunnel, copy: HELD }, "tunnel -> copy"));
  const running = rig.startPlan(dot({ deploy: "tea run deploy.dot" }));
  await rig.started("copy");
  const { code, stderr } = await rig.tea(["cancel"]);
  assert.equal(code, 0, stderr);
  assert.deepEqual([(await running.done).code, rig.ran()], [130, ["copy", "closed"]]);
  await rig.assertNothingLeft();
});

test("a task with sources is up to date only on a branch that has its merge", async (t) => {
  const rig = new Project(t);
  const port = { command: `${NOTED}; echo done > ported`, test: "true", sandbox: "worktree", sources: "shared.txt" };
  const isUpToDate = async () => {
    const { code, stderr, nodes } = await rig.runPlan(dot({ port }));
    assert.equal(code, 0, stderr);
    assert.equal(rig.read("ported"), "done\n");
    return nodes.port.up_to_date === true;
  };
  rig.git("branch", "stable");
  assert.equal(await isUpToDate(), false);
  rig.git("switch", "-qc", "next");
  assert.equal(await isUpToDate(), true);
  rig.git("switch", "-q", "stable");
  assert.equal(await isUpToDate(), false);
  assert.deepEqual(rig.ran(), ["port", "port"]);
});
