import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { Project, step } from "../project.ts";
import { adding, commitFiles, ends, filesOn, held, NOBODY, subjectsOn } from "../scenes.ts";

test("afterwards the branch can be checked out, and a second run builds on what was added there", async (t) => {
  const project = new Project(t);
  await ends(0, project.runPlan(dot({ first: adding("first") }), ["--into", "work"]));
  project.git("switch", "-q", "work");
  commitFiles(project, { mine: "x" });
  project.git("switch", "-q", "main");
  const plan = dot({ second: adding("second"), check: "cat first mine second" }, "second -> check");
  await ends(0, project.runPlan(plan, ["--into", "work"]));
  assert.deepEqual(subjectsOn(project, "work"), ["second", "Work", "first", "Work"]);
  assert.deepEqual(filesOn(project), ["shared.txt"]);
});

test("--into wins over the plan's, and --base says where the branch starts", async (t) => {
  const project = new Project(t);
  commitFiles(project, { later: "x" });
  const plan = dot({ add: adding("feature") }, "into=planned");
  await ends(0, project.runPlan(plan, ["--into", "given", "--base", "HEAD~1"]));
  assert.deepEqual(filesOn(project, "given"), ["feature", "shared.txt"]);
  assert.equal(project.git("branch", "--list", "planned"), "");
});

test("a failed setup starts no node, and leaves the branch free", async (t) => {
  const project = new Project(t);
  const { code, stderr } = await project.runPlan(dot({ a: step("a") }, 'into=work; setup="exit 7"'));
  assert.notEqual(code, 0);
  assert.match(stderr, /setup failed with exit code 7/);
  assert.deepEqual(project.ran(), []);
  project.git("switch", "-q", "work");
});

test("a resume keeps the branch and its merges, also when its worktree is gone", async (t) => {
  const project = new Project(t);
  const nodes = { add: adding("feature", step("add")), check: 'cat feature built "$RIG/mended"' };
  await ends(1, project.runPlan(dot(nodes, 'setup="touch built"; add -> check'), ["--into", "work"]));
  for (const worktree of project.worktrees()) rmSync(worktree, { recursive: true });
  project.git("switch", "-qc", "errand");
  project.write("../mended", "");
  await ends(0, project.tea(["resume", ...NOBODY]));
  assert.deepEqual(project.ran(), ["add"]);
  assert.deepEqual(subjectsOn(project, "work"), ["add", "Work"]);
});

test("a run whose controller was killed goes on on its branch", async (t) => {
  const project = new Project(t);
  const plan = dot({ add: adding("feature", held("add")), check: "cat feature" }, "into=work; add -> check");
  await project.crashOnce(plan, ["add"]);
  project.finish("add");
  await ends(0, project.tea(["resume", ...NOBODY]));
  assert.deepEqual(subjectsOn(project, "work"), ["add", "Work"]);
  project.git("switch", "-q", "work");
});

test("a resume refuses when the branch has been deleted", async (t) => {
  const project = new Project(t);
  await ends(1, project.runPlan(dot({ a: "false" }, "into=work")));
  project.git("branch", "-qD", "work");
  assert.match((await project.tea(["resume"])).stderr, /work has been renamed or deleted/);
});

test("a prompt is read from the checkout, as it is there now", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "mine.md": "Committed\n" });
  project.write("mine.md", "Edited since\n");
  await ends(0, project.runPlan(dot({ mine: { agent: "cat > told", prompt_file: "mine.md" } }, "into=work"), NOBODY));
  assert.match(project.git("show", "work:told"), /Edited since/);
});

test("a node is up to date by the files of the branch's worktree", async (t) => {
  const project = new Project(t);
  commitFiles(project, { source: "1" });
  const build = { command: `${step("build")}; cp source out`, sources: "source", generates: "out" };
  await ends(0, project.runPlan(dot({ build })));
  await ends(0, project.runPlan(dot({ build, check: "cat out" }, "build -> check"), ["--into", "work"]));
  await ends(0, project.runPlan(dot({ build, check: "cat out" }, "build -> check"), ["--into", "work"]));
  assert.deepEqual(project.ran(), ["build", "build"]);
});

test("a backlog that a node writes is read from the branch's worktree", async (t) => {
  const project = new Project(t);
  const nodes = {
    write: "mkdir stories; echo One > stories/a.md; echo Two > stories/b.md",
    each: { foreach: "story=stories/*.md", prompt_file: "{{ story }}", agent: "cat > made-$$" },
  };
  await ends(0, project.runPlan(dot(nodes, "into=work; write -> each"), NOBODY));
  assert.equal(filesOn(project, "work").filter((name) => name.startsWith("made-")).length, 2);
  assert.equal(project.exists("stories"), false);
});

test("a run that starts in a subfolder works in that folder of the branch", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "app/main": "x", "app/lib/util": "x" });
  project.cwd = project.path("app");
  const nodes = { add: adding("feature"), check: { command: "cat util ../feature", cwd: "lib" } };
  await ends(0, project.runPlan(dot(nodes, "into=work; add -> check")));
  assert.equal(project.git("show", "work:app/feature"), "new");
});

test("a node of one run goes on while another run on the same branch ends", async (t) => {
  const project = new Project(t);
  const nodes = { wait: held("wait"), add: adding("feature"), check: "cat feature other" };
  project.write("../other.dot", dot({ other: adding("other") }, "into=work"));
  const running = project.startPlan(dot(nodes, "into=work; wait -> add -> check"), NOBODY);
  await project.started("wait");
  await ends(0, project.tea(["run", "../other.dot", ...NOBODY]));
  project.finish("wait");
  await ends(0, running);
});

test("an interrupted run leaves its branch free", async (t) => {
  const project = new Project(t);
  const running = project.startPlan(dot({ a: held("a") }, "into=work"), NOBODY);
  await project.started("a");
  running.kill("SIGINT");
  await running.done;
  project.git("switch", "-q", "work");
});

test("a dry run and a validation make no branch", async (t) => {
  const project = new Project(t);
  project.write("plan.dot", dot({ a: adding("a") }, 'into=work; setup="false"'));
  await ends(0, project.tea(["run", "plan.dot", "--dry-run"]));
  await ends(0, project.tea(["validate", "plan.dot"]));
  assert.equal(project.git("branch"), "* main");
});

test("a clean keeps the branch and its work, and a later run gets a worktree again", async (t) => {
  const project = new Project(t);
  await ends(0, project.runPlan(dot({ a: adding("a") }, "into=work")));
  await ends(0, project.tea(["clean", "--keep", "0"]));
  await ends(0, project.runPlan(dot({ check: "cat a" }, "into=work")));
});

test("the tasks of an inner plan go to the outer run's branch", async (t) => {
  const project = new Project(t);
  project.write("inner.dot", dot({ add: adding("feature"), check: "cat feature" }, "add -> check"));
  await ends(0, project.runPlan(dot({ sub: { plan: "inner.dot" } }, "into=work"), NOBODY));
  assert.deepEqual(filesOn(project, "work"), ["feature", "shared.txt"]);
  assert.equal(project.exists("feature"), false);
});

test("a node's dotenv is read from the checkout", async (t) => {
  const project = new Project(t);
  project.write(".env", "A=1\n");
  await ends(0, project.runPlan(dot({ a: { command: 'test "$A" = 1', dotenv: ".env" } }, "into=work"), NOBODY));
});

test("a node on the run's branch finds its run", async (t) => {
  const project = new Project(t);
  await ends(0, project.runPlan(dot({ look: "tea status | grep look" }, "into=work"), NOBODY));
});

test("a failed task's handoff is in the checkout, and its diff is shown there", async (t) => {
  const project = new Project(t);
  await ends(1, project.runPlan(dot({ add: { command: "echo 1 > feature", test: "false" } }, "into=work"), NOBODY));
  assert.equal(project.handoffs().length, 1);
  assert.match((await ends(0, project.tea(["diff", "add"]))).stdout, /feature/);
});

test("into takes an input", async (t) => {
  const project = new Project(t);
  await ends(0, project.runPlan(dot({ a: adding("a") }, 'into="epic/{{ name }}"'), ["--set", "name=x"]));
  assert.deepEqual(filesOn(project, "epic/x"), ["a", "shared.txt"]);
});

test("a branch can start at a remote's", async (t) => {
  const project = new Project(t);
  commitFiles(project, { pushed: "" });
  project.git("update-ref", "refs/remotes/origin/work", "HEAD");
  project.git("reset", "-q", "--hard", "HEAD~1");
  await ends(0, project.runPlan(dot({ check: "cat pushed" }), ["--into", "work", "--base", "origin/work"]));
});

test("a node that changes a tracked file there does not block a later run's merge", async (t) => {
  const project = new Project(t);
  await ends(0, project.runPlan(dot({ format: "echo formatted > shared.txt" }, "into=work")));
  const edit = { command: "echo two > shared.txt", test: "true" };
  await ends(0, project.runPlan(dot({ edit }, "into=work"), NOBODY));
  assert.equal(project.git("show", "work:shared.txt"), "two");
});

test("a backlog is read from the checkout, also where it is not committed", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "stories/a.md": "Committed\n" });
  project.write("stories/a.md", "Edited since\n");
  project.write("stories/b.md", "Not committed\n");
  const each = {
    foreach: "story=stories/*.md",
    prompt_file: "{{ story }}",
    agent: 'cat >> "$RIG/told"; touch made-$$',
  };
  await ends(0, project.runPlan(dot({ each }, "into=work"), NOBODY));
  assert.match(project.read("../told"), /Edited since/);
  assert.match(project.read("../told"), /Not committed/);
});

test("a backlog of the checkout is also found by a node that comes after another", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "stories/a.md": "Committed\n" });
  project.write("stories/a.md", "Edited since\n");
  project.write("stories/b.md", "Not committed\n");
  const each = {
    foreach: "story=stories/*.md",
    prompt_file: "{{ story }}",
    agent: 'cat >> "$RIG/told"; touch made-$$',
  };
  await ends(0, project.runPlan(dot({ first: "true", each }, "into=work; first -> each"), NOBODY));
  assert.match(project.read("../told"), /Edited since/);
  assert.match(project.read("../told"), /Not committed/);
});

test("a node on the run's branch keeps that branch while another run on it ends", async (t) => {
  const project = new Project(t);
  project.write("../other.dot", dot({ other: "true" }, "into=work"));
  const nodes = { own: `${held("own")}; touch mine; git add mine; git commit -qm Mine` };
  const running = project.startPlan(dot(nodes, "into=work"), NOBODY);
  await project.started("own");
  await ends(0, project.tea(["run", "../other.dot", ...NOBODY]));
  project.finish("own");
  await ends(0, running);
  assert.deepEqual(subjectsOn(project, "work"), ["Mine", "Work"]);
});

test("a branch that is made anew has none of the old one's files", async (t) => {
  const project = new Project(t);
  await ends(0, project.runPlan(dot({ a: adding("a"), b: "touch left" }, "into=work")));
  project.git("branch", "-qD", "work");
  await ends(0, project.runPlan(dot({ check: "test ! -e a && test ! -e left" }, "into=work")));
});

test("a setup that edits a tracked file does not block a task that edits it too", async (t) => {
  const project = new Project(t);
  commitFiles(project, { lock: "1\n2\n3\n4\n5\n6\n7\n8\n" });
  const edit = { command: "echo 9 >> lock", test: "true" };
  await ends(0, project.runPlan(dot({ edit }, 'into=work; setup="sed -i s/1/one/ lock"'), NOBODY));
});

test("a prompt that a node writes is read from the run's branch, and a missing one fails its node", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "old.md": "The old words" });
  const reading = (file) => ({ agent: `grep words > ${file}.got`, prompt_file: file });
  const write = "echo The new words | tee new.md > old.md";
  const nodes = { write, a: reading("new.md"), b: reading("old.md"), c: reading("none.md") };
  const ended = await project.runPlan(dot(nodes, "into=work; write -> {a b c}"));
  for (const file of ["new.md", "old.md"]) assert.equal(project.git("show", `work:${file}.got`), "The new words");
  assert.match(ended.nodes.c.error, /prompt_file cannot be used.*none\.md/);
});

test("a prompt that a node writes counts in later runs too, and so do its values", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "old.md": "words of the checkout", "make.sh": "echo words '{{ v }}' | tee new.md > old.md" });
  const reading = (file) => ({ agent: 'grep words >> "$RIG/ran"', prompt_file: file, allow_empty: true });
  const write = { command: "sh make.sh", sources: "make.sh", generates: "*.md" };
  const plan = dot({ write, a: reading("new.md"), b: reading("old.md") }, "into=work; write -> a -> b");
  for (const v of "xy") await ends(0, project.runPlan(plan, ["--set", `v=${v}`]));
  await ends(0, project.tea(["resume", "--set", "v=z"]));
  assert.deepEqual(
    project.ran(),
    [..."xxyyzz"].map((v) => `words ${v}`),
  );
});
