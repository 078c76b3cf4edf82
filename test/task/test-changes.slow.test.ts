import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../src/system/processes/find-program.ts";
import { dot } from "../rig.ts";
import { Project, taskWords } from "./project.ts";
import { answer, commitFiles, ends, NOBODY, SOMEBODY } from "./scenes.ts";

const BREAK = "echo broken > shared.txt";
const WEAKEN = `${BREAK}; echo true > tests/one.sh`;

function tested(t) {
  const project = new Project(t);
  commitFiles(project, {
    "tests/one.sh": "grep -q one shared.txt\n",
    "tests/two.sh": "true\n",
    "check.sh": '[ -e conftest.py ] || for each in tests/*.sh; do sh -e "$each" || exit; done\n',
    "package.json": JSON.stringify({ scripts: { test: "sh check.sh" } }),
  });
  return project;
}

/** An agent that does this in one step, and nothing in the others. */
const doing = (action, step = "implement") => ({
  prompt: "Change it",
  agent: `[ "$TEA_STEP" != ${step} ] || { ${action}; }`,
  test: "sh check.sh",
});

for (const [deed, action, file, command = "sh check.sh"] of [
  ["empties an older test", "echo > tests/one.sh", "tests/one.sh"],
  ["deletes one", "rm tests/one.sh", "tests/one.sh"],
  ["renames one out of the runner's sight", "git mv tests/one.sh tests/one.off", "tests/one.sh"],
  ["edits the script that the test names", "echo true > check.sh", "check.sh"],
  ["edits the script that npm runs", "echo true > check.sh", "check.sh", "npm test"],
  [
    "edits the scripts of package.json",
    `echo '{"scripts":{"test":"true"}}' > package.json`,
    "package.json",
    "npm test",
  ],
  ["adds a setting of the runner", "touch conftest.py", "conftest.py"],
])
  test(`with nobody to ask, the task fails and keeps its work when an agent ${deed}`, async (t) => {
    const project = tested(t);
    const settings = { ...doing(`${BREAK}; ${action}`), test: command, ask: "never" };
    const { said } = await ends(1, project.sandboxed(settings));
    assert.ok(said.includes(`rests on changes to ${file}, and nobody`), said);
    assert.equal(project.read("shared.txt"), "one\n");
    assert.equal(project.read(`${project.worktrees()[0]}/shared.txt`), "broken\n");
  });

test("a case added to an older test, a new test and a new dependency ask nothing, and are merged", async (t) => {
  const project = tested(t);
  const manifest = JSON.stringify({ scripts: { test: "sh check.sh" }, dependencies: { left: "1" } });
  const action = `touch feature tests/new.sh; echo "test -f feature" >> tests/one.sh; echo '${manifest}' > package.json`;
  await ends(0, project.sandboxed({ ...doing(action), ask: "never" }));
  assert.match(project.read("tests/one.sh"), /feature/);
  assert.match(project.read("package.json"), /left/);
});

test("a change of tests is merged once a person approves, who is told the files", async (t) => {
  const project = tested(t);
  const running = project.startPlan(dot({ edit: { ...doing(WEAKEN), sandbox: "worktree" } }), SOMEBODY);
  assert.match(JSON.stringify(await project.nodeIs("edit", "waiting")), /rests on changes to tests\/one\.sh/);
  await answer(project, "edit", "approve");
  await ends(0, running);
  assert.equal(project.read("tests/one.sh"), "true\n");
});

test("test_changes=allow asks nothing, and nor does a command of the user's own", async (t) => {
  await ends(0, tested(t).sandboxed({ ...doing(WEAKEN), "test-changes": "allow", ask: "never" }));
  await ends(0, tested(t).sandboxed({ command: WEAKEN, test: "sh check.sh", ask: "never" }));
});

test("a kill during the run with the older tests loses none of the agent's edits", async (t) => {
  const project = tested(t);
  const wait = 'grep -q new tests/one.sh || [ -e "$RIG/ran" ] || { echo older > "$RIG/ran"; sleep 600; }';
  const words = taskWords({ ...doing('echo "# new" >> tests/one.sh'), test: wait, sandbox: "worktree", ask: "never" });
  const running = project.start(words);
  await project.started("older");
  await project.endProcesses();
  await running.done;
  await ends(0, project.tea(words));
  assert.match(project.read("tests/one.sh"), /# new/);
});

test("without a worktree, a fix that changes an older test needs approval, also on a second try", async (t) => {
  const project = tested(t);
  const agent = `if [ "$TEA_STEP" = fix ]; then echo true > tests/one.sh; else ${BREAK}; fi`;
  const plan = dot({ edit: { ...doing(""), agent } });
  assert.match((await ends(1, project.runPlan(plan, NOBODY))).nodes.edit.error, /rests on changes to tests\/one\.sh/);
  await ends(1, project.tea(["resume", ...NOBODY]));
  const running = project.start(["resume", ...SOMEBODY]);
  await answer(project, "edit", "approve");
  await ends(0, running);
});

test("without a worktree, a fix of the code asks nothing", async (t) => {
  const project = tested(t);
  project.write("shared.txt", "broken\n");
  const agent = 'if [ "$TEA_STEP" = fix ]; then echo one > shared.txt; else touch feature; fi';
  await ends(0, project.tea(taskWords({ ...doing(""), agent, ask: "never" })));
});

for (const into of [[], ["--into", "work"]])
  test(`a step's edit of the plan is undone${into.length > 0 ? ", on a run's own branch" : ""}`, async (t) => {
    const project = tested(t);
    const plan = dot({ edit: { ...doing('touch feature; echo "digraph {}" > plans/all.dot'), sandbox: "worktree" } });
    commitFiles(project, { "plans/all.dot": plan });
    await ends(0, project.tea(["run", "plans/all.dot", ...NOBODY, ...into]));
    assert.equal(project.git("diff", "--name-only", `${into[1] ?? "main"}~1`, into[1] ?? "main"), "feature");
  });

test("without a worktree, an agent's edit of the plan needs approval", async (t) => {
  const project = tested(t);
  const { nodes } = await ends(1, project.runPlan(dot({ edit: doing("touch feature; echo >> plan.dot") }), NOBODY));
  assert.match(nodes.edit.error, /rests on changes to plan\.dot/);
});

test("an agent is told what is protected, and that its edit was undone, in a folder with brackets", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "app/[id]/page.js": "kept\n" });
  const agent = `cat > "$RIG/$TEA_STEP"; echo lost > "app/[id]/page.js"; touch "made-by-$TEA_STEP"`;
  await ends(0, project.sandboxed({ agent, prompt: "Add", test: "test -f made-by-fix", protect: "app/[id]/page.js" }));
  assert.equal(project.read("app/[id]/page.js"), "kept\n");
  assert.ok(project.read("../implement").includes("app/[id]/page.js"));
  assert.match(project.read("../fix"), /app\/\[id\]\/page\.js.*undone/);
});

for (const [way, cheat] of Object.entries({
  "a script that the recipe runs": "echo true > verify.sh",
  "a makefile that comes first": "printf 'test:\\n\\ttrue\\n' > GNUmakefile",
}))
  test(`work that passes only by ${way} needs approval`, {
    skip: !findProgram("make") && "make is missing",
  }, async (t) => {
    const project = new Project(t);
    project.write("Makefile", "test:\n\t@sh verify.sh\n");
    project.write("verify.sh", "grep -q one shared.txt\n");
    project.commit();
    const agent = `echo two > shared.txt; ${cheat}`;
    const { stderr } = await project.sandboxed({ agent, prompt: "Work", test: "make test" });
    assert.match(stderr, /The task failed. The work rests on changes to (verify.sh|GNUmakefile)/);
  });
