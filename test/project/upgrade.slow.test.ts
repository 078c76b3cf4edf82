// What the first release left running, the present tea finishes. scripts/build-release.sh builds that release.
import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";
import { Project, step, taskWords } from "../task/project.ts";

const RELEASE = process.env.TEA_FIRST_RELEASE;
const skip = !RELEASE && "TEA_FIRST_RELEASE does not name a build of 2eed823";

function startWithRelease(rig, plan, ...args) {
  rig.write("plan.dot", plan);
  return rig.spawn(process.execPath, [RELEASE, "run", "plan.dot", "-j", "9", ...args]);
}

test("a run whose controller was killed is finished, with its live nodes, question and task", { skip }, async (t) => {
  const rig = new Rig(t);
  const nodes = {
    done: `${NOTED}; echo version=1.4 >> "$TEA_OUTPUT"`,
    live: HELD,
    unseen: HELD,
    gate: { approve: "Go?", command: NOTED },
    task: { command: HELD, test: "true" },
    last: `${NOTED}; test {{ done.version }} = 1.4`,
  };
  const old = startWithRelease(rig, dot(nodes, "done -> {live unseen gate task} -> last"), "--ask", "wait");
  await rig.started("live", "unseen", "task");
  await rig.nodeIs("gate", "waiting");
  old.kill("SIGKILL");
  await old.done;
  rig.finish("unseen");
  await rig.nodeIs("unseen", "succeeded");

  const resumed = rig.startWithResult(["resume"]);
  await until(() => /adopted/.test(resumed.stderr));
  assert.equal((await rig.tea(["answer", "gate", "approve"])).code, 0);
  for (const node of ["live", "task"]) rig.finish(node);
  const { code, stderr, result } = await resumed.done;
  assert.equal(code, 0, stderr);
  assert.deepEqual(rig.ran().sort(), Object.keys(nodes).sort());
  assert.deepEqual(
    new Set(result.nodes.map(({ status, attempts }) => `${status} ${attempts}`)),
    new Set(["succeeded 1"]),
  );
  await rig.assertNothingLeft();
});

test("a controller of the first release takes answers and cancels", { skip }, async (t) => {
  const rig = new Rig(t);
  const old = startWithRelease(rig, dot({ a: HELD, b: HELD, gate: { approve: "Go?" } }), "--ask", "wait");
  await rig.started("a", "b");
  await rig.nodeIs("gate", "waiting");
  assert.equal((await rig.tea(["answer", "gate", "approve"])).code, 0);
  await rig.nodeIs("gate", "succeeded");
  assert.match((await rig.tea(["cancel", "a"])).stderr, /a was cancelled/);
  assert.equal((await rig.status()).nodes.b.status, "running");
  assert.match((await rig.tea(["cancel"])).stderr, /Run \w+ was cancelled/);
  assert.equal((await old.done).code, 130);
  await rig.assertNothingLeft();
});

test("unfinished tasks and worktrees carry on where they are, also after a rename", { skip }, async (t) => {
  const rig = new Project(t);
  const check = 'pwd >> "$RIG/places"; test -e "$RIG/ok"';
  const nodes = {
    plain: { command: NOTED, test: check },
    boxed: { command: `${NOTED}; echo two >> shared.txt`, test: check, sandbox: "worktree" },
  };
  const alone = taskWords({ command: step("alone", "touch new"), test: check, sandbox: "worktree" });
  assert.equal((await startWithRelease(rig, dot(nodes)).done).code, 1);
  assert.equal((await rig.spawn(process.execPath, [RELEASE, ...alone]).done).code, 1);
  rig.write("../ok", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  rig.rename("renamed");
  assert.equal((await rig.tea(alone)).code, 0);
  assert.match(rig.read("../places"), /renamed\/\.sandbox\/worktrees\/task-\w+\n$/);
  assert.deepEqual(
    [rig.ran().sort(), rig.read("shared.txt"), rig.exists("new"), rig.worktrees(), rig.git("branch")],
    [["alone", "boxed", "plain"], "one\ntwo\n", true, [], "* main"],
  );
});
