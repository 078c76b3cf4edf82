import assert from "node:assert/strict";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { Project, step, taskWords } from "../project.ts";
import { answer, commitFiles, ends, filesOn, held, historyOf, NOBODY, SOMEBODY, subjectsOn, task } from "../scenes.ts";

const FEATURE = "echo 1 > feature";
const COMMIT = "git add -A; git commit -qm";

/** A person acts after the worktree has been cut, and before the command. */
async function meanwhile(project, act, command, settings = {}) {
  const running = project.start(
    taskWords(task(`${held("step")}; ${command}`, { test: "test -f feature", ...settings })),
  );
  await project.started("step");
  act();
  project.finish("step");
  return ends(0, running);
}

for (const [deed, command] of Object.entries({
  "squashes onto main": `${FEATURE}; ${COMMIT} one; git reset -q --soft main; git commit -qm all`,
  "resets its index to main": `${FEATURE}; git reset -q main`,
  "resets its files to main": `git reset -q --hard main; ${FEATURE}`,
  "rebases on main": `${FEATURE}; ${COMMIT} one; git rebase -q main`,
  "merges main": `${FEATURE}; ${COMMIT} one; git merge -q --no-edit main`,
  "fast-forwards to main": `git merge -q main; ${FEATURE}`,
  "makes a branch": `git switch -qc other; ${FEATURE}; ${COMMIT} one`,
  "detaches at main": `git switch -q --detach main; ${FEATURE}`,
  "amends the commit it started at": `${FEATURE}; git add -A; git commit -q --amend -m mine`,
}))
  test(`only its own change is merged when a step ${deed}`, async (t) => {
    const project = new Project(t);
    await meanwhile(project, () => commitFiles(project, { sibling: "x", "shared.txt": "two\n" }), command);
    assert.equal(project.git("diff", "--name-status", "main~1", "main"), "A\tfeature");
    assert.deepEqual(filesOn(project), ["feature", "shared.txt", "sibling"]);
    assert.equal(project.read("shared.txt"), "two\n");
  });

for (const [work, command] of Object.entries({
  "no commit": FEATURE,
  "two commits": `${FEATURE}; ${COMMIT} one; touch more; ${COMMIT} two`,
}))
  test(`a file that a person amends away does not come back with a task that has ${work}`, async (t) => {
    const project = new Project(t);
    commitFiles(project, { password: "made up", wanted: "x" });
    const amend = () => {
      project.git("rm", "-q", "password");
      project.git("commit", "-q", "--amend", "--no-edit");
    };
    await meanwhile(project, amend, command);
    assert.equal(historyOf(project, "password"), "");
    assert.ok(project.exists("wanted") && project.exists("feature"));
  });

test("a step's own commits are kept, beside the first-parent line", async (t) => {
  const project = new Project(t);
  const command = `touch half; ${COMMIT} Half; ${FEATURE}; ${COMMIT} Whole`;
  await ends(0, project.sandboxed({ command, test: "test -f feature" }));
  assert.ok(["Half", "Whole"].every((subject) => subjectsOn(project).includes(subject)));
  assert.deepEqual(filesOn(project, "main~1"), ["shared.txt"]);
});

test("a rejected round is not in the history, even where its agent had committed it", async (t) => {
  const project = new Project(t);
  const agent = `if grep -q "No key"; then git rm -q key; ${step("again")}; else touch key; ${FEATURE}; fi; ${COMMIT} round`;
  const running = project.startPlan(
    dot({ add: { agent, prompt: "Add", sandbox: "worktree", merge: "ask" } }),
    SOMEBODY,
  );
  await answer(project, "add", "reject", "--note", "No key");
  await project.started("again");
  await answer(project, "add", "approve");
  await ends(0, running);
  assert.equal(historyOf(project, "key"), "");
  assert.ok(project.exists("feature"));
});

test("a test does not pass on a file in an ignored folder, and the fix is told so", async (t) => {
  const project = new Project(t);
  commitFiles(project, { ".gitignore": "lib/\n" });
  const agent = `if grep -q "ran without lib"; then git add --force lib; else mkdir -p lib; echo 1 > lib/util; ${FEATURE}; fi`;
  await ends(0, project.sandboxed({ agent, prompt: "Add", test: "cat lib/util", "max-fixes": 1 }));
  assert.equal(project.git("show", "main:lib/util"), "1");
});

test("an ignored file that a step wrote is named and kept, also after a kill during the test", async (t) => {
  const project = new Project(t);
  commitFiles(project, { ".gitignore": "*.log\n" });
  const words = taskWords(task(`${FEATURE}; echo notes > my.log`, { test: `test ! -e my.log && ${held("test")}` }));
  const running = project.start(words);
  await project.started("test");
  await project.endProcesses();
  await running.done;
  project.finish("test");
  const { said } = await ends(0, project.tea(words));
  const [, folder] = /git ignores my\.log.*kept in (\S+)/.exec(said) ?? assert.fail(said);
  assert.equal(project.read(`${folder}/my.log`), "notes\n");
});

test("a test sees the ignored files that the setup made", async (t) => {
  const project = new Project(t);
  commitFiles(project, { ".gitignore": "gen/\n" });
  const setup = "mkdir gen; echo old > gen/a";
  await ends(0, project.sandboxed({ setup, command: FEATURE, test: "grep -q old gen/a" }));
});

for (const flag of ["assume-unchanged", "skip-worktree"])
  test(`an edit that a step hides with ${flag} is merged`, async (t) => {
    const project = new Project(t);
    const command = `git update-index --${flag} shared.txt; echo edited > shared.txt; ${FEATURE}`;
    await ends(0, project.sandboxed({ command, test: "grep -q edited shared.txt" }));
    assert.equal(project.git("show", "main:shared.txt"), "edited");
  });

test("with a separate git folder, a task is merged into the checkout and into a run's own branch", async (t) => {
  const project = new Project(t);
  project.git("init", "-q", "--separate-git-dir", project.path("../store"));
  await meanwhile(project, () => commitFiles(project, { sibling: "x" }), FEATURE);
  assert.equal(project.read("feature"), "1\n");
  await ends(0, project.runPlan(dot({ add: task("touch more"), check: "cat more" }, "into=work; add -> check")));
  assert.notEqual((await project.tea(["run", "plan.dot", "--into", "main"])).code, 0);
});

for (const verb of ["pop", "drop", "clear"])
  test(`the user's stash, with its untracked files, outlives a step's git stash ${verb}`, async (t) => {
    const project = new Project(t);
    for (const idea of ["older", "newer"]) {
      project.write("shared.txt", `${idea}\n`);
      project.write(`${idea}.txt`, "private\n");
      project.git("stash", "push", "-qum", idea);
    }
    const list = () => project.git("stash", "list", "--format=%H %gs");
    const before = list();
    await ends(0, project.sandboxed({ command: `git stash ${verb}; ${FEATURE}` }));
    assert.equal(list(), before);
    assert.equal(project.git("diff", "--name-only", "main~1", "main"), "feature");
  });

test("a stash that the user pops meanwhile stays popped", async (t) => {
  const project = new Project(t);
  project.write("shared.txt", "idea\n");
  project.git("stash", "-q");
  await meanwhile(project, () => project.git("stash", "pop", "-q"), FEATURE);
  assert.equal(project.git("stash", "list"), "");
});

test("what the setup, a step or the test left running ends with the worktree", async (t) => {
  const project = new Project(t);
  const leave = (number) => `nohup sleep ${number} >/dev/null 2>&1 & ${FEATURE}`;
  await ends(0, project.sandboxed({ setup: `${leave(901)}; rm feature`, command: leave(902), test: leave(903) }));
  assert.deepEqual(await project.processes(/sleep 90/), []);
});

test("TEA_BASE shows the task's own change, also in the test on a branch that has moved", async (t) => {
  const project = new Project(t);
  const start = project.git("rev-parse", "HEAD");
  const note = 'echo $TEA_BASE $(git diff --name-only "$TEA_BASE") >> "$RIG/ran"';
  await meanwhile(project, () => commitFiles(project, { sibling: "x" }), `${FEATURE}; ${COMMIT} one; ${note}`, {
    test: note,
  });
  const moved = project.git("rev-parse", "main~1");
  assert.deepEqual(project.ran(), ["step", `${start} feature`, `${start} feature`, `${moved} feature`]);
});

for (const into of ["", "into=work"])
  test(`stories that their agents tick are not given out again${into && ", on a run's own branch"}`, async (t) => {
    const project = new Project(t);
    const story = (title) => `---\ntitle: ${title}\n---\n- [ ] works\n`;
    commitFiles(project, { "stories/a.md": story("Export"), "stories/b.md": story("Import") });
    const agent = `${step("agent")}; echo "- [x] done" >> {{ story }}`;
    const each = { foreach: "story=stories/*.md", prompt_file: "{{ story }}", agent, sandbox: "worktree" };
    await ends(1, project.runPlan(dot({ each, last: 'cat "$RIG/mended"' }, `each -> last; ${into}`), NOBODY));
    project.write("../mended", "");
    await ends(0, project.tea(["resume", ...NOBODY]));
    assert.deepEqual(project.ran(), ["agent", "agent"]);
    const titles = subjectsOn(project, into ? "work" : "main").map((subject) => subject.split(": ").at(-1));
    assert.deepEqual(titles.sort(), ["Export", "Import", "Work", "Work"]);
  });

for (const [deed, command] of Object.entries({
  "fast-forwards to main": "git merge -q main",
  "makes a branch at main": "git switch -qc other main",
}))
  test(`a step that ${deed} can edit what is new there`, async (t) => {
    const project = new Project(t);
    const act = () => commitFiles(project, { "shared.txt": "two\n" });
    await meanwhile(project, act, `${command}; ${FEATURE}; echo three > shared.txt`);
    assert.equal(project.read("shared.txt"), "three\n");
  });

test("a branch of the user's that a step switches to is neither moved nor merged", async (t) => {
  const project = new Project(t);
  project.git("switch", "-qc", "private");
  commitFiles(project, { draft: "x" });
  const before = project.git("rev-parse", "private");
  project.git("switch", "-q", "main");
  await project.sandboxed({ command: `git switch -q private; ${FEATURE}` });
  assert.equal(project.git("rev-parse", "private"), before);
  assert.equal(historyOf(project, "draft"), "");
});

test("in a sparse checkout, a new file outside the cone is merged and the others there stay", async (t) => {
  const project = new Project(t);
  commitFiles(project, { "app/main": "x", "lib/old": "x" });
  project.git("sparse-checkout", "set", "app");
  const act = () => commitFiles(project, { "app/sibling": "x" });
  await meanwhile(project, act, `${FEATURE}; mkdir -p lib; touch lib/new`, { test: "test -f lib/new" });
  assert.deepEqual(filesOn(project), ["app/main", "app/sibling", "feature", "lib/new", "lib/old", "shared.txt"]);
});

for (const flag of ["skip-worktree", "assume-unchanged"])
  test(`an edit of the same size that a step hides with ${flag} is merged`, async (t) => {
    const project = new Project(t);
    const command = `git update-index --${flag} shared.txt; echo two > shared.txt; ${FEATURE}`;
    await ends(0, project.sandboxed({ command, test: "grep -q two shared.txt" }));
    assert.equal(project.git("show", "main:shared.txt"), "two");
  });

test("the user's stash is not merged after a step's git stash apply", async (t) => {
  const project = new Project(t);
  for (const idea of ["older", "newer"]) {
    project.write("shared.txt", `${idea}\n`);
    project.write(`${idea}.txt`, "private\n");
    project.git("stash", "push", "-qum", idea);
  }
  const list = () => project.git("stash", "list", "--format=%H %gs");
  const before = list();
  await ends(0, project.sandboxed({ command: `git stash apply; ${FEATURE}` }));
  assert.equal(list(), before);
  assert.equal(project.git("diff", "--name-only", "main~1", "main"), "feature");
});

for (const [where, settings] of Object.entries({
  "a new file in a folder of the setup": { setup: "mkdir lib", command: "echo good > lib/a" },
  "an edit of the setup's file": { setup: "mkdir lib; echo bad > lib/a", command: "echo good > lib/a" },
  "an edit of a copied file": { copy: "lib/a", command: "echo good > lib/a" },
  "a package that only it installed": { command: "mkdir node_modules; echo good > node_modules/a" },
}))
  test(`a test does not pass on what a step left as ${where}`, async (t) => {
    const project = new Project(t);
    commitFiles(project, { ".gitignore": "lib/\nnode_modules/\n" });
    project.write("lib/a", "bad\n");
    const [command, test] = [`${settings.command}; ${FEATURE}`, "grep -qs good lib/a node_modules/a"];
    const { said } = await ends(1, project.sandboxed({ ...settings, command, test }));
    assert.match(said, /The test ran without node_modules|The changes to lib\/a were undone/);
    assert.ok(!project.exists("feature"));
    const folder = /kept in (\S+)/.exec(said)?.[1] ?? project.worktrees()[0];
    assert.equal(project.read(`${folder}/lib/a`) + project.read(`${folder}/node_modules/a`), "good\n");
  });

test("a package that a step installs and declares is merged, and a cache causes no second setup", async (t) => {
  const project = new Project(t);
  commitFiles(project, { ".gitignore": "node_modules/\n", wanted: "a\n" });
  const install = "mkdir -p node_modules/.cache; for p in $(cat wanted); do touch node_modules/$p; done";
  const setup = step("setup", install);
  await ends(0, project.sandboxed({ setup, command: `echo b >> wanted; ${install}`, test: "test -e node_modules/b" }));
  assert.deepEqual(project.ran(), ["setup", "setup"]);
  const command = `${FEATURE}; touch node_modules/.cache/x`;
  await ends(0, project.sandboxed({ setup, command, test: "touch node_modules/b" }));
  assert.equal(project.ran().length, 3);
});

test("a test does not pass because a step has deleted a copied file", async (t) => {
  const project = new Project(t);
  commitFiles(project, { ".gitignore": ".env\n" });
  project.write(".env", "A=bad\n");
  await ends(1, project.sandboxed({ copy: ".env", command: `rm .env; ${FEATURE}`, test: "test ! -e .env" }));
});

const INSTALLING = {
  setup: "mkdir -p deps; for p in $(cat requirements.txt); do test $p != bad || exit 1; touch deps/$p; done",
  test: "for p in $(cat uses*); do test -e deps/$p || exit 1; done",
};

for (const [deed, theirs, command, code] of [
  ["drops a package that is used", {}, "echo > requirements.txt", 1],
  ["declares a package and uses it", {}, "echo c | tee uses-c >> requirements.txt", 0],
  ["uses a package that the branch drops", { "requirements.txt": "a\n" }, "echo b > uses-b", 1],
  ["meets a package that the branch adds", { "requirements.txt": "a b c\n", "uses-c": "c\n" }, FEATURE, 0],
])
  test(`the test has the setup of the files that it judges, when a task ${deed}`, async (t) => {
    const project = new Project(t);
    commitFiles(project, { ".gitignore": "deps/\n", "requirements.txt": "a b\n", uses: "a\n" });
    const running = project.start(taskWords(task(`${held("step")}; ${command}`, INSTALLING)));
    await project.started("step");
    commitFiles(project, { sibling: "x", ...theirs });
    project.finish("step");
    await ends(code, running);
  });

test("a setup that a step has broken goes to the fix", async (t) => {
  const project = new Project(t);
  commitFiles(project, { ".gitignore": "deps/\n", "requirements.txt": "a\n", uses: "a\n" });
  const [command, fix] = ["echo a bad > requirements.txt", "echo a good > requirements.txt"];
  await ends(0, project.sandboxed({ ...INSTALLING, command, fix }));
  assert.equal(project.read("requirements.txt"), "a good\n");
});
