import assert from "node:assert/strict";
import { test } from "node:test";
import { readText as read } from "../../plan/reading.ts";
import { testRandomRuns } from "./random-run.ts";

testRandomRuns(25);

test("on comes from edge defaults, and holds for the whole of a long chain", () => {
  const chain = Array.from({ length: 70 }, (_, index) => `n${index}`).join(" -> ");
  const { plan } = read(`digraph { node [command=true]; { edge [on=always]; a -> b } b -> c; ${chain} [on=failure] }`);
  assert.deepEqual(
    plan.nodes.slice(0, 4).map(({ on }) => on),
    [undefined, [["a", "always"]], undefined, undefined],
  );
  assert.ok(plan.nodes.slice(4).every(({ on }) => on[0][1] === "failure"));
});

test("what makes no sense is refused with the reason", () => {
  for (const [text, reason] of [
    ['a [service=true, generates="x"]', /never up to date/],
    ["a [service=true, sandbox=worktree]", /cannot have a worktree/],
    ["a [ready=true]", /is not a service/],
    ['a [service=true, ready_log="("]', /regular expression/],
    ["a [slots=0]", /from 1/],
    ["b [shape=point]; a -> b [on=always]", /leads to a marker/],
    ["a -> b [on=sometimes]", /is not one that tea knows/],
    ["a -> b; a -> b [on=failure]", /written twice/],
    ["a [service=true]; a -> b [on=failure]", /waits for a service to fail/],
  ])
    assert.match(
      read(`digraph { node [command=true]; ${text} }`)
        .errors.map(({ message }) => message)
        .join(),
      reason,
    );
});
