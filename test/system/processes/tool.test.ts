import assert from "node:assert/strict";
import { test } from "node:test";
import { askShell, runTool } from "../../../src/system/processes/tool.ts";

test("tea's own tools lead a process group, so that Ctrl-C does not reach them", async () => {
  const script = "kill -0 -$$ && echo leader";
  assert.equal(askShell(script), "leader\n");
  assert.equal((await runTool("/bin/sh", ["-c", script])).stdout, "leader");
});
