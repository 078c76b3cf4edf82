import assert from "node:assert/strict";
import { test } from "node:test";
import { ADAPTERS } from "../../src/agent/adapters/adapters.ts";
import { resetTimeIn, troubleIn } from "../../src/agent/adapters/trouble.ts";
import { LineSplitter } from "../../src/agent/run-turn.ts";
import { sandboxExecWords } from "../../src/agent/sandbox.ts";
import { eventLines } from "../../src/agent/show-event.ts";

test("lines are whole however the chunks fall, and a long one is cut", () => {
  const lines = [];
  const splitter = new LineSplitter((line) => lines.push(line), 8);
  for (const byte of Buffer.from("é😀\r\n\n0123456789\nend")) splitter.write(Buffer.of(byte));
  splitter.end();
  assert.deepEqual(lines, ["é😀", "", "01234567", "end"]);
});

test("no escape sequence of an agent's is shown", () => {
  const text = "a\x1b]0;title\x07\x1b[2J\x9b\x07b";
  assert.deepEqual(eventLines({ kind: "text", text: `${text}\r\nc` }), ["ab", "c"]);
  assert.deepEqual(eventLines({ kind: "unknown", line: text }), ["ab"]);
  assert.deepEqual(eventLines({ kind: "tool", name: text, summary: "x\ny" }), ["> ab x y"]);
  assert.deepEqual(eventLines({ kind: "denial", what: text }), ["! Denied: ab"]);
});

test("the time when a limit lifts is read from prose", () => {
  const now = new Date(2026, 11, 26, 8, 0).getTime();
  for (const [text, expected] of [
    ["or try again at 9:07 AM.", new Date(2026, 11, 26, 9, 8).getTime()],
    ["Try again at 12:30 PM", new Date(2026, 11, 26, 12, 31).getTime()],
    ["try again at Jan 2nd, 2027 12:05 AM.", new Date(2027, 0, 2, 0, 6).getTime()],
    ["try again in 1 day 2 hours 5 minutes.", now + 93_900_000],
    ["Your quota will reset after 1h2m3s.", now + 3_723_000],
    ["Please retry in 1.5s.", now + 1500],
    ["try again in 20ms", now + 20],
    ["try again later", undefined],
  ])
    assert.equal(resetTimeIn(text, now), expected, text);
});

test("an empty account is no limit to wait for", () => {
  assert.equal(troubleIn("insufficient_quota", 429).cause, "error");
  assert.equal(troubleIn("This API key is past its rate limit").kind, "limit");
});

test("a screen opens the conversation, and its first message is never a flag", async () => {
  const choices = { conversation: { id: "ID" }, permissions: "all", args: [], cwd: "/", screen: { prompt: "-x" } };
  const words = async (preset) => (await ADAPTERS[preset].launch(choices, { PATH: "" })).args.join(" ");
  assert.equal(await words("claude"), "--dangerously-skip-permissions --resume ID -- -x");
  assert.equal(await words("codex"), "resume ID --no-daemon --dangerously-bypass-approvals-and-sandbox -- -x");
  assert.equal(await words("gemini"), "--skip-trust --yolo --resume ID --prompt-interactive=-x");
  assert.equal(await words("opencode"), "--prompt=-x --auto -s ID");
});

test("on macOS, no path is a part of the sandbox's profile", () => {
  const words = sandboxExecWords([
    ['/a") (allow', "read"],
    ["/a/b", "write"],
  ]);
  assert.deepEqual(words.slice(0, -1), ["-D", 'P0=/a") (allow', "-D", "P1=/a/b", "-p"]);
  assert.match(
    words.at(-1),
    /\(deny file-write\*\) .*\(deny file-write\* \(subpath \(param "P0"\)\)\) \(allow file-write\* \(subpath \(param "P1"\)\)\)$/,
  );
});
