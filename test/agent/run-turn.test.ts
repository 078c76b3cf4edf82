// Scripts that bear a preset's name stand in for the CLI.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { startTurn } from "../../src/agent/run-turn.ts";
import { PRESETS } from "../../src/text/presets.ts";

function turnOf(
  t,
  preset,
  script,
  { onEvent = (_event, _turn) => {}, signal = undefined, path = "/usr/bin:/bin" } = {},
) {
  const folder = mkdtempSync(join(tmpdir(), "tea-turn-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  if (script) writeFileSync(join(folder, preset), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const events = [];
  const streamFile = join(folder, "stream");
  const turn = startTurn({
    preset,
    prompt: 'say "é"\n$(twice)',
    permissions: "edit",
    args: [],
    streamFile,
    scratchFolder: folder,
    child: { tag: `test-${process.pid}`, cwd: folder, env: { PATH: `${folder}:${path}` }, signal },
    onEvent(event) {
      events.push(event);
      onEvent(event, turn);
    },
  });
  return { ...turn, events, stream: () => readFileSync(streamFile, "utf8") };
}

const INIT = `echo '{"type":"system","subtype":"init","session_id":"s"}'`;

for (const preset of PRESETS) {
  test(`a script named ${preset} gets the plain prompt, and its exit code decides`, async (t) => {
    const turn = turnOf(t, preset, "cat; echo warning >&2");
    assert.deepEqual(await turn.ended, { kind: "done", answer: 'say "é"\n$(twice)' });
    assert.equal(turn.stream(), 'say "é"\n$(twice)');
    assert.ok(turn.events.some(({ line }) => line === "warning"));
    assert.equal(turn.say("late"), false);
    assert.deepEqual(await turnOf(t, preset, "echo 'rate limit' >&2; exit 7").ended, { kind: "exited", code: 7 });
  });
}

test("a crash and a missing program are told apart", async (t) => {
  const crash = await turnOf(t, "claude", `${INIT}; echo 'out of memory' >&2; kill -9 $$`).ended;
  assert.deepEqual([crash.cause, crash.message], ["crash", "claude crashed: exit code 137, after out of memory"]);
  const missing = await turnOf(t, "codex", "", { path: "/nowhere" }).ended;
  assert.equal(missing.cause, "missing");
  assert.match(missing.remedy, /npm install -g @openai\/codex/);
});

test("a signal stops a turn", async (t) => {
  const stop = new AbortController();
  const turn = turnOf(t, "claude", `${INIT}; sleep 600`, { signal: stop.signal, onEvent: () => stop.abort() });
  assert.deepEqual(await turn.ended, { kind: "stopped" });
  assert.deepEqual(await turnOf(t, "claude", "sleep 600", { signal: stop.signal }).ended, { kind: "stopped" });
});

test("a message is written while the turn runs, and refused once it is over", async (t) => {
  const result = `echo '{"type":"result","subtype":"success","result":"ok"}'`;
  const heard = [];
  const turn = turnOf(
    t,
    "claude",
    `# --input-format\nread -r a; ${INIT}; read -r b; echo "$b" >&2; ${result}; cat; echo over`,
    {
      onEvent(event, { say }) {
        if (event.kind === "conversation" || event.line === "over") heard.push(say("also this"));
      },
    },
  );
  assert.deepEqual(await turn.ended, { kind: "done", answer: "ok" });
  assert.deepEqual(heard, [true, false]);
  assert.ok(turn.events.some(({ line }) => line?.includes('"content":"also this"')));
});
