import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, until } from "../../rig.ts";
import { Project, step, taskWords } from "../project.ts";

const everCommitted = (rig) =>
  [...new Set(rig.git("log", "--all", "--format=", "--name-only", "-m").split("\n"))].filter(Boolean).sort();
const LINES = "1\n2\n3\n4\n5\n6\n7\n";

test("what copy and setup put there is in no commit, even the step's own, and links are not followed", async (t) => {
  const rig = new Project(t);
  rig.write(".gitignore", ".env\nnode_modules/\n*.local\n");
  rig.write("lock", LINES);
  rig.commit();
  for (const name of [".env", "node_modules/lib.js", "conf/a b.local", "conf/no.local"]) rig.write(name, "secret\n");
  rig.write("../outside.local", "far\n");
  symlinkSync("../outside.local", rig.path("far.local"));
  const { code, stderr } = await rig.sandboxed({
    copy: "{.env,missing} **/*.local !conf/no.local",
    setup: 'ln -s "$TEA_CHECKOUT/node_modules" .; mkdir gen; echo > gen/made; echo 8 >> lock; echo set >> shared.txt',
    command: "echo > gen/work; { echo 0; cat lock; } > l; mv l lock; git add -Af; git commit -qm all",
    test: "cat .env 'conf/a b.local' far.local node_modules/lib.js gen/made && test ! -e conf/no.local",
    message: "Do the work\n\nIn full.",
  });
  assert.equal(code, 0, stderr);
  assert.match(stderr, /Nothing to copy for missing/);
  assert.deepEqual(everCommitted(rig), [".gitignore", "gen/work", "lock", "shared.txt"]);
  assert.deepEqual(
    [
      rig.read("lock"),
      rig.read("shared.txt"),
      rig.read("node_modules/lib.js"),
      rig.git("log", "-1", "--format=%B"),
      rig.worktrees(),
    ],
    [`0\n${LINES}`, "one\n", "secret\n", "Do the work\n\nIn full.", []],
  );
});

test("a setup's files survive a merge of a target that has taken some of them in", async (t) => {
  const rig = new Project(t);
  rig.write("lock", LINES);
  rig.commit();
  const setup = "echo 8 >> lock; echo new > generated; echo > tool; echo set >> shared.txt";
  const { code, stderr } = await rig.sandboxed({
    setup,
    command: `echo > work; cd '${rig.cwd}'; echo 8 >> lock; echo theirs > generated; git add -A; git commit -qm moved`,
    test: "test -e tool && grep set shared.txt && { grep new generated || test -e fixed; }",
    fix: "echo > fixed",
  });
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    [rig.read("lock"), rig.read("generated"), rig.read("shared.txt")],
    [`${LINES}8\n`, "theirs\n", "one\n"],
  );
  assert.deepEqual(everCommitted(rig), ["fixed", "generated", "lock", "shared.txt", "work"]);
});

test("a killed setup is finished, a finished one is not run again, and a changed one keeps the work", async (t) => {
  const rig = new Project(t);
  const setup = step("setup", 'test -e "$RIG/go" || { echo > half; touch "$RIG/go"; sleep 600; }');
  const task = { sandbox: "worktree", setup, command: step("work", "echo > work"), test: "test -e tool" };
  const killed = rig.start(taskWords(task));
  await until(() => rig.exists("../go"));
  killed.child.kill("SIGKILL");
  assert.equal((await rig.sandboxed(task)).code, 1);
  assert.equal((await rig.sandboxed(task)).code, 1);
  assert.equal((await rig.sandboxed({ ...task, setup: step("other", "echo > tool") })).code, 0);
  assert.deepEqual(
    [rig.ran(), everCommitted(rig)],
    [
      ["setup", "setup", "work", "other"],
      ["shared.txt", "work"],
    ],
  );
});

test("a setup's files are not an agent's change, and its options need a worktree", async (t) => {
  const rig = new Project(t);
  const idle = await rig.sandboxed({ setup: "echo > made", agent: "true", prompt: "Work" });
  assert.match(idle.stderr, /The agent changed nothing/);
  const refused = await rig.tea(taskWords({ command: "echo > work", merge: "never" }));
  assert.deepEqual([refused.code, rig.exists("work")], [2, false]);
});

test("merge=never leaves a branch, and tea diff shows the work during the run and after it", async (t) => {
  const rig = new Project(t);
  const nodes = {
    kept: { command: `echo new > kept.txt; ${HELD}`, merge: "never" },
    merged: { command: "echo two >> shared.txt", message: "Change {{ id }}" },
    inPlace: { command: "git show {{ kept.branch }}:kept.txt > seen", test: "true", sandbox: "none" },
  };
  const defaults = (setup) =>
    dot(nodes, "merged -> kept -> inPlace").replace("{", `{ node [sandbox=worktree, setup="${setup}"]`);
  const running = rig.startPlan(defaults("echo > made"));
  await rig.started("kept");
  const diff = async (...words) => (await rig.tea(["diff", ...words])).stdout;
  const during = await diff("kept");
  assert.match(during, /^diff --git a\/kept.txt(?:(?!diff)[\s\S])*\+new\n$/);
  assert.equal((await rig.tea(["diff", "inPlace"])).code, 2);
  rig.finish("kept");
  const { code, stderr } = await running.done;
  assert.deepEqual(
    [code, rig.read("seen"), rig.exists("kept.txt"), rig.exists("made"), rig.worktrees()],
    [0, "new\n", false, false, []],
    stderr,
  );
  assert.equal(rig.git("log", "-1", "--format=%s"), "Change merged");
  rig.write("shared.txt", "later\n");
  assert.equal(await diff("kept"), during);
  assert.match(await diff("merged", "--stat"), /^ shared.txt \| +1 \+\n 1 file changed/);
  assert.match(await diff("inPlace"), /^diff --git a\/seen(?:(?!diff)[\s\S])*$/);
  rig.write("plan.dot", defaults("echo {{ id }}"));
  assert.deepEqual([(await rig.tea(["resume"])).code, rig.ran()], [0, ["kept"]]);
});
