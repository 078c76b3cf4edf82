import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { AgentRig, NO_REAL_AGENTS } from "./real-agents.ts";

async function turn(t, script, choices) {
  const rig = await AgentRig.open(t, script);
  const driver = fileURLToPath(new URL("one-turn.ts", import.meta.url));
  const { stdout } = await rig.spawn(process.execPath, [
    "--import",
    import.meta.resolve("tsx"),
    driver,
    JSON.stringify(choices),
  ]).done;
  return JSON.parse(stdout).ending;
}

test("claude answers a message that comes as its turn ends", { skip: NO_REAL_AGENTS }, async (t) => {
  const script = ({ prompt }) => ({ say: prompt === "Work" ? "First." : "Second." });
  assert.deepEqual(await turn(t, script, { preset: "claude", message: "More" }), { kind: "done", answer: "Second." });
});

test("opencode does not wait out a usage limit", { skip: NO_REAL_AGENTS }, async (t) => {
  assert.equal((await turn(t, () => ({ fail: "usage limit", seconds: 7200 }), { preset: "opencode" })).kind, "limit");
});
