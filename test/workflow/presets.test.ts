import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import { fixture, Rig } from "../rig.ts";
import { runWorkflow, withInput } from "./run.ts";

const CODEX = `#!/bin/sh
echo "$*" >> "$RIG/ran"
echo '{"type":"thread.started","thread_id":"T"}'
case $(cat) in
  hang) sleep 600 ;;
  key) echo '{"type":"turn.failed","error":{"message":"unexpected status 401"}}'; exit 1 ;;
esac
echo '{"type":"item.completed","item":{"type":"agent_message","text":"VERDICT: PASS"}}'
echo '{"type":"turn.completed","usage":{"input_tokens":7,"output_tokens":2}}'
`;

function project(t) {
  const rig = new Rig(t);
  rig.env.PATH = `${dirname(rig.write("agents/codex", CODEX, 0o755))}:${rig.env.PATH}`;
  return rig;
}

const call = (name, more = {}) => ({
  name,
  uses: "llm.call",
  with: { shell_provider: "codex", permissions: "read", messages: [{ role: "user", content: name }], ...more },
  output: name,
});

test("llm.call with permissions goes through the adapter", async (t) => {
  const rig = project(t);
  const { result } = await runWorkflow(rig, {
    nodes: [call("good", { model: "m" }), call("key"), call("hang", { timeout: 0.2 })],
  });
  assert.deepEqual(result.good, {
    content: "VERDICT: PASS",
    usage: { input_tokens: 7, output_tokens: 2 },
    session: "T",
    denials: [],
    provider: "shell",
    shell_provider: "codex",
  });
  assert.match(rig.ran()[0], /^exec --json .*-s read-only .*-m m -$/);
  assert.deepEqual([result.key.success, result.key.cause], [false, "key"]);
  assert.equal(result.hang.error, "codex timed out after 0.2s");
});

test("permissions that cannot be kept are refused before anything runs", async (t) => {
  const rig = project(t);
  const settings = { shell_providers: { own: { command: "cat" } } };
  for (const more of [{ permissions: "raed" }, { shell_provider: "own" }]) {
    const { code, stderr } = await runWorkflow(rig, { settings, nodes: [call("first"), call("second", more)] });
    assert.deepEqual([code, rig.ran()], [2, []]);
    assert.match(stderr, /permissions (is read, edit or all|needs a preset)/);
  }
});

test("a bare name in TEA_AGENT is the preset", async (t) => {
  const rig = project(t);
  rig.write("docs/stories/1.2.md", "# Story\n");
  const words = ["run", fixture("workflows/bmad-story-development.yaml"), ...withInput({ arg: "1.2" })];
  const { code, stderr } = await rig.tea(words, { env: { TEA_AGENT: "codex" } });
  assert.equal(code, 0, stderr);
  assert.match(rig.ran()[0], /-s workspace-write/);
  assert.doesNotMatch(stderr, /thread\.started/);
});
