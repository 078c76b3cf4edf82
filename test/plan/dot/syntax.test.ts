import assert from "node:assert/strict";
import { test } from "node:test";
import { jobsOf } from "../../../src/plan/plan.ts";
import { assertFaults, type Expected, planOf, read, readText } from "../reading.ts";

const BODIES: [string, ...Expected][] = [
  ["a -> ; b", "; b", /unexpected ";".*needs a node/],
  ["a -- b", "-- b", /written ->/],
  ["a [optional]", "optional", /has no value/],
  ["a [command=echo hi]", "hi]", /spaces needs double quotes/],
  ["a [command='x']", "'x'", /double quotes/],
  ["a [command=]", "]", /value must follow/],
  ["a [x=1,, y=2]", ", y", /unexpected ","/],
  ["a [label=node]", "node]", /keyword.*"node"/],
  ["edge -> b", "edge ->", /keyword/],
  ['a [command="x"\nb [command="y"]', '[command="y"', /Is a \]/],
  ['a [command="x]\nb [command="y"]', '"x]', /never closed/],
  ['a [command="echo "hi""]', '"hi', /inside a string is written \\"/],
  ['a [command="x" + y]', "+ y", /only quoted strings/],
  ["a /* b", "/* b", /comment is never closed/],
  ["a <- b", "<- b", /never closed.*a -> b/],
  ["a [x=1] -> b", "-> b", /unexpected "->"/],
  ["a -> b = c", "= c", /unexpected "="/],
  ["{a} = b", "= b", /unexpected "="/],
  ["subgraph my group { a }", "group", /spaces needs quotes/],
  ["a } b", "b\n}", /after the end of the graph/],
  ["a \0", "\0", /NUL/],
];

for (const [body, ...expected] of BODIES) {
  test(`refuses ${JSON.stringify(body)}`, () => assertFaults(read(body).errors, expected));
}

test("refuses what is not one digraph", () => {
  assertFaults(readText(" // nothing\n").errors, [undefined, /empty/]);
  assertFaults(readText("nodes:\n  - a").errors, ["nodes", /A plan looks like/]);
  assertFaults(readText("STRICT Graph { a -- b }").errors, ["Graph", /undirected/]);
  assertFaults(readText("digraph { a } digraph two { b }").errors, ["digraph two", /several graphs/]);
  assertFaults(readText("digraph { a").errors, ["{ a", /never closed/]);
});

test("advises quotes for every name that needs them, and reads on", () => {
  const { errors } = read("node [command=x] build-app -> step-1->main.o -> 2fa [cwd=./src] a [timeout=soon]");
  assertFaults(
    errors,
    ["build-app", /Write "build-app"/],
    ["step-1", /Write "step-1"/],
    ["main.o", /Write "main.o"/],
    ["2fa", /Write "2fa"/],
    ["./src", /Write ".\/src"/],
    ["soon", /not a duration/],
  );
});

test("a duration needs no quotes", () => {
  const plan = planOf("node [command=x] a [timeout=30s] b [timeout=1h30m] c [timeout=1.5s,cwd=d] d [timeout=0]");
  assert.deepEqual(
    jobsOf(plan).map(({ work }) => work.timeout),
    [30, 5400, 1.5, 0],
  );
});

test("no escape code from the plan reaches a message", () => {
  const [error] = read('"\x1b[31m\x9b"').errors;
  assert.doesNotMatch(error?.message ?? assert.fail(), /[\x1b\x9b]/);
});

test("the no-break spaces of a plan from a web page are spaces", () => {
  const clean = "node [command=x]\n  a -> b\n  b -> c [on=always]";
  const edgesOf = (body) => jobsOf(planOf(body)).map(({ id, needs }) => [id, needs]);
  for (const space of ["\u00a0", "\u3000"]) assert.deepEqual(edgesOf(clean.replaceAll(" ", space)), edgesOf(clean));
});
