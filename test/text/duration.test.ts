import assert from "node:assert/strict";
import { test } from "node:test";
import { formatDuration, parseDuration } from "../../src/text/duration.ts";

test("durations are seconds, or have units", () => {
  assert.deepEqual(
    ["90", "1.5s", "500ms", "10m", "1h30m", " 1H 30 m ", "0"].map(parseDuration),
    [90, 1.5, 0.5, 600, 5400, 5400, 0],
  );
  for (const text of ["", "-1", "1e3", "10x", "1h30", "m", "1,5"]) assert.equal(parseDuration(text), undefined, text);
});

test("durations are shown short", () => {
  assert.deepEqual([0.42, 42, 59.7, 185, 7620].map(formatDuration), ["0.4s", "42s", "1m00s", "3m05s", "2h07m"]);
});
