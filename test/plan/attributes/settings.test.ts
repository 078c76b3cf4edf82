import assert from "node:assert/strict";
import { test } from "node:test";
import { GRAPHVIZ_ATTRIBUTES } from "../../../src/plan/attributes/names.ts";
import { jobsOf } from "../../../src/plan/plan.ts";
import { assertFaults, planOf, read } from "../reading.ts";

test("a label is the attribute, else the id", () => {
  const plan = planOf(String.raw`node [command=x] a b [label=""] "$&" [label="\N!"] d [label="1\n2\l\\N"]`);
  assert.deepEqual(
    plan.nodes.map(({ label }) => label),
    ["a", "b", "$&!", String.raw`1\n2\l\\N`],
  );
});

test("an empty value takes a default away", () => {
  const [job] = jobsOf(planOf('node [timeout=5, cwd=d] a [command=x, timeout="", retries=""]'));
  assert.deepEqual(job?.work, { command: "x", cwd: "d" });
});

test("every fault is reported, in file order, and a default's only once", () => {
  const { plan, errors } = read(`lost; node [command=x, timeout=-1] a -> b -> c -> a; d [shell="bash '-e"]`);
  assert.equal(plan, undefined);
  assertFaults(errors, ["lost", /nothing to run/], ["-1", /not a duration.*10m/], ["a;", /cycle/], ['"bash', /quote/]);
});

test("a near miss warns, once", () => {
  const { plan, warnings } = read("poolz=1 node [Timeout=1, command=x] a [retry=2, aprove=y, owner=me, toString=1] b");
  assert.ok(plan);
  assertFaults(
    warnings,
    ["poolz", /mean pools/],
    ["Timeout", /mean timeout/],
    ["retry", /mean retries/],
    ["aprove", /mean approve/],
    ["owner", /Unknown attribute "owner"/],
    ["toString", /Unknown attribute "toString"/],
  );
});

test("Graphviz's own attributes never warn", () => {
  const all = [...GRAPHVIZ_ATTRIBUTES].map((name) => `${name}=1`).join(" ");
  const { errors, warnings } = read(`graph [${all}] a [command=x ${all}] start [${all}] start -> a [${all}]`);
  assertFaults([...errors, ...warnings]);
});

test("an attribute written where it has no effect warns", () => {
  assertFaults(
    read("timeout=5; node [command=x] a -> b [when=y]; edge [cwd=d]; {a b} [shell=sh]").warnings,
    ["timeout", /on a graph/],
    ["when", /on an edge/],
    ["cwd", /on an edge/],
    ["shell", /on a subgraph/],
  );
});
