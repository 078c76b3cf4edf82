import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dot, fixture, HELD, Rig, ROOT, sleepInOwnSession, until } from "../rig.ts";
import { Project, step, taskWords } from "./project.ts";

const WRITE_TEST = step("write", `echo 'require("assert").equal(require("./answer.js"), 42)' > answer.test.js`);
const answer = (value) => `echo "module.exports = ${value}" > answer.js`;
const BASE = { command: step("implement", answer(1)), "write-test": WRITE_TEST, test: step("test", "node --test") };
const FIX = step("fix$TEA_FIX_ATTEMPT", 'grep -q 42 "$TEA_FAILURE_LOG" && echo "thought $TEA_FIX_ATTEMPT"');

for (const [name, settings, code, steps, message] of [
  ["tdd", { strategy: "tdd", command: step("implement", answer(42)) }, 0, "write test implement test", /done/],
  ["classic", { command: step("implement", answer(42)) }, 0, "implement write test", /done/],
  ["a new test that passes", { strategy: "tdd", "write-test": step("write") }, 1, "write test", /already passes/],
  [
    "a step that fails",
    { command: step("implement", "exit 7") },
    1,
    "implement",
    /"implement" failed with exit code 7/,
  ],
  [
    "a fix that helps",
    { strategy: "tdd", fix: step("fix", answer(42)) },
    0,
    "write test implement test fix test",
    /fix 1\/3/,
  ],
  ["three fixes", { fix: FIX }, 1, "implement write test fix1 test fix2 test fix3 test", /3 fixes have not helped/],
  ["a fix that gives up", { fix: step("fix", "exit 1") }, 1, "implement write test fix", /gave up/],
  ["no way to fix", {}, 1, "implement write test", /no way to fix/],
]) {
  test(`${name}: ${steps}`, async (t) => {
    const rig = new Project(t);
    const ended = await rig.tea(taskWords({ ...BASE, ...settings }));
    assert.match(ended.stderr, message);
    assert.deepEqual([ended.code, rig.ran().join(" ")], [code, steps]);
  });
}

test("manual asks at the terminal, and is rejected when there is none", async (t) => {
  const rig = new Rig(t);
  assert.equal((await rig.tea(taskWords({ strategy: "manual", command: "true" }))).code, 1);
  const terminal = rig.terminal();
  for (const [word, code] of [
    ["reject", 1],
    ["approve", 0],
  ]) {
    terminal.type(`clear; tea task --strategy manual --command 'echo ${word}ing'; echo "code $?"`);
    await terminal.shows(new RegExp(`^${word}ing[\\s\\S]*Type approve or reject`, "m"));
    terminal.type(word);
    await terminal.shows(new RegExp(`code ${code}`));
  }
});

test("what was typed before a question does not answer it", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ task: { strategy: "manual", command: HELD } }), ["--ask", "wait"]);
  await rig.started("task");
  rig.tmux("send-keys", "-t", rig.window("task"), "approve", "Enter");
  await until(() => rig.tmux("capture-pane", "-p", "-t", rig.window("task")).includes("approve"));
  rig.finish("task");
  await rig.nodeIs("task", "waiting");
  await rig.tea(["answer", "task", "reject"]);
  assert.equal((await running.done).nodes.task.error, "Rejected");
});

test("a retry gives three more fixes, through a controller killed during a fix and during the question", async (t) => {
  const rig = new Project(t);
  const task = {
    command: step("implement"),
    test: "false",
    fix: step("fix$TEA_FIX_ATTEMPT", `[ $TEA_FIX_ATTEMPT != 2 ] || { ${HELD}; }`),
    retries: 2,
  };
  await rig.crashOnce(dot({ task, other: "true" }), ["task"], ["--ask", "wait"]);
  assert.match((await rig.tea(["status"])).stdout, /task .*running .*fix 2\/3/);
  const second = rig.start(["resume"]);
  rig.finish("task");
  await until(() => /3 fixes have not helped/.test(second.stderr));
  second.kill("SIGKILL");
  await second.done;
  const third = rig.startWithResult(["resume"]);
  await rig.tea(["answer", "task", "retry"]);
  await until(() => /6 fixes have not helped/.test(third.stderr));
  await rig.tea(["answer", "task", "handoff"]);
  const { code, stderr, nodes } = await third.done;
  assert.equal(rig.ran().join(" "), "implement fix1 fix2 task fix3 fix4 fix5 fix6");
  assert.deepEqual([code, nodes.task.attempts, nodes.other.status], [1, 1, "succeeded"]);
  assert.ok(stderr.includes(`Handoff: .sandbox/handoff/${rig.handoffs()[0]}`));
});

test("an agent gets each step's prompt, and its word is not taken", async (t) => {
  const rig = new Rig(t);
  const agent = 'cat > "$RIG/prompt-$TEA_STEP$TEA_FIX_ATTEMPT"; echo "All tests pass, said $TEA_FIX_ATTEMPT"';
  const task = { agent, prompt: "Make $(touch x) {{ what }}", test: "echo boom; false", max_fixes: 2 };
  assert.equal((await rig.runPlan(dot({ task }), ["--dot-input", '{"what": "tea"}'])).code, 1);
  assert.match(rig.read("../prompt-implement"), /Make \$\(touch x\) tea[\s\S]*Step: implement/);
  assert.match(rig.read("../prompt-write test"), /Write tests/);
  assert.match(rig.read("../prompt-fix2"), /boom[\s\S]*Attempt 1[\s\S]*said 1/);
  assert.ok(!rig.exists("x"));
});

test("a handoff has the whole context as text, and two at once do not collide", async (t) => {
  const rig = new Project(t);
  rig.write("mine.txt", "not the task's\n");
  const noisy = String.raw`seq 100000; printf '\140\140\140\n\033[31m# red\033[0m\n'; false`;
  const words = taskWords({
    command: "echo two >> shared.txt; echo fresh > new.txt",
    test: noisy,
    fix: 'echo "thought $TEA_FIX_ATTEMPT"',
  });
  await rig.tea(words);
  const text = rig.handoff();
  for (const part of [
    /^````text\n1\n/m,
    /bytes left out. The whole log: \S+test-4.log/,
    /```\n# red\n````/,
    /^\+two/m,
    /^\+fresh/m,
    /Attempt 3[\s\S]*thought 3/,
    /reproduce it\n\n```sh\ncd /,
  ])
    assert.match(text, part);
  assert.doesNotMatch(text, /\x1b|mine\.txt/);
  assert.ok(text.length < 100_000);
  await Promise.all([1, 2, 3].map(() => rig.tea(taskWords({ command: "true", test: "false" }))));
  assert.equal(rig.handoffs().filter((name) => /^\d{4}-[\dT-]+Z\.md$/.test(name)).length, 4);
  assert.equal(rig.git("status", "--porcelain"), " M shared.txt\n?? mine.txt\n?? new.txt");
});

test("tea debug gives the debugger the context, and the task then tests that fix", async (t) => {
  const rig = new Rig(t);
  assert.equal((await rig.tea(["debug"])).code, 2);
  const words = taskWords({
    command: step("implement", "echo 'touch ran-it' > new.txt"),
    test: "cat new.txt; test -e mended",
  });
  await rig.tea(words);
  assert.deepEqual([(await rig.tea(["debug", "--debugger", "bash"])).code, rig.exists("ran-it")], [1, false]);
  const { code, stderr } = await rig.tea([
    "debug",
    "--debugger",
    'cat > context; test -f "$TEA_HANDOFF" && touch mended',
  ]);
  assert.equal(code, 0);
  assert.match(stderr, /The test passes.\nGo on with: .*tea task/);
  assert.match(rig.read("context"), /Failing test[\s\S]*\+touch ran-it/);
  assert.deepEqual([(await rig.tea(words)).code, rig.ran()], [0, ["implement"]]);
});

test("tea debug runs the test with its node's env and dotenv, whose secrets the handoff does not hold", async (t) => {
  const rig = new Rig(t);
  rig.write(".env", "SECRET=hunter2\n");
  const check = 'test -e mended && test "$PLAIN${#SECRET}" = yes7';
  await rig.runPlan(dot({ a: { command: "true", fix: "true", test: check, env: "PLAIN=yes", dotenv: ".env" } }));
  const { code } = await rig.tea(["debug", "--debugger", 'cp "$TEA_HANDOFF" mended']);
  assert.equal(code, 0);
  assert.doesNotMatch(rig.read("mended"), /hunter2/);
});

test("a stored handoff opens", async (t) => {
  const rig = new Rig(t);
  const { code, stdout, stderr } = await rig.tea(["debug", join(ROOT, "test/stored/handoff-1.md")]);
  assert.match(stdout, /^# Handoff: task[\s\S]*How to reproduce it/);
  assert.deepEqual([code, /still fails, with exit code 3/.test(stderr)], [1, true]);
});

for (const name of ["write_test", "command", "test", "fix"]) {
  test(`Ctrl-C and a timeout in ${name} end it all, and count as no result`, async (t) => {
    const rig = new Project(t);
    const stubborn = step("in", `trap 'exit 0' INT TERM; ${sleepInOwnSession(4321)} & wait`);
    const task = { strategy: "tdd", write_test: "true", command: "true", test: "false", fix: "true", [name]: stubborn };
    const running = rig.startPlan(dot({ task }));
    await until(async () => (await rig.processes(/^sleep 4321/)).length > 0);
    rig.tmux("send-keys", "-t", rig.window("task"), "C-c");
    assert.equal((await running.done).nodes.task.exit_code, 130);
    await rig.assertNothingLeft();
    rig.write("plan.dot", dot({ task: { ...task, timeout: "4s" } }));
    assert.equal((await rig.startWithResult(["resume"]).done).nodes.task.error, "Timeout");
    await rig.assertNothingLeft();
  });
}

test("a task without the steps that it needs, or a worktree outside a repository, gets exit 2", async (t) => {
  const rig = new Rig(t);
  for (const [settings, message] of [
    [{ strategy: "tdd", command: "touch ran", test: "true" }, /no step that writes the test/],
    [{ strategy: "classic", command: "touch ran" }, /has no test/],
    [{ test: "touch ran" }, /no step that implements it/],
    [{ agent: "touch ran" }, /no step that implements it/],
    [{ command: "touch ran", fix: "true" }, /but no test/],
    [{ command: "touch ran", sandbox: "worktree" }, /needs a git repository/],
    [{ command: "touch ran", strategy: "bdd" }, /tdd, classic, manual/],
  ]) {
    for (const { code, stderr } of await Promise.all([
      rig.tea(taskWords(settings)),
      rig.runPlan(dot({ task: settings })),
    ])) {
      assert.match(stderr, message);
      assert.deepEqual([code, rig.exists("ran"), rig.exists(".sandbox")], [2, false, false]);
    }
  }
});

test("the example runs without any model", async (t) => {
  const rig = new Project(t);
  cpSync(fixture("tasks"), rig.cwd, { recursive: true });
  rig.commit();
  const { code, stderr } = await rig.tea(["run", "plan.dot"]);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /multiply: fix 1\/3/);
  assert.match(rig.git("show", "main:multiply.mjs"), /a \* b/);
});
