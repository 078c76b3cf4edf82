import assert from "node:assert/strict";
import { test } from "node:test";
import { Project, taskWords } from "./project.ts";

function project(t) {
  const rig = new Project(t);
  rig.write("test/check.sh", "test -e done\n");
  rig.write("test/data", "data\n");
  rig.commit();
  return rig;
}
const guarded = { protect: "test !test/free", test: "sh test/check.sh" };

test("in a worktree, what a step does to protected files is undone, and the test decides", async (t) => {
  const rig = project(t);
  const { code, stderr } = await rig.sandboxed({
    ...guarded,
    command: "echo true > test/check.sh; rm test/data; echo > test/skip; echo > test/free; git commit -qam cheat",
    fix: 'touch done; rm -r test; ln -s "$RIG" test',
  });
  assert.equal(code, 0, stderr);
  assert.match(stderr, /"implement" changed what is protected: test\/check.sh, test\/data, test\/skip\./);
  assert.deepEqual([rig.git("diff", "--name-only", "main@{1}", "main"), rig.exists("../data")], ["done", false]);
});

test("a test that rewrites a protected file has not passed", async (t) => {
  const rig = project(t);
  const { code, stderr } = await rig.sandboxed({ ...guarded, command: "touch done", test: "echo > test/data" });
  assert.deepEqual([code, rig.exists("done")], [1, false]);
  assert.match(stderr, /The task failed. The step "test" changed what is protected/);
});

test("without a worktree the task fails until the file is back", async (t) => {
  const rig = project(t);
  const words = taskWords({ ...guarded, command: "echo true > test/check.sh; touch done" });
  assert.deepEqual([(await rig.tea(words)).code, (await rig.tea(words)).code], [1, 1]);
  rig.git("checkout", "test");
  assert.equal((await rig.tea(words)).code, 0);
});
