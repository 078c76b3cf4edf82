import assert from "node:assert/strict";
import { test } from "node:test";
import { jobsOf } from "../../src/plan/plan.ts";
import { assertFaults, planOf, read } from "./reading.ts";

const markersOf = (body: string) => planOf(`job [command=x] ${body}`).nodes.flatMap((n) => (n.marker ? [n.id] : []));

test("a shape or an id makes a marker, unless work is written on the node", () => {
  for (const shape of ["ellipse", "oval", "circle", "doublecircle", "point", "Mdiamond", "Msquare"]) {
    assert.deepEqual(markersOf(`m [shape=${shape}] n [shape=${shape}, command=x]`), ["m"]);
  }
  assert.deepEqual(markersOf('START End end [command=x] start [command=" "]'), ["START", "End", "start"]);
});

test("a marker may inherit its shape or work, but not both", () => {
  assert.deepEqual(markersOf("node [shape=circle] m"), ["m"]);
  assert.deepEqual(markersOf("node [command=x] start m [shape=point]"), ["start", "m"]);
  assert.deepEqual(markersOf('node [shape=circle, command=x] m [command=""]'), ["m"]);
  assertFaults(read("job [command=x] node [shape=oval, command=y] m n").errors, ["m n", /"m" inherits both/]);
});

test("a near miss on a marker is an error, also in a dry run", () => {
  const { errors, warnings } = read("job [command=x] start [comand=y]", { missingWork: "warn" });
  assertFaults(errors, ["comand", /"start".*Did you mean command/]);
  assertFaults(warnings);
  assertFaults(read("job [command=x] node [cmd=y] start end").errors, ["cmd", /Did you mean command/]);
});

test("a node with nothing to run is an error that suggests the near name", () => {
  assertFaults(read("build [command=x] biuld -> end").errors, ["biuld", /nothing to run.*Did you mean "build"/]);
  assertFaults(read("a [command=x] strat -> a; start").errors, ["strat", /Did you mean "start"/]);
  assertFaults(read("a [comand=x]").errors, ["a [", /nothing to run.*"comand". Did you mean command/]);
  assertFaults(read('a [command=" \n"] b [shape=box]').errors, ["a [", /nothing to run/], ["b [", /nothing to run/]);
});

test("so is a plan with nothing to run", () => {
  for (const body of ["", "start -> end"]) assertFaults(read(body).errors, [undefined, /plan has nothing to run/]);
});

test("a dry run only warns of both", () => {
  const { plan, warnings } = read('a [command=""]', { missingWork: "warn" });
  assertFaults(warnings, ["a [", /nothing to run/]);
  assert.deepEqual(jobsOf(plan ?? assert.fail())[0]?.work, {});
  assert.deepEqual(read("", { missingWork: "warn" }).plan, { nodes: [] });
});

test("under a workflow, a start or an end with a box or a label of its own is a story", () => {
  const body = `START [label="story-1"] End [shape=box] start [label="Start"] end [label="Done", shape=ellipse]
    node [shape=box] Start`;
  const { plan, warnings } = read(body, { runsWorkflow: true });
  assert.deepEqual(
    jobsOf(plan).map(({ id }) => id),
    ["START", "End"],
  );
  assert.deepEqual(
    warnings.map(({ message }) => message),
    ['"Start" is a marker, so the workflow does not run for it'],
  );
});
