// A project as 0.3.0 left it: a failed run, a task that is half done, and the record of a success.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Rig, ROOT } from "../rig.ts";

async function unpacked(t) {
  const rig = new Rig(t);
  const { code } = await rig.spawn("tar", ["-xzof", join(ROOT, "test/stored/project-0.3.0.tar.gz")]).done;
  assert.equal(code, 0);
  // A resume goes back to the run's tmux server and temp folder, which must be this test's.
  const [id] = readdirSync(rig.path(".git/tea/runs"));
  const journal = `.git/tea/runs/${id}/journal.ndjson`;
  rig.write(journal, rig.read(journal).replace(/(?<="(?:socket|temp_folder)":")\/tmp\/[^/]+/g, rig.root));
  rig.write("../mended", "");
  return rig;
}

test("its unfinished task goes on from its test, and is merged", async (t) => {
  const rig = await unpacked(t);
  const { code, stderr } = await rig.tea(["resume"]);
  assert.deepEqual([code, rig.ran(), rig.read("work.txt")], [0, ["test"], "done\n"], stderr);
});

test("its success counts in a new run, until its source changes", async (t) => {
  const rig = await unpacked(t);
  const build = async () => (await rig.startWithResult(["run", "build"]).done).nodes.build;
  const { up_to_date, outputs } = await build();
  assert.deepEqual([up_to_date, outputs, rig.ran()], [true, { size: "3" }, []]);
  rig.write("source.txt", "two\n");
  assert.deepEqual([(await build()).run_reason, rig.ran()], ["source.txt changed", ["build"]]);
});
