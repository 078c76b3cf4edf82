import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { shellQuote, splitWords } from "../../../src/text/shell/words.ts";

const WORDS = ["", "a b", "Bob's", '"', "$HOME", "`id`", "*", "~", "a=b", "\\", "a\nb", "#x", "{a,b}", "é", "!x"];

test("a safe word is left bare", () => {
  assert.equal(shellQuote("/usr/bin/a-b_c.1"), "/usr/bin/a-b_c.1");
});

test("a shell and splitWords both read quoted words back", () => {
  const line = WORDS.map(shellQuote).join(" ");
  assert.deepEqual(execFileSync("sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" }).split("\0"), [
    ...WORDS,
    "",
  ]);
  assert.deepEqual(splitWords(line), WORDS);
});

test("splits as a shell does, and expands nothing", () => {
  assert.deepEqual(splitWords("  bash\t-e  "), ["bash", "-e"]);
  assert.deepEqual(splitWords(String.raw`a\ b "c\"\d" 'e\'f "" $X`), ["a b", 'c"\\d', "e\\f", "", "$X"]);
  assert.deepEqual(splitWords("a \\\n b"), ["a", "b"]);
  assert.deepEqual(splitWords(""), []);
});

test("an open quote does not split", () => {
  for (const text of ["a 'b", 'a "b', '"a\\"']) assert.equal(splitWords(text), undefined, text);
});
