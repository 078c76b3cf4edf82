import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD } from "../../rig.ts";
import { Project, step } from "../project.ts";

const EIGHT = [..."abcdefgh"];
const sandboxed = (command, more) => ({ command, sandbox: "worktree", ...more });
const worktrees = (rig) => rig.git("worktree", "list").split("\n").length - 1;

/** All have their worktree before any of them ends. */
async function together(rig, ids, work, after = {}, edges = "") {
  const nodes = Object.fromEntries(ids.map((id) => [id, { ...work, command: `${work.command}; ${HELD}` }]));
  const running = rig.startPlan(dot({ ...nodes, ...after }, edges), ["-j", "8"]);
  await rig.started(...ids);
  for (const id of ids) rig.finish(id);
  return running.done;
}

test("eight nodes on different files all merge, and uncommitted changes stay as they are", async (t) => {
  const rig = new Project(t, { folder: "Bob's #1 repo" });
  rig.write("shared.txt", "edited\n");
  rig.write("staged.txt", "staged\n");
  rig.git("add", "staged.txt");
  const before = rig.git("status", "--porcelain");
  const last = sandboxed("cat ?.txt shared.txt > all.out; test ! -e staged.txt");
  const { code, stderr } = await together(
    rig,
    EIGHT,
    sandboxed("echo $TEA_NODE > $TEA_NODE.txt", { test: "true" }),
    { last },
    `{${EIGHT.join(" ")}} -> last`,
  );
  assert.equal(code, 0, stderr);
  assert.equal(rig.read("all.out"), `${EIGHT.join("\n")}\none\n`);
  assert.deepEqual(
    [rig.git("status", "--porcelain"), rig.git("stash", "list"), rig.git("branch"), worktrees(rig)],
    [before, "", "* main", 0],
  );
  assert.equal(rig.git("show", "main:shared.txt"), "one");
});

test("of eight nodes on the same line one merges, and the others keep their worktrees", async (t) => {
  const rig = new Project(t);
  const { code, nodes } = await together(rig, EIGHT, sandboxed("echo $TEA_NODE > shared.txt"));
  const [winner, ...others] = Object.values(nodes).sort((a, b) => b.success - a.success);
  assert.deepEqual(
    [code, rig.read("shared.txt"), rig.git("status", "--porcelain"), worktrees(rig)],
    [1, `${winner.id}\n`, "", 7],
  );
  for (const { id, error, handoff } of others) {
    assert.equal(error, "Its changes conflict with main");
    assert.match(rig.read(handoff), new RegExp(`worktrees/${id}-[\\s\\S]*^\\+${id}$`, "m"));
  }
  await rig.tea(["debug", others[0].handoff, "--debugger", "git merge main; echo both > shared.txt"]);
  const resumed = await rig.startWithResult(["resume"]).done;
  assert.deepEqual(
    [resumed.nodes[others[0].id].status, rig.read("shared.txt"), rig.ran().length],
    ["succeeded", "both\n", 8],
  );
});

test("two changes that pass alone and fail together are not both merged", async (t) => {
  const rig = new Project(t);
  const { code, nodes } = await together(
    rig,
    ["a", "b"],
    sandboxed("touch $TEA_NODE.x", { test: "! test -e a.x -a -e b.x" }),
  );
  assert.deepEqual(
    [code, nodes.a.success !== nodes.b.success, rig.exists("a.x") !== rig.exists("b.x")],
    [1, true, true],
  );
});

test("a merge never overwrites an uncommitted change, and goes to the branch on which the run started", async (t) => {
  const rig = new Project(t);
  rig.git("config", "merge.autostash", "true");
  rig.write("shared.txt", "mine\n");
  const command = step("implement", 'echo theirs > shared.txt; echo key=value >> "$TEA_OUTPUT"');
  const first = await rig.runPlan(dot({ a: sandboxed(command), b: "echo {{ a.key }}" }, "a -> b"));
  assert.deepEqual([first.code, rig.read("shared.txt"), rig.git("show", "main:shared.txt")], [1, "mine\n", "one"]);
  assert.match(rig.handoff(), /would be overwritten/);
  rig.git("switch", "-qc", "other");
  const { code, nodes } = await rig.startWithResult(["resume"]).done;
  assert.deepEqual(
    [code, rig.read("shared.txt"), rig.git("show", "main:shared.txt"), rig.ran()],
    [1, "mine\n", "theirs", ["implement"]],
  );
  assert.match(nodes.b.error, /is on the branch other, and the run's work is on main/);
  rig.git("switch", "-qf", "main");
  assert.equal(rig.log((await rig.startWithResult(["resume"]).done).nodes.b), "value\n");
});

test("a merge that is repeated after a crash changes nothing", async (t) => {
  const rig = new Project(t);
  // The hook runs once the branch has moved, and kills the task before it can note that.
  rig.write(".git/hooks/post-merge", "#!/bin/sh\nkill -9 $(ps -o ppid= -p $PPID)\n", 0o755);
  assert.equal((await rig.runPlan(dot({ a: sandboxed("echo two >> shared.txt") }))).nodes.a.exit_code, 137);
  rmSync(rig.path(".git/hooks/post-merge"));
  const tip = rig.git("rev-parse", "main");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual([rig.git("rev-parse", "main"), rig.read("shared.txt"), worktrees(rig)], [tip, "one\ntwo\n", 0]);
});

test("a failed command keeps its exit code, and a retry goes on in the same worktree and folder", async (t) => {
  const rig = new Project(t);
  rig.write("sub/keep", "");
  rig.commit();
  const { code, stdout } = await rig.runPlan(
    dot({ a: sandboxed("test -e half || { touch half; exit 9; }", { cwd: "sub", retries: 1, retry_delay: 0 }) }),
    ["--stream"],
  );
  assert.match(stdout, /"node_retry".*"exit_code":9/);
  assert.deepEqual([code, rig.git("ls-files", "sub")], [0, "sub/half\nsub/keep"]);
});

test("a task whose ancestor ran again starts over, and its earlier work is kept aside", async (t) => {
  const rig = new Project(t);
  const plan = (word) =>
    dot({ a: sandboxed(`echo ${word} > src`), b: sandboxed("cp src out", { test: 'test -e "$RIG/ok"' }) }, "a -> b");
  await rig.runPlan(plan("v1"));
  rig.write("plan.dot", plan("v2"));
  rig.write("../ok", "");
  assert.deepEqual([(await rig.tea(["resume"])).code, rig.read("out")], [0, "v2\n"]);
  assert.equal(rig.git("show", `${rig.git("branch", "--list", "*set-aside*").trim()}:out`), "v1");
});

test("work inside another repository, and a tree that a hook broke, are not merged", async (t) => {
  const rig = new Project(t);
  const nested =
    "git init -q lib; cd lib; touch f; git add f; git -c user.name=t -c user.email=t@example.com commit -qm f";
  assert.match((await rig.runPlan(dot({ a: sandboxed(nested) }))).nodes.a.error, /a merge would lose/);
  rig.write(".git/hooks/pre-commit", "#!/bin/sh\necho bad > y; git add y\n", 0o755);
  assert.equal((await rig.runPlan(dot({ a: sandboxed("echo good > y", { test: "grep good y" }) }))).code, 1);
  assert.deepEqual([rig.git("ls-files"), worktrees(rig)], ["shared.txt", 2]);
});
