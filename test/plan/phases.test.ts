import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFaults, phaseIds, planOf, read } from "./reading.ts";

test("a plan is plain data", () => {
  assert.deepEqual(planOf('start -> a -> b; a [command="make", label=A]; b [command=x, cwd=d, shell="sh -e"]').nodes, [
    { id: "start", label: "start", needs: [], marker: true },
    { id: "a", label: "A", needs: ["start"], marker: false, phase: 1, index: 0, work: { command: "make" } },
    {
      id: "b",
      label: "b",
      needs: ["a"],
      marker: false,
      phase: 2,
      index: 0,
      work: { command: "x", cwd: "d", shell: "sh -e" },
    },
  ]);
});

test("a phase is one more than the highest before it, and keeps the order of first mention", () => {
  const plan = planOf("node [command=x] last z; a -> {m b} -> last; a -> last [style=invis]; z -> b");
  assert.deepEqual(phaseIds(plan), [["z", "a"], ["m", "b"], ["last"]]);
});

test("markers take no phase and pass order through", () => {
  const plan = planOf("j [shape=point] k [shape=point] node [command=x] start -> a -> j -> k -> b -> end; start -> c");
  assert.deepEqual(phaseIds(plan), [["a", "c"], ["b"]]);
});

test("a cycle is reported as its whole path, at the edge that closes it", () => {
  assertFaults(read("node [command=x] in -> a -> b -> c -> out; c -> a;").errors, ["a;", /: a -> b -> c -> a \|/]);
  assertFaults(read('node [command=x] "a b" -> "a b";').errors, ['"a b";', /: "a b" -> "a b" \|/]);
  assertFaults(read("a [command=x] a -> end -> a;").errors, ["a;", /: a -> end -> a \|/]);
});

test("each separate cycle is reported, and a tangle only once", () => {
  const { errors } = read("node [command=x] a -> b -> a; b -> c -> d -> c; d -> x; {x y z} -> w -> {x y z}");
  assertFaults(errors, ["a;", /a -> b -> a/], ["c;", /c -> d -> c/], ["{x y z}\n", /x -> w -> x/]);
});
