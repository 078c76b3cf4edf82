import assert from "node:assert/strict";
import { test } from "node:test";
import { jobsOf } from "../../src/plan/plan.ts";
import { selectionOf } from "../../src/plan/selection.ts";
import { assertFaults, planOf, read } from "./reading.ts";

function selected(body, wish = {}) {
  const plan = planOf(`node [command=true]; ${body}`);
  const { deselected, warnings } = selectionOf(plan, { names: [], ...wish });
  const ids = jobsOf(plan).flatMap(({ id }) => (deselected.includes(id) ? [] : id));
  return [...ids.sort(), ...warnings.map(({ message }) => message)].join(" ");
}

test("naming a node brings the handlers of it and of its ancestors, with their set-ups and no other work", () => {
  const of = (body) => selected(`build -> test; ${body}`, { names: ["test"] });
  assert.equal(of("build -> undo [on=failure]; test -> ship"), "build test undo");
  assert.equal(of("{test ship} -> tell [on=always]"), "build tell test");
  assert.equal(of("tidy [always=true]; {test ship} -> tidy"), "build test tidy");
  assert.equal(of("test -> a [on=failure]; a -> b [on=failure]; ship -> c [on=failure]"), "a b build test");
  assert.equal(of('j [shape=point, command=""]; test -> j; j -> tell [on=failure]'), "build tell test");
  assert.equal(of("db [service=true]; db -> dump; test -> dump [on=failure]"), "build db dump test");
  assert.equal(of("undo [manual=true]; test -> undo [on=failure]"), "build test");
  const leftOut = 'build test The handler "tell" is left out, since it also needs "ship"';
  assert.equal(of("ship -> tell; test -> tell [on=always]"), leftOut);
  assert.equal(of('tell [command="echo {{ ship.url }}"]; {test ship} -> tell [on=always]'), leftOut);
});

test("a bare run is for the graph's default, and --all is for every node but the manual ones", () => {
  const body = 'default="test lint"; wipe [manual=true]; build -> test; lint; ship; wipe -> seed';
  assert.equal(selected(body), "build lint test");
  assert.equal(selected(body, { skip: ["lint"] }), "build test");
  assert.equal(selected(body, { all: true }), "build lint ship test");
  assert.equal(selected(body, { names: ["seed"] }), "seed wipe");
  assert.equal(selected("wipe [manual=true]; {wipe test} -> tell [on=always]"), "tell test");
  assert.throws(() => selected("wipe [manual=true]"), /Every node is manual/);
  assertFaults(read('default="tset"; test [command=true]').errors, ['"tset"', /No node .* Did you mean "test"/]);
});
