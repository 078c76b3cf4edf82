import assert from "node:assert/strict";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { Project, step } from "../project.ts";
import { answer, ends, held, NOBODY, SOMEBODY, task } from "../scenes.ts";

/** Resolves once a task has been merged, and a node between that and `check` is held. */
async function afterMerge(t, words, check: unknown = step("check")) {
  const project = new Project(t);
  const nodes = { add: task("echo 1 > feature"), pause: task(held("pause")), check };
  const running = project.startPlan(dot(nodes, "add -> pause -> check"), words);
  await project.started("pause");
  return { project, running };
}

test("a node after a merge fails on another branch, and runs on a resume from the right one", async (t) => {
  const { project, running } = await afterMerge(t, NOBODY);
  project.git("switch", "-qc", "errand", "HEAD~1");
  project.finish("pause");
  assert.match((await ends(1, running)).nodes.check.error, /on the branch errand, and the run's work is on main/);
  assert.deepEqual(project.ran(), ["pause"]);
  project.git("switch", "-q", "main");
  await ends(0, project.tea(["resume", ...NOBODY]));
  assert.deepEqual(project.ran(), ["pause", "check"]);
});

test("with a person there, it waits until the checkout is back", async (t) => {
  const { project, running } = await afterMerge(t, SOMEBODY, "cat feature");
  project.git("switch", "-q", "--detach", "HEAD~1");
  project.finish("pause");
  await project.nodeIs("check", "waiting");
  project.git("switch", "-q", "main");
  await ends(0, running);
});

test("a person may let it run on the other branch", async (t) => {
  const { project, running } = await afterMerge(t, SOMEBODY, "test ! -e feature");
  project.git("switch", "-qc", "errand", "HEAD~1");
  project.finish("pause");
  await answer(project, "check", "approve");
  await ends(0, running);
});

for (const [kind, check] of [
  ["plain node", step("check")],
  ["task", task(step("check"))],
])
  test(`a ${kind} does not run on a branch that was reset to before the merge`, async (t) => {
    const { project, running } = await afterMerge(t, NOBODY, check);
    project.git("reset", "-q", "--hard", "HEAD~1");
    project.finish("pause");
    assert.match((await ends(1, running)).nodes.check.error, /no longer has the work of add/);
    assert.deepEqual(project.ran(), ["pause"]);
  });

test("a merge that a person has reworded still counts", async (t) => {
  const { project, running } = await afterMerge(t, NOBODY);
  project.git("commit", "-q", "--amend", "-m", "Better words");
  project.finish("pause");
  await ends(0, running);
});

test("a node does not pass when the branch was switched while it ran", async (t) => {
  const { project, running } = await afterMerge(t, NOBODY, held("check"));
  project.finish("pause");
  await project.started("check");
  project.git("switch", "-qc", "errand", "HEAD~1");
  project.finish("check");
  assert.match((await ends(1, running)).nodes.check.error, /While it ran/);
});
