import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, Rig } from "../../rig.ts";
import { Project, step } from "../project.ts";
import { adding, commitFiles, ends, filesOn, held, NOBODY, subjectsOn } from "../scenes.ts";

test("a run on its own branch does not notice what a person does in the checkout", async (t) => {
  const project = new Project(t);
  const check = 'test -f feature && test ! -e errand && grep -qx one shared.txt && echo "$TEA_BRANCH" >> "$RIG/ran"';
  const add = adding("feature", `${held("add")}; echo "task on $TEA_BRANCH" >> "$RIG/ran"`);
  const running = project.startPlan(dot({ add, check }, 'into="night/work"; add -> check'), NOBODY);
  await project.started("add");
  project.git("switch", "-qc", "errand");
  commitFiles(project, { errand: "x" });
  project.write("shared.txt", "dirty\n");
  project.write("feature", "mine\n");
  project.finish("add");
  await ends(0, running);
  assert.deepEqual(project.ran(), ["add", "task on night/work", "night/work"]);
  assert.deepEqual(filesOn(project, "night/work"), ["feature", "shared.txt"]);
  assert.deepEqual(subjectsOn(project, "night/work"), ["add", "Work"]);
  assert.deepEqual(filesOn(project), ["shared.txt"]);
  assert.equal(project.git("status", "--short"), " M shared.txt\n?? feature");
});

test("a branch that cannot be had is refused before any node starts", async (t) => {
  const project = new Project(t);
  for (const [words, message] of [
    [["--into", "main"], /main is checked out in/],
    [["--into", "a..b"], /cannot be the name of a branch/],
    [["--into", "main/sub"], /main\/sub/],
    [["--into", "work", "--base", "nowhere"], /nowhere, which is no commit/],
    [["--base", "main"], /--base needs a branch/],
  ] as const) {
    const { code, stderr } = await project.runPlan(dot({ a: step("a") }), [...words]);
    assert.notEqual(code, 0);
    assert.match(stderr, message);
  }
  assert.deepEqual(project.ran(), []);
  assert.equal(project.git("branch"), "* main");
  assert.match((await new Rig(t).runPlan(dot({ a: "true" }, "into=work"))).stderr, /needs a git repository/);
});

test("the graph's setup and copy prepare the branch's worktree and each task's, and are not committed", async (t) => {
  const project = new Project(t);
  project.write("local.env", "x");
  const ready = "test -f local.env && test -f built";
  const plan = dot(
    { plain: ready, add: { command: "echo 1 > feature", test: ready }, after: `${ready} && test -f feature` },
    'into=work; copy="local.env"; setup="touch built"; plain -> add -> after',
  );
  await ends(0, project.runPlan(plan));
  assert.deepEqual(filesOn(project, "work"), ["feature", "shared.txt"]);
  assert.equal(project.exists("built"), false);
});
