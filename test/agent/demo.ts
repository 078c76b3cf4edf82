// What the demo of fixtures/agents must leave behind.
import assert from "node:assert/strict";

export async function assertMerged(rig, cwd) {
  const shell = async (script) => (await rig.spawn("sh", ["-c", script], { cwd }).done).stdout;
  assert.equal(await shell("git ls-files | xargs"), "FEATURES check.sh farewell.sh greeting.sh plan.dot sum.sh\n");
  assert.equal(await shell("sort FEATURES | xargs; sh sum.sh 2 3"), "checks farewell greeting\n5\n");
  assert.equal(await shell("git status --porcelain; git branch --list 'tea/*'"), "");
}
