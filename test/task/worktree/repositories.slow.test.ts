// Worktrees in repositories as people really set them up.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { Project, step } from "../project.ts";

const MEANWHILE = '(cd "$RIG/work"; echo mine > shared.txt; git commit -qam Meanwhile)';

test("tea debug names an open conflict, and one resolved by hand keeps the branch's first parents", async (t) => {
  const rig = new Project(t);
  const task = { command: `echo task > shared.txt; ${MEANWHILE}`, test: "true" };
  await rig.sandboxed(task);
  for (const idle of ["true", "git merge main; git add -A"]) {
    const { code, stderr } = await rig.tea(["debug", "--debugger", idle]);
    assert.deepEqual([code, /conflict is not resolved/.test(stderr)], [1, true]);
  }
  assert.match((await rig.sandboxed(task)).stderr, /conflict with main/);
  assert.equal((await rig.tea(["debug", "--debugger", "echo both > shared.txt; git commit -qam Both"])).code, 0);
  assert.equal((await rig.sandboxed(task)).code, 0);
  assert.equal(rig.git("log", "--first-parent", "--format=%s"), "task\nMeanwhile\nWork");
});

const skip = spawnSync("ssh-keygen", ["-?"]).error && "ssh-keygen is missing";
test("a commit on a branch that has moved is signed, and has what a hook added to its message", { skip }, async (t) => {
  const rig = new Project(t);
  spawnSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", rig.path("../key")]);
  const [major, minor] = rig.git("version").match(/\d+/g).map(Number);
  if (major === 2 && minor < 34) return t.skip("this git cannot sign with ssh");
  rig.git("config", "gpg.format", "ssh");
  rig.git("config", "user.signingKey", rig.path("../key"));
  rig.git("config", "commit.gpgSign", "yes");
  rig.hook("commit-msg", 'printf "\\n\\nChecked: yes\\n" >> "$1"');
  assert.equal((await rig.sandboxed({ command: `touch new; ${MEANWHILE}` })).code, 0);
  assert.match(rig.git("cat-file", "commit", "main"), /^gpgsig[\s\S]*^task\n\nChecked: yes$/m);
});

test("hooks in an ignored folder judge tea's commits and a step's own", async (t) => {
  const rig = new Project(t);
  rig.write(".husky/_/.gitignore", "*\n");
  rig.write(".husky/_/pre-commit", "#!/bin/sh\n! git diff --cached | grep -q SECRET\n", 0o755);
  rig.git("config", "core.hooksPath", ".husky/_");
  assert.match(
    (await rig.sandboxed({ command: "echo SECRET > a; git add a; git commit -m a || true" })).stderr,
    /git commit failed/,
  );
  assert.equal((await rig.sandboxed({ command: "touch b" })).code, 0);
  assert.equal(rig.git("ls-files"), "b\nshared.txt");
});

test("no setting hides work in a submodule, and a merge does not move one back", async (t) => {
  const rig = new Project(t);
  const lib = new Project(t);
  for (const setting of ["protocol.file.allow always", "diff.ignoreSubmodules all", "status.showUntrackedFiles no"])
    rig.git("config", "--global", ...setting.split(" "));
  rig.git("submodule", "-q", "add", "-b", "main", lib.cwd, "lib");
  rig.commit();
  const init = "git submodule -q update --init";
  for (const command of [`${init}; touch lib/new`, "touch lib/new"])
    assert.match((await rig.sandboxed({ command })).stderr, /a merge would lose/);
  lib.write("newer", "");
  lib.commit();
  const bump = `cd "$RIG/work"; tea task --sandbox worktree --command '${init} --remote'`;
  const { code, stdout, stderr } = await rig.sandboxed({ command: `${init}; touch new; ${bump}`, test: "ls lib" });
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^newer$/m);
  assert.equal(rig.git("rev-parse", "main:lib"), lib.git("rev-parse", "HEAD"));
});

test("a test sees only its worktree, whatever variables it inherits, and a read-only folder is removed", async (t) => {
  const rig = new Project(t);
  rig.write("bin/which-one", "#!/bin/sh\nexit 1\n", 0o755);
  rig.write(".gitignore", "node_modules\ncache\n");
  rig.commit();
  rig.write("node_modules/outer.js", "");
  rig.write("draft", "");
  rig.git("add", "draft");
  const env = {
    GIT_DIR: rig.path(".git"),
    GIT_INDEX_FILE: rig.path(".git/index"),
    PATH: `${rig.path("bin")}:${rig.env.PATH}`,
  };
  const command =
    "echo '#!/bin/sh' > bin/which-one; git commit -qam Own; mkdir -p cache/a; touch cache/a/b; chmod -R a-w cache";
  const { code, stderr } = await rig.sandboxed({ command, test: `which-one && ! node -e 'require("outer")'` }, { env });
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    [
      rig.git("status", "--porcelain"),
      rig.git("log", "--format=%s", "-1"),
      rig.exists(/Working in (.*), on/.exec(stderr)[1]),
    ],
    ["A  draft", "Own", false],
  );
});

test("a task outlasts git clean and a rename, and a copy of the project leaves its worktree alone", async (t) => {
  const rig = new Project(t);
  const task = { command: step("implement", "echo two >> shared.txt"), test: 'git status && test -e "$RIG/ok"' };
  await rig.sandboxed(task);
  rig.git("clean", "-xffd");
  rig.write("../ok", "");
  cpSync(rig.cwd, rig.path("../copy"), { recursive: true });
  assert.equal((await rig.sandboxed(task, { cwd: rig.path("../copy") })).code, 0);
  rig.rename("renamed");
  assert.equal((await rig.sandboxed(task)).code, 0);
  assert.deepEqual(
    [rig.ran(), rig.read("shared.txt"), rig.worktrees()],
    [["implement", "implement"], "one\ntwo\n", []],
  );
});

test("a git that is too old is refused before anything runs", async (t) => {
  const rig = new Project(t);
  rig.write("../bin/git", "#!/bin/sh\necho git version 2.25.1\n", 0o755);
  const { code, stderr } = await rig.runPlan(dot({ a: { command: "true", sandbox: "worktree" } }));
  assert.match(stderr, /needs git 2\.27 or later, and this is 2\.25\.1/);
  assert.equal(code, 2);
});
