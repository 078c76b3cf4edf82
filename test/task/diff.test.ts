import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../src/system/processes/find-program.ts";
import { statOf } from "../../src/task/diff.ts";

const skip = findProgram("git") ? false : "git is not installed";

test("the summary of a patch names a file as it is written", { skip }, async () => {
  const [before, after] = ["a", "b"].map((side) => String.raw`"${side}/caf\303\251"`);
  const patch = `diff --git ${before} ${after}\nnew file mode 100644\n--- /dev/null\n+++ ${after}\n@@ -0,0 +1 @@\n+x\n`;
  assert.match(await statOf(Buffer.from(patch)), /^ café +\| +1 \+$/m);
});
