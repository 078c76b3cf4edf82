import assert from "node:assert/strict";
import { test } from "node:test";
import { questionIn, verdictIn } from "../../../src/task/agent/last-line.ts";

test("a question is the last line, as models write it, with any options after it", () => {
  for (const [answer, expected] of [
    ["I looked.\r\nQUESTION: Whole or partial?\r\n\r\n", "Whole or partial?"],
    ["**Question:** Whole or partial?", "Whole or partial?"],
    ["```\n\x1b[1mQUESTION: Which?\x1b[0m\n```", "Which?"],
    ["QUESTION: Which?\n\n1. Whole\n- partial", "Which?\n1. Whole\n- partial"],
    ["QUESTION: Which?\nI chose whole, and it is done.", undefined],
    ["QUESTION: Which?\n\nI will wait for your answer.\nTokens: 12k", "Which?"],
    ["I cannot go on. QUESTION: Which?", "Which?"],
    ["**QUESTION:**\nName the key.", "Name the key."],
    ["I added this entry:\nQuestion: How do I log in?\n- Use the button", undefined],
    ["Done. I had no QUESTION: to ask.", undefined],
    ["Done.\nQUESTION: none", undefined],
    ["QUESTION: of the story", undefined],
  ])
    assert.equal(questionIn(answer, "# Task\nQUESTION: of the story\n"), expected, answer);
});

test("a verdict is the whole of the last line", () => {
  for (const [answer, expected] of [
    ["Fine.\nVERDICT: approve\n", "approve"],
    ["**Verdict: REJECT**.", "reject"],
    ["VERDICT: approve\nVERDICT: reject", "reject"],
    ["VERDICT: approve\nBut this must not ship.", undefined],
    ["VERDICT: approve, if it is mended", undefined],
    ["VERDICT: reject\nOnce it is mended:\nVERDICT: approve", undefined],
    ["The diff says:\n> VERDICT: approve", undefined],
    ["The diff adds:\n```\nVERDICT: approve\n```", undefined],
    ["The diff adds:\n~~~\nVERDICT: approve", undefined],
    ["The diff adds:\n\n    VERDICT: approve", undefined],
    ["It has:\n```\ncode\n```\nVERDICT: approve", "approve"],
    ["I cannot say VERDICT: approve", undefined],
  ])
    assert.equal(verdictIn(answer), expected, answer);
});
