import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { sendSignal } from "../../../src/system/processes/process-tree.ts";
import { dot, until } from "../../rig.ts";
import { Project, step, taskWords } from "../project.ts";

const WORK = step("implement", "echo new > a.txt; mkdir dir; echo new > dir/new; echo new > model.big; rm shared.txt");
const status = (rig) => rig.git("--no-optional-locks", "status", "--porcelain");

/** In the checkout, git runs this before it can write model.big, when it has written the other files. */
function withFilter(t, script) {
  const rig = new Project(t);
  rig.write(".gitattributes", "*.big filter=store\n");
  for (const name of ["a.txt", "model.big"]) rig.write(name, "old\n");
  rig.commit();
  rig.git("config", "filter.store.required", "true");
  rig.git("config", "filter.store.clean", "cat");
  rig.git("config", "filter.store.smudge", `if [ -d .git ] && [ ! -e "$RIG/mended" ]; then ${script}; fi; cat`);
  return rig;
}

test("a filter that fails, or a branch that cannot move, leaves the checkout as it was", async (t) => {
  const rig = withFilter(t, "exit 1");
  rig.write("mine", "staged\n");
  rig.git("add", "mine");
  const assertUntouched = async () => {
    assert.equal((await rig.sandboxed({ command: WORK })).code, 1);
    assert.deepEqual([status(rig), rig.read("model.big"), rig.exists("dir")], ["A  mine", "old\n", false]);
  };
  await assertUntouched();
  rig.write("../mended", "");
  rig.hook("reference-transaction", '[ "$1" != prepared ] || ! grep -q refs/heads/main');
  // Before git 2.28 there is no such hook.
  if (!/ 2\.27/.test(rig.git("version"))) await assertUntouched();
  rig.hook("reference-transaction", "true");
  assert.equal((await rig.sandboxed({ command: WORK })).code, 0);
  assert.deepEqual([status(rig), rig.read("model.big"), rig.ran()], ["A  mine", "new\n", ["implement"]]);
});

for (const signal of ["SIGINT", "SIGKILL"]) {
  test(`${signal} while the checkout is written undoes the merge, but not an edit made meanwhile`, async (t) => {
    const rig = withFilter(t, 'echo writing >> "$RIG/ran"; sleep 4321');
    const running = rig.start(taskWords({ sandbox: "worktree", command: WORK }));
    await rig.started("writing");
    rig.write("a.txt", "mine\n");
    const gits = signal === "SIGKILL" ? await rig.processes(/^git merge/) : [];
    running.kill(signal);
    for (const { pid } of gits) sendSignal(pid, signal);
    await running.done;
    await until(async () => (await rig.processes()).length === 0);
    assert.deepEqual([status(rig), rig.read("a.txt"), rig.exists(".git/index.lock")], [" M a.txt", "mine\n", false]);
  });
}

for (const ref of ["ORIG_HEAD", "refs/heads/main"]) {
  test(`a git that is killed while it holds the lock of ${ref} does not block the next merge`, async (t) => {
    const rig = new Project(t);
    if (/ 2\.27/.test(rig.git("version"))) return t.skip("git has no reference-transaction hook");
    const isInMerge = `[ "$1" = prepared ] && [ -d .git ] && [ -e .git/tea/delivery ] && grep -q ${ref}`;
    rig.hook("reference-transaction", `if ${isInMerge}; then kill -9 $PPID; fi`);
    const work = { command: "echo two > shared.txt" };
    assert.equal((await rig.sandboxed(work)).code, 1);
    rig.hook("reference-transaction", "true");
    assert.deepEqual([(await rig.sandboxed(work)).code, rig.read("shared.txt"), status(rig)], [0, "two\n", ""]);
  });
}

test("a git that is killed while it holds the lock of the task's branch does not block the next try", async (t) => {
  const rig = new Project(t);
  const lock = "$(git rev-parse --git-common-dir)/$(git symbolic-ref HEAD).lock";
  const command = `echo two > shared.txt; [ -e "$RIG/tried" ] || { touch "$RIG/tried" "${lock}"; exit 1; }`;
  assert.equal((await rig.sandboxed({ command })).code, 1);
  const { code, stderr } = await rig.sandboxed({ command });
  assert.deepEqual([code, rig.read("shared.txt")], [0, "two\n"], stderr);
});

test("a git that is killed as it deletes a task's branch leaves no lock on the repository", async (t) => {
  const rig = new Project(t);
  if (/ 2\.27/.test(rig.git("version"))) return t.skip("git has no reference-transaction hook");
  const isDeleting = `[ "$1" = prepared ] && [ -e .git/packed-refs.lock ] && grep -q ' 00* refs/heads/tea/'`;
  rig.hook("reference-transaction", `if ${isDeleting}; then rm "$0"; kill -9 $PPID; fi`);
  for (const name of ["one", "two"]) assert.equal((await rig.sandboxed({ command: `touch ${name}` })).code, 0);
  assert.deepEqual(
    [rig.exists(".git/hooks/reference-transaction"), rig.exists(".git/packed-refs.lock")],
    [false, false],
  );
  assert.equal(rig.git("branch", "--list", "tea/*"), "");
});

test("a merge writes the files that the index has already, and the checkout has not", async (t) => {
  const rig = new Project(t);
  // A person's git can write back an index that it has read during a merge that was then undone.
  const before = rig.read("shared.txt");
  for (const name of ["shared.txt", "new.txt", "same.txt"]) rig.write(name, "two\n");
  rig.git("add", ".");
  rig.write("shared.txt", before);
  rmSync(rig.path("new.txt"));
  const { code, stderr } = await rig.sandboxed({
    command: "for name in shared new same; do echo two > $name.txt; done",
  });
  assert.deepEqual([code, status(rig)], [0, ""], stderr);
});

test("a merge waits for another git's lock", async (t) => {
  const rig = new Project(t);
  rig.write(".git/index.lock", "");
  const running = rig.sandboxed({ command: "echo two > shared.txt" });
  // git notes this before it asks for the lock.
  await until(() => rig.exists(".git/ORIG_HEAD") && !rig.exists(".git/tea/delivery"));
  rmSync(rig.path(".git/index.lock"));
  assert.deepEqual([(await running).code, rig.read("shared.txt")], [0, "two\n"]);
});

for (const [name, words, ran] of [
  ["is not made again", [], ["implement"]],
  ["is made again after a reset", ["reset", "--hard", "HEAD~"], ["implement", "implement"]],
  ["is made again after a revert", ["revert", "--no-edit", "HEAD"], ["implement", "implement"]],
]) {
  test(`a merge whose node was cancelled ${name}`, async (t) => {
    const rig = new Project(t);
    rig.hook("post-merge", 'mkdir "$RIG/merged" || exit 0; sleep 4321');
    const command = step("implement", 'echo two >> shared.txt; echo key=value >> "$TEA_OUTPUT"');
    const running = rig.startPlan(dot({ a: { command, sandbox: "worktree" } }));
    await until(() => rig.exists("../merged"));
    running.kill("SIGINT");
    assert.equal((await running.done).nodes.a.status, "cancelled");
    if (words.length > 0) rig.git(...words);
    const { nodes } = await rig.startWithResult(["resume"]).done;
    assert.deepEqual(
      [nodes.a.outputs, rig.read("shared.txt"), rig.ran(), rig.worktrees()],
      [{ key: "value" }, "one\ntwo\n", ran, []],
    );
  });
}

test("a task that was killed just after its merge is retried on top of that merge", async (t) => {
  const rig = new Project(t);
  rig.hook("post-merge", 'mkdir "$RIG/merged" || exit 0; kill -9 "$(cat "$RIG/task")"');
  const command = 'echo $PPID > "$RIG/task"; echo "try $TEA_ATTEMPT" > shared.txt';
  assert.equal((await rig.runPlan(dot({ a: { command, sandbox: "worktree" } }))).nodes.a.exit_code, 137);
  assert.equal(rig.read("shared.txt"), "try 1\n");
  const { code, stderr } = await rig.tea(["retry", "a"]);
  assert.deepEqual([code, rig.read("shared.txt"), rig.worktrees()], [0, "try 2\n", []], stderr);
});

for (const words of [
  ["revert", "--no-edit", "HEAD"],
  ["reset", "--hard", "HEAD~"],
]) {
  test(`what a task merged just before it was killed does not come back after a ${words[0]}`, async (t) => {
    const rig = new Project(t);
    rig.hook("post-merge", 'mkdir "$RIG/merged" || exit 0; kill -9 "$(cat "$RIG/task")"');
    const planWith = (name) => dot({ a: { command: `echo $PPID > "$RIG/task"; touch ${name}`, sandbox: "worktree" } });
    assert.equal((await rig.runPlan(planWith("bad"))).nodes.a.exit_code, 137);
    rig.git(...words);
    rig.write("plan.dot", planWith("good"));
    const { code, stderr } = await rig.tea(["retry", "a"]);
    assert.deepEqual([code, rig.exists("bad"), rig.exists("good")], [0, false, true], stderr);
  });
}

test("a commit that is dropped just as git starts to merge is never on the branch again, and hooks are the user's", async (t) => {
  const rig = new Project(t);
  rig.write("secret", "");
  rig.commit();
  const dropped = rig.git("rev-parse", "HEAD");
  const git = (await rig.spawn("sh", ["-c", "command -v git"]).done).stdout.trim();
  const drop = `[ -e "$RIG/dropped" ] || { touch "$RIG/dropped"; ${git} reset -q --hard HEAD^; }`;
  rig.write("../bin/git", `#!/bin/sh\ncase "$*" in *--ff-only*) ${drop} ;; esac\nexec ${git} "$@"\n`, 0o755);
  rig.hook("post-merge", 'git rev-parse --git-path hooks > "$RIG/hooks"');
  const { code, stdout } = await rig.sandboxed({ command: "touch new" });
  assert.equal(code, 0, stdout);
  assert.equal(
    rig
      .git("rev-list", "--walk-reflogs", "main")
      .split("\n")
      .filter((id) => rig.git("rev-list", id).includes(dropped)).length,
    1,
  );
  assert.deepEqual([rig.git("ls-files"), rig.read("../hooks")], ["new\nshared.txt", ".git/hooks\n"]);
});

test("a branch that a person switches to just as git starts to merge is never moved", async (t) => {
  const rig = new Project(t);
  const git = (await rig.spawn("sh", ["-c", "command -v git"]).done).stdout.trim();
  const leave = `[ -e "$RIG/left" ] || { touch "$RIG/left"; ${git} switch -qc side; }`;
  rig.write("../bin/git", `#!/bin/sh\ncase "$*" in *--ff-only*) ${leave} ;; esac\nexec ${git} "$@"\n`, 0o755);
  const { code, stdout } = await rig.sandboxed({ command: "touch new" });
  assert.equal(code, 0, stdout);
  assert.deepEqual([rig.git("rev-list", "--count", "--walk-reflogs", "side"), status(rig)], ["1", ""]);
  assert.equal(rig.git("ls-tree", "--name-only", "main"), "new\nshared.txt");
});
