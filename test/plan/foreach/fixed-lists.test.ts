import assert from "node:assert/strict";
import { test } from "node:test";
import { bindPlaceholders } from "../../../src/plan/placeholders/placeholders.ts";
import { selectionOf } from "../../../src/plan/selection.ts";
import { assertFaults, many, planOf, read } from "../reading.ts";

const edges = (body: string, input = {}) =>
  planOf(`node [command=true]; ${body}`, { input }).nodes.map(({ id, needs }) => [id, ...needs].join(" < "));

test("every combination is an instance, and those with the same names pair up", () => {
  assert.deepEqual(
    edges('a [foreach="os=l, m; v=1"]; b [foreach="v=1;os=m,w"]; c [foreach="os=l"]; a -> b -> c -> d'),
    ["a[l,1]", "a[m,1]", "b[1,m] < a[m,1]", "b[1,w] < a[l,1] < a[m,1]", "c[l] < b[1,m] < b[1,w]", "d < c[l]"],
  );
  assert.deepEqual(edges(`a [foreach="x='*, b',{{ more }}"]`, { more: [1, "c d"] }), ["a[*, b]", "a[1]", "a[c d]"]);
});

test("a list that cannot be is refused before it is expanded", () => {
  const faultsOf = (foreach: string, rest = "") => read(`a [command=true, foreach="${foreach}"]; ${rest}`).errors;
  for (const bad of ["a,b", "x=1;x=2", "id=1", "x='open"]) assertFaults(faultsOf(bad), ['"', /foreach/]);
  const huge = many(9, (axis) => `n${axis}=${many(10, String, ",")}`, ";");
  assertFaults(faultsOf(huge), ['"', /1,000,000,000 instances .* 100,000 nodes/]);
  assertFaults(faultsOf("x={{ b.x }}", "b [command=true]"), ["{{", /not one of its ancestors/]);
  assertFaults(faultsOf("x=1", '"a[1]" [command=true]'), [undefined, /Two nodes would have the id/]);
});

test("an item is never run as arithmetic", () => {
  assert.match(
    bindPlaceholders("echo $(( {{ n }} ))", { input: { n: "a[1]" }, shell: undefined }).fault ?? "",
    /integer/,
  );
});

test("a name selects one instance or all", () => {
  const plan = planOf('node [command=true]; a [foreach="x=1,2"]; b');
  assert.deepEqual(selectionOf(plan, { names: ["a"] }).deselected, ["b"]);
  assert.deepEqual(selectionOf(plan, { names: ["a[2]"] }).deselected, ["a[1]", "b"]);
  assert.deepEqual(selectionOf(plan, { names: [], skip: ["a"] }).deselected, ["a[1]", "a[2]"]);
});
