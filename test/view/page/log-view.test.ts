import assert from "node:assert/strict";
import { test } from "node:test";
import { TimeScale } from "../../../src/view/page/time-scale.ts";
import { shownLog } from "../../../src/view/page-data/log-view.ts";

/** Lines that were drawn over are in brackets. */
const textOf = (output) =>
  shownLog(output)
    .map((piece) => (typeof piece === "string" ? piece : piece.drawnOver ? `[${piece.drawnOver}]` : piece[0]))
    .join("");

test("a log keeps every line, and what was drawn over in other words", () => {
  for (const [output, shown] of [
    ["plain\r\n\r\nlines\r\n", "plain\n\nlines"],
    ["wait |\b/\b-\bok\r\n", "wait ok"],
    ["⠋ one\x1b[2K\x1b[1G⠙ two\x1b[2K\x1b[1Gdone\r\n", "[⠋ one,⠙ two]done"],
    ["get 1%\rget 50%\rget 100%\r\nfatal: disk full\rok\r\n", "get 100%\n[fatal: disk full]ok"],
    ["top\r\na 1%\r\nb 1%\r\n\x1b[2Aa 9%\r\nb 9%\r\n", "top\n[a 1%,b 1%]a 9%\nb 9%"],
    ["12345\rab\r\n", "ab"],
    ["one\r\ntwo\r\n\x1b[2A\x1b[Jother\r\n", "one\ntwo\nother"],
    ["\x1b7\x1b[0;39r\x1b8\x1b[1Aone\r\n\x1b7\x1b[40;0f5%\x1b8two\r\n", "one\n5%\ntwo"],
    ["before\r\n\x1b[?1049hmenu\x1b[?1049lafter", "before\nmenu\nafter"],
    ["kept\r\n\x1b[H\x1b[2J\x1b[3Jnew\r\n\x1bclast", "kept\nnew\nlast"],
    [`1\r${"日本 ".repeat(200)}end`, `${"日本 ".repeat(200)}end`],
    ["\x1b]0;title\x07\x1b]8;;http://x\x07link\x1b]8;;\x07\x1b[K", "link"],
  ])
    assert.equal(textOf(output), shown, JSON.stringify(output));
});

test("no colour hides its text, and one that can be read is kept", () => {
  for (const redraw of ["", "1\r"]) {
    const styleOf = (codes) => shownLog(`${redraw}\x1b[${codes}mtext`)[0][1];
    for (const dark of ["30", "38;5;16", "38;5;233", "38;2;0;0;40"])
      assert.ok(Number(/\d+/.exec(styleOf(dark).color)) > 100, dark);
    assert.deepEqual(styleOf("30;42"), { color: "rgb(13,17,23)", background: "rgb(63,185,80)" });
    assert.ok(Number(/\d+/.exec(styleOf("107").color)) < 130);
    assert.deepEqual(styleOf("1;32"), { color: "rgb(63,185,80)", fontWeight: "700" });
  }
});

test("a stop takes little room on the timeline, and ticks differ at every zoom", () => {
  const scale = new TimeScale(0, 44_000, [{ from: 2000, to: 42_000 }]);
  assert.deepEqual(
    [2000, 42_000, 44_000].map((time) => scale.shareAt(time).toFixed(4)),
    ["0.4875", "0.5125", "1.0000"],
  );
  assert.deepEqual(
    scale.ticks(4).map(({ label }) => label),
    ["0s", "1s", "2s", "3s"],
  );
  for (const hours of [0.01, 1, 30])
    for (const most of [3, 10, 200, 2000]) {
      const labels = new TimeScale(0, hours * 3_600_000, []).ticks(most).map(({ label }) => label);
      assert.ok(
        new Set(labels).size === labels.length && labels.length <= most && labels.length >= most / 4,
        `${hours} ${most}`,
      );
    }
});
