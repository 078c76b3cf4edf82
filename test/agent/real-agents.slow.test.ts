import assert from "node:assert/strict";
import { test } from "node:test";
import { AgentRig, NO_REAL_AGENTS } from "./real-agents.ts";
import { steps } from "./scripted-model.ts";

test("what the rig starts, in tmux too, has no network but loopback", { skip: NO_REAL_AGENTS }, async (t) => {
  const rig = await AgentRig.open(t, steps());
  const list = "echo devices $(sed -n 's/:.*//p' /proc/net/dev).";
  assert.equal((await rig.spawn("sh", ["-c", list]).done).stdout, "devices lo.\n");
  const terminal = rig.terminal();
  terminal.type(list);
  await terminal.shows(/devices lo\./);
});
