import assert from "node:assert/strict";
import { test } from "node:test";
import { formatAmount, parseBudget } from "../../src/text/usage.ts";

test("a budget is read as people write it, and refused where it is ambiguous", () => {
  for (const [texts, shown] of [
    [["$5", " $ 5.00 ", "5 USD", "5$"], "$5.00"],
    [["2M tokens", "2m Tokens", "2,000,000 tokens", "2000k tokens"], "2M tokens"],
  ])
    for (const text of texts) assert.equal(formatAmount(parseBudget(text).amount, parseBudget(text).unit), shown);
  for (const text of ["5", "2M", "$0", "$-1", "$1,5", "€5", "$5 tokens"])
    assert.equal(parseBudget(text), undefined, text);
});
