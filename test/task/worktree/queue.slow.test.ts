import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../../rig.ts";
import { answer, commitFiles, ends, filesOn, SOMEBODY, subjectsOn } from "../scenes.ts";
import { lineUp } from "./line-up.ts";

for (const [fate, act] of Object.entries({
  fails: (project) => project.finish("a-on-a", 1),
  "is cancelled": (project) => ends(0, project.tea(["cancel", "a"])),
  "is killed": async (project) => {
    const all = await project.processes();
    const tasks = all.filter(
      (each) => each.environment().includes("TEA_NODE=a\0") && /tea\.cjs/.test(each.commandLine()),
    );
    assert.notEqual(tasks.length, 0);
    for (const { pid } of tasks) process.kill(pid, "SIGKILL");
  },
}))
  test(`when the task ahead ${fate}, the next is tested again without it`, async (t) => {
    const { project, running, enter } = await lineUp(t, { a: {}, b: {} });
    await enter("a", "a");
    await enter("b", "ab");
    await act(project);
    await project.started("b-on-b");
    project.finish("b-on-b");
    assert.equal((await running.done).nodes.b.status, "succeeded");
    assert.deepEqual(filesOn(project), ["b.new", "moved", "shared.txt"]);
  });

test("a failure on top of a task that is never merged does not count", async (t) => {
  const { project, running, enter } = await lineUp(t, { a: {}, b: {} });
  project.finish("b-on-ab", 1);
  project.finish("b-on-b");
  await enter("a", "a");
  await enter("b", "ab");
  project.finish("a-on-a", 1);
  assert.equal((await ends(1, running)).nodes.b.status, "succeeded");
});

test("a task that waits for a person holds nobody up, and is tested again afterwards", async (t) => {
  const { project, running, enter } = await lineUp(t, { a: { merge: "ask" }, b: {} }, SOMEBODY);
  project.finish("a");
  await project.nodeIs("a", "waiting");
  await enter("b", "b");
  project.finish("b-on-b");
  await project.nodeIs("b", "succeeded");
  await answer(project, "a", "approve");
  await project.started("a-on-ab");
  project.finish("a-on-ab");
  await ends(0, running);
  assert.deepEqual(subjectsOn(project), ["a", "b", "Work", "Work"]);
});

test("of two tasks with the same change, the second brings it when the first fails", async (t) => {
  const same = { command: "touch x.new" };
  const { project, running, enter } = await lineUp(t, { a: same, b: same });
  await enter("a", "x");
  await enter("b", "x");
  project.finish("b-on-x");
  project.finish("a-on-x", 1);
  await ends(1, running);
  assert.deepEqual(subjectsOn(project), ["b", "Work", "Work"]);
});

for (const [code, winner, status] of [
  [0, "a", "failed"],
  [1, "b", "succeeded"],
] as const)
  test(`a conflict with the task ahead ${code ? "is void if that fails" : "counts once that is merged"}`, async (t) => {
    const editing = (id) => ({ command: `touch ${id}.new; echo ${id} > shared.txt` });
    const { project, running, enter } = await lineUp(t, { a: editing("a"), b: editing("b") });
    await enter("a", "a");
    project.finish("b-on-b");
    project.finish("b");
    await until(() => project.read("../passed").trim().split("\n").length === 2);
    project.finish("a-on-a", code);
    assert.equal((await ends(1, running)).nodes.b.status, status);
    assert.equal(project.read("shared.txt"), `${winner}\n`);
  });

test("a commit that a person makes during the tests is under all of them", async (t) => {
  const { project, running, enter } = await lineUp(t, { a: {}, b: {} });
  await enter("a", "a");
  await enter("b", "ab");
  commitFiles(project, { "p.new": "" });
  for (const name of ["a-on-a", "b-on-ab", "a-on-ap", "b-on-abp"]) project.finish(name);
  await ends(0, running);
  assert.deepEqual(project.ran().slice(-2).sort(), ["a-on-ap", "b-on-abp"]);
  assert.deepEqual(subjectsOn(project), ["b", "a", "Work", "Work", "Work"]);
});
