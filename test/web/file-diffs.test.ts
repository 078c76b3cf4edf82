import assert from "node:assert/strict";
import { chmodSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { filesOfPatch } from "../../src/web/file-diffs.ts";
import { Project } from "../task/project.ts";

test("a patch is split by file, whatever the files are called or hold", (t) => {
  const rig = new Project(t);
  for (const name of ["old name", "gone", "run"]) rig.write(name, `${name}\n`.repeat(9));
  rig.commit();
  rig.git("mv", "old name", "new\tnamé");
  rig.git("rm", "-q", "gone");
  chmodSync(rig.path("run"), 0o755);
  rig.write("a b/c b/d", "diff --git a/x b/x\n++ x\n\u202eevil\r\n");
  rig.write("image", "\0\x01");
  rig.write("long", "x\n".repeat(4000));
  symlinkSync("../elsewhere", rig.path("link"));
  rig.write("script", "x\n");
  chmodSync(rig.path("script"), 0o755);
  rig.git("add", "-A");
  const files = filesOfPatch(rig.git("diff", "--cached", "-M"));
  assert.deepEqual(
    files.map(({ path, change, added, removed, leftOut }) => [path, change, added, removed, leftOut].join("|")),
    [
      "a b/c b/d|new|3|0|0",
      "gone|deleted|0|9|0",
      "image|new, binary|0|0|0",
      "link|new, symbolic link|1|0|0",
      "long|new|4000|0|1001",
      "new\tnamé|renamed from old name|0|0|0",
      "run|mode 100755|0|0|0",
      "script|new, executable|1|0|0",
    ],
  );
  assert.equal(files[0].lines.at(-1), "+‹202E›evil");
});
