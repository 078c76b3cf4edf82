// streams/ holds what the real CLIs printed against the scripted model, at 1000 tokens in and 50 out for each reply.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { TurnReader } from "../../src/agent/turn-reader.ts";
import { PRESETS } from "../../src/text/presets.ts";
import { addUsage, NO_USAGE } from "../../src/text/usage.ts";

function replay(preset, name, code, conversation = undefined) {
  const events = [];
  const reader = new TurnReader({ preset, conversation, onEvent: (event) => events.push(event) });
  const stream = readFileSync(new URL(`streams/${preset}-${name}.jsonl`, import.meta.url), "utf8");
  for (const line of stream.trim().split("\n")) reader.stdout(line);
  const ending = reader.ending(code);
  const of = (kind) => events.filter((event) => event.kind === kind);
  const usage = of("usage").reduce((sum, event) => addUsage(sum, event.usage), NO_USAGE);
  return { ending, of, usage, conversation: of("conversation").at(-1)?.conversation };
}

const COST_OF_A_REPLY = { claude: 0.0025, opencode: 0.00375 };

for (const preset of PRESETS) {
  test(`${preset}: work, and a resume whose totals are not counted twice`, () => {
    const cost = COST_OF_A_REPLY[preset];
    const work = replay(preset, "work", 0);
    assert.deepEqual(work.ending, { kind: "done", answer: "Done." });
    assert.deepEqual([work.of("tool").map(({ summary }) => summary), work.of("unknown")], [["echo hi > f"], []]);
    assert.deepEqual(work.usage, { input_tokens: 2000, output_tokens: 100, cost_usd: cost && cost * 2 });
    assert.deepEqual(replay(preset, "resume", 0, work.conversation).usage, {
      input_tokens: 1000,
      output_tokens: 50,
      cost_usd: cost,
    });
  });

  test(`${preset}: a bad key`, () => assert.equal(replay(preset, "key", 1).ending.cause, "key"));
}

for (const preset of ["claude", "gemini", "opencode"])
  test(`${preset}: a denial is told once`, () => assert.equal(replay(preset, "read", 0).of("denial").length, 1));

for (const preset of ["claude", "codex", "gemini"]) {
  test(`${preset}: a usage limit and a full context`, () => {
    const { ending } = replay(preset, "limit", 1);
    assert.deepEqual([ending.kind, typeof ending.until], ["limit", "number"]);
    assert.equal(replay(preset, "context", 1).ending.cause, "context");
  });
}

test("opencode is not left to wait at a limit", () => {
  const reader = new TurnReader({ preset: "opencode", onEvent() {} });
  const logged = (small) =>
    `timestamp=T level=ERROR message="stream error" small=${small} agent=build error.error="AI_APICallError: rate limit"`;
  reader.stderr(logged(true));
  assert.equal(reader.account.givenUp, false);
  reader.stderr(logged(false));
  assert.deepEqual([reader.account.givenUp, reader.ending(undefined).kind], [true, "limit"]);
});

function endingOf(preset, events) {
  const reader = new TurnReader({ preset, onEvent: () => undefined });
  for (const event of events) reader.stdout(JSON.stringify(event));
  return reader.ending(0);
}

for (const preset of PRESETS)
  test(`${preset}: a stream that is cut anywhere before its end is no success, whatever the exit code`, () => {
    const stream = readFileSync(new URL(`streams/${preset}-work.jsonl`, import.meta.url), "utf8");
    const events = stream
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    for (let length = 1; length < events.length; length++)
      assert.equal(endingOf(preset, events.slice(0, length)).cause, "cut", `after ${length}`);
  });

const result = (more) => ({ type: "result", subtype: "success", status: "success", ...more });
const said = { type: "message", role: "assistant", content: "First this." };

for (const [preset, cause, events] of [
  ["claude", "hook", [result({ terminal_reason: "hook_stopped" })]],
  ["claude", "unsent", [result({ num_turns: 0, result: "Blocked by hook" })]],
  ["claude", "cut", [result({ terminal_reason: "aborted_tools" })]],
  ["claude", "cut", [result({ stop_reason: "max_tokens" })]],
  ["claude", "cut", [result({ result: "Done" }), { type: "user", isReplay: true }]],
  ["codex", "unsent", [{ type: "turn.completed", usage: { input_tokens: 0 } }]],
  ["gemini", "loop", [said, { type: "error", message: "Loop detected, stopping execution" }, result()]],
  ["gemini", "unsent", [{ type: "init" }, result()]],
  ["gemini", "cut", [said, { type: "tool_use", tool_name: "replace" }, result()]],
  [
    "opencode",
    "refusal",
    [{ type: "tool_use", part: { tool: "read", state: { error: "The user rejected permission" } } }],
  ],
])
  test(`${preset}: a turn that calls itself a success fails as ${cause}: ${JSON.stringify(events.at(-1))}`, () => {
    const ending = endingOf(preset, events);
    assert.deepEqual([ending.kind, ending.cause], ["failed", cause]);
    assert.ok(ending.remedy);
  });

test("keep_alive is no output", () => {
  const reader = new TurnReader({ preset: "claude", onEvent: assert.fail });
  reader.stdout('{"type":"keep_alive"}');
  assert.ok(reader.recognised);
});
