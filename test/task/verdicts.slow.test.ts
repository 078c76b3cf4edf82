// A task is not done because nothing was done, because its test was weakened, or because it was stopped.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sendSignal } from "../../src/system/processes/process-tree.ts";
import { looksLikeTest } from "../../src/task/written-tests.ts";
import { dot, Rig, until } from "../rig.ts";
import { Project, step, taskWords } from "./project.ts";

test("an agent that changes nothing fails in a worktree and is asked again; elsewhere the summary says so", async (t) => {
  const rig = new Project(t);
  const agent = '[ ! -e "$RIG/able" ] || touch new';
  const nodes = {
    strict: { agent, prompt: "Work", sandbox: "worktree" },
    allowed: { agent, prompt: "Look", sandbox: "worktree", allow_empty: true },
    plain: { agent, prompt: "Look" },
    large: { agent: "head -c 2000000 /dev/zero > large", prompt: "Work" },
  };
  const first = await rig.runPlan(dot(nodes, "plain -> large"));
  assert.equal(first.nodes.strict.error, "The agent changed nothing");
  assert.match(first.stderr, /^Changed nothing: (allowed, plain|plain, allowed)$/m);
  assert.deepEqual([first.nodes.plain.unchanged, first.nodes.large.unchanged], [true, undefined]);
  rig.write("../able", "");
  assert.deepEqual([(await rig.tea(["resume"])).code, rig.exists("new")], [0, true]);
});

const TDD = {
  strategy: "tdd",
  "write-test": 'mkdir tests; echo "grep -q right answer" > tests/new.sh; echo stub > answer',
  test: 'for each in $(ls tests); do sh "tests/$each" || exit 1; done',
};

test("in a worktree, a test that a step weakens is put back, and a stub may be replaced", async (t) => {
  const rig = new Project(t);
  const fix = step("fix", 'rm -r tests; [ "$TEA_FIX_ATTEMPT" = 1 ] || echo right > answer');
  const { code } = await rig.sandboxed({ ...TDD, command: "echo true > tests/new.sh", fix });
  assert.deepEqual([code, rig.ran(), rig.read("tests/new.sh")], [0, ["fix", "fix"], "grep -q right answer\n"]);
});

test("without a worktree, the task fails until the test is back", async (t) => {
  const rig = new Rig(t);
  const words = taskWords({ ...TDD, command: "echo right > answer; rm tests/new.sh" });
  for (const _ of [1, 2])
    assert.match((await rig.tea(words)).stderr, /failed. The step "implement" changed the test in tests\/new/);
  rig.write("tests/new.sh", "grep -q right answer\n");
  assert.equal((await rig.tea(words)).code, 0);
});

test("code may be added to the file that holds its test, as long as the test's lines stay", async (t) => {
  const rig = new Project(t);
  const inline = { strategy: "tdd", "write-test": "echo 'check' >> shared.txt", test: "grep code shared.txt" };
  assert.match(
    (await rig.sandboxed({ ...inline, command: "echo code > shared.txt" })).stderr,
    /failed.*changed the test/,
  );
  assert.equal((await rig.sandboxed({ ...inline, command: "echo code >> shared.txt" })).code, 0);
});

test("a test is known by a whole word in its path", () => {
  const tests = ["a.test.js", "test_a.py", "a_test.go", "src/LoginTest.java", "__tests__/a.js", "spec/a.rb"];
  assert.deepEqual([...tests, "latest.js", "src/inspect.py"].filter(looksLikeTest), tests);
});

test("a step that answers Ctrl-C with 0 is not done, however late tea itself hears of the signal", async (t) => {
  const rig = new Rig(t);
  const command = step(
    "implement",
    `[ ! -e ok ] || exit 0; trap 'exit 0' INT; echo $$ > pid; while :; do sleep 0.05; done`,
  );
  const words = taskWords({ command, test: "true" });
  const running = rig.start(words);
  const pid = Number(await until(() => rig.read("pid")));
  const others = (await rig.processes()).filter(({ parent }) => parent === running.child.pid);
  for (const other of others) sendSignal(other.pid, "SIGINT");
  await until(async () => !(await rig.processes()).some((entry) => entry.pid === pid));
  running.kill("SIGINT");
  assert.equal((await running.done).code, 130);
  rig.write("ok", "");
  await rig.tea(words);
  assert.deepEqual(rig.ran(), ["implement", "implement"]);
});

test("the step that a killed task left is ended before it runs again, and finished steps keep their outputs", async (t) => {
  const rig = new Rig(t);
  const check = step(
    "test",
    'if [ -e pid ]; then ! ps -o stat= -p $(cat pid) | grep -v Z; else echo $$ > pid; trap "" HUP; kill -9 $PPID; sleep 4321; fi',
  );
  const task = {
    command: step("implement", 'echo key=value >> "$TEA_OUTPUT"'),
    test: `exec >/dev/null 2>&1; ${check}`,
  };
  await rig.runPlan(dot({ task }));
  const { code, nodes } = await rig.startWithResult(["resume"]).done;
  assert.deepEqual([code, nodes.task.outputs, rig.ran()], [0, { key: "value" }, ["implement", "test", "test"]]);
  await rig.assertNothingLeft();
});
