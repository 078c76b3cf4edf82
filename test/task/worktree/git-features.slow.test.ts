import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot, until } from "../../rig.ts";
import { Project, taskWords } from "../project.ts";
import { commitFiles, ends, filesOn, held, NOBODY, needs, task } from "../scenes.ts";

const [major = 0, minor = 0] = (/\d+\.\d+/.exec(execFileSync("git", ["version"], { encoding: "utf8" }))?.[0] ?? "")
  .split(".")
  .map(Number);
const REFTABLE = { skip: major === 2 && minor < 46 && "needs git 2.46 or later" };

for (const branch of ["main", "work"])
  test(
    `with git-crypt, steps see plain text and ${branch} gets none`,
    needs("git-crypt", "git-crypt", "version"),
    async (t) => {
      const project = new Project(t);
      project.git("crypt", "init");
      commitFiles(project, { ".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "a.secret": "made up\n" });
      const adding = (name) => task(`cp a.secret ${name}.secret`, { test: `grep -q "made up" ${name}.secret` });
      const plan = dot(
        { b: adding("b"), c: adding("c"), check: "grep -q made b.secret && grep -q made c.secret" },
        "{b c} -> check",
      );
      await ends(0, project.runPlan(plan, branch === "main" ? NOBODY : ["--into", branch, ...NOBODY]));
      for (const name of ["b", "c"])
        assert.match(project.git("cat-file", "blob", `${branch}:${name}.secret`), /^.GITCRYPT/);
    },
  );

test("with a reftable, tasks are merged side by side into a run's own branch", REFTABLE, async (t) => {
  const project = new Project(t);
  project.git("refs", "migrate", "--ref-format=reftable");
  const nodes = { a: task("touch a"), b: task("touch b"), c: task("touch c"), check: "cat a b c" };
  await ends(0, project.runPlan(dot(nodes, "into=work; {a b c} -> check"), NOBODY));
  assert.deepEqual(filesOn(project, "work"), ["a", "b", "c", "shared.txt"]);
});

test("with a reftable, a merge waits for the lock of another git", REFTABLE, async (t) => {
  const project = new Project(t);
  project.git("refs", "migrate", "--ref-format=reftable");
  const env = { GIT_TRACE2: project.path("../trace") };
  const running = project.start(taskWords(task(`touch feature; ${held("step")}`)), { env });
  await project.started("step");
  const lock = project.write(".git/reftable/tables.list.lock", "");
  project.finish("step");
  await until(() => /error .*cannot lock/.test(project.read("../trace")) || running.child.exitCode !== null);
  rmSync(lock);
  await ends(0, running);
  assert.ok(project.exists("feature"));
});
