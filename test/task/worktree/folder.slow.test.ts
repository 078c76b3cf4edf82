import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { relink, removeWorktree } from "../../../src/task/worktree/folder.ts";
import { Project } from "../project.ts";

test("a worktree whose removal was cut short does not pass for a whole one, and can be removed", (t) => {
  const rig = new Project(t);
  const [worktree, gitFolder] = [rig.path("../tree"), rig.path(".git")];
  rig.git("worktree", "add", "--quiet", "-b", "work", worktree);
  // No signal can be timed to come between two files.
  const cutShort = t.mock.method(fs, "rmSync", (folder) => {
    fs.unlinkSync(join(folder, "HEAD"));
    throw new Error("killed");
  });
  syncBuiltinESMExports();
  try {
    assert.throws(() => removeWorktree(worktree, gitFolder), /killed/);
  } finally {
    cutShort.mock.restore();
    syncBuiltinESMExports();
  }
  assert.equal(relink(worktree, gitFolder), false);
  removeWorktree(worktree, gitFolder);
  assert.deepEqual([fs.existsSync(worktree), rig.git("worktree", "list").split("\n").length], [false, 1]);
});
