import assert from "node:assert/strict";
import { test } from "node:test";
import { askShell, runTool } from "../../../src/system/processes/tool.ts";
import { Rig } from "../../rig.ts";

test("tea's own tools lead a process group, so that Ctrl-C does not reach them", async () => {
  const script = "kill -0 -$$ && echo leader";
  assert.equal(askShell(script), "leader\n");
  assert.equal((await runTool("/bin/sh", ["-c", script])).stdout, "leader");
});

const hitOnce = (rig, signal) => `/bin/mkdir '${rig.path("hit")}' && kill -${signal} $$; echo answer`;

for (const [name, ask] of Object.entries({
  runTool: async (script) => (await runTool("/bin/sh", ["-c", script])).stdout,
  askShell: (script) => askShell(script).trim(),
})) {
  test(`${name} starts a tool again that Ctrl-C has reached as it started`, async (t) => {
    assert.equal(await ask(hitOnce(new Rig(t), "INT")), "answer");
  });
}

test("a tool that a stop has ended is not started again", async (t) => {
  const { isOk, stdout } = await runTool("/bin/sh", ["-c", hitOnce(new Rig(t), "TERM")]);
  assert.deepEqual([isOk, stdout], [false, ""]);
});
