import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, until } from "../../rig.ts";
import { Project, step } from "../project.ts";

/** Its first turn changes a line, as does somebody in the checkout meanwhile. */
function conflicting(rig, resolution, theirs = "echo theirs > shared.txt") {
  const first = `echo mine > shared.txt; cd '${rig.cwd}'; ${theirs}; echo > other; git add -A; git commit -qm theirs`;
  const agent = `cat > "$RIG/told"; if [ "$TEA_STEP" = implement ]; then ${first}; else ${resolution}; fi`;
  return {
    agent,
    prompt: "Work",
    "write-test": "true",
    setup: "echo > tool",
    test: step("test $(head -1 shared.txt)", "test -e tool"),
  };
}

for (const [how, more] of [
  ["by editing", ""],
  ["and commits", "; git add -A; git commit -qm resolved"],
])
  test(`the agent resolves a conflict ${how}, and the test runs on the result`, async (t) => {
    const rig = new Project(t);
    const { code, stderr } = await rig.sandboxed(conflicting(rig, `echo both > shared.txt${more}`));
    assert.equal(code, 0, stderr);
    assert.match(rig.read("../told"), /conflict[\s\S]*^- shared.txt$/m);
    assert.deepEqual(
      [rig.read("shared.txt"), rig.ran(), rig.git("log", "--first-parent", "--format=%s"), rig.git("ls-files")],
      ["both\n", ["test mine", "test both"], "task: Work\ntheirs\nWork", "other\nshared.txt"],
    );
  });

for (const [how, resolution, theirs] of [
  ["commits the marks", "git commit -qam marks"],
  ["aborts the merge", "git merge --abort"],
  ["ignores a deleted file", "true", "rm shared.txt"],
])
  test(`when the agent ${how}, the conflict goes to a person`, async (t) => {
    const rig = new Project(t);
    const { code, stderr } = await rig.sandboxed(conflicting(rig, resolution, theirs));
    assert.match(stderr, /resolve conflict[\s\S]*Its changes conflict with main/);
    assert.deepEqual(
      [code, rig.git("log", "-1", "--format=%s"), rig.git("-C", rig.worktrees()[0], "status", "--porcelain")],
      [1, "theirs", "?? tool"],
    );
  });

test("merge=ask merges only what was approved, and a note sends the work back", async (t) => {
  const rig = new Project(t);
  const agent = "if grep -q louder; then echo LOUD > work; else echo quiet > work; fi";
  const running = rig.startPlan(
    dot({ a: { agent, prompt: "Work", write_test: "true", test: step("test"), sandbox: "worktree", merge: "ask" } }),
    ["--ask", "wait"],
  );
  await rig.nodeIs("a", "waiting");
  assert.match((await rig.tea(["diff", "a"])).stdout, /^\+quiet$/m);
  await rig.tea(["answer", "a", "reject", "--note", "louder"]);
  await until(() => rig.ran().length === 2);
  await rig.nodeIs("a", "waiting");
  assert.equal(rig.exists("work"), false);
  await rig.tea(["answer", "a", "approve"]);
  assert.deepEqual([(await running.done).code, rig.read("work")], [0, "LOUD\n"]);
  const unasked = await rig.sandboxed({ command: "echo > more", merge: "ask" });
  assert.deepEqual([unasked.code, rig.exists("more"), rig.worktrees().length], [1, false, 1]);
});
