import assert from "node:assert/strict";
import { test } from "node:test";
import { readPlan } from "../../../src/plan/read-plan.ts";
import { applyEvent } from "../../../src/run/model/reducer.ts";
import { DEFAULT_OPTIONS, initialState } from "../../../src/run/model/state.ts";
import { activeSeconds } from "../../../src/run/model/timeline.ts";
import { rerunsOf } from "../../../src/run/schedule/reruns.ts";
import { rerunsAfter } from "../../../src/run/schedule/steering.ts";

const at = (seconds) => new Date(seconds * 1000).toISOString();
const planOf = (body) =>
  readPlan(
    { name: "p", text: `digraph { node [command=true, allow_failure=true] a b c d; ${body} }` },
    { input: {}, missingWork: "error" },
  ).plan;
const JOIN = 'join [shape=point, command=""]';

/** A run in which every node has ended: with its error in `errors`, else well. */
function endedRun(body, { errors = {}, deselected = [] } = {}) {
  const state = initialState({ type: "start", timestamp: at(0) });
  applyEvent(state, { type: "plan", timestamp: at(0), ...planOf(body), options: DEFAULT_OPTIONS, deselected });
  for (const node of [...state.nodes.keys()].filter((id) => !deselected.includes(id))) {
    const error = errors[node] ?? null;
    applyEvent(state, { type: "node_start", timestamp: at(1), node, attempt: 1, window: node });
    const status = error ? "failed" : "succeeded";
    applyEvent(state, { type: "node_complete", timestamp: at(2), node, status, error, elapsed: 1, allowed: !!error });
  }
  return state;
}

const reruns = (state, body) =>
  rerunsOf(state, planOf(body), DEFAULT_OPTIONS, []).map(({ node, reason }) => `${node} ${reason}`);

test("a node that gains a dependency runs again, and an edge that adds none changes nothing", () => {
  for (const [before, after, expected] of [
    ["{a b} -> c", "a -> b -> c", ["b order", "c dependency"]],
    ["a -> b", "b -> a", ["a order"]],
    [`${JOIN} a -> join -> c`, `${JOIN} {a b} -> join -> c`, ["c order"]],
    ["a -> b -> c", "a -> b -> c; a -> c", []],
    ["{a b} -> {c d}", `${JOIN} {a b} -> join -> {c d}`, []],
    ["a -> b -> c", "a -> c", []],
  ])
    assert.deepEqual(reruns(endedRun(before), after), expected, `${before} => ${after}`);
  const withoutB = endedRun("b -> c", { deselected: ["b"] });
  assert.deepEqual(reruns(withoutB, "a -> b -> {c d}"), ["c order", "d order"]);
  assert.deepEqual(reruns(withoutB, "b -> {c d}"), []);
});

test("allow_failure keeps a failure, but not a node that never gave a result", () => {
  const errors = { a: "Exit code 1", b: "Exit code unknown", c: "Could not open its window: no server", d: "Timeout" };
  assert.deepEqual(reruns(endedRun("", { errors }), ""), ["b lost", "c lost"]);
});

test("a run's time leaves out when it lay stopped, but not when a node worked without a controller", () => {
  const state = endedRun("");
  const plan = { type: "plan", ...planOf(""), options: DEFAULT_OPTIONS, deselected: [] };
  const failed = { type: "node_complete", status: "failed", timestamp: at(500), elapsed: 1 };
  for (const event of [
    { type: "resume", timestamp: at(100) },
    { ...plan, timestamp: at(100), rerun: ["a", "b"].map((node) => ({ node, reason: "from" })) },
    ...["a", "b"].map((node) => ({ type: "node_start", timestamp: at(101), node, attempt: 2, window: `${node}2` })),
    { type: "resume", timestamp: at(500) },
    { ...failed, node: "a", error: "Exit code 1", ended_at: at(110) },
    { ...failed, node: "b", error: "Exit code unknown", ended_at: at(500) },
  ])
    applyEvent(state, event);
  assert.equal(activeSeconds(state, 503_000), 2 + 10 + 3);
});

test("a node that waits for another attempt does not build on its last one once something before it runs again", () => {
  const state = endedRun("a -> b", { errors: { b: "Exit code 1" } });
  const again = { type: "plan", timestamp: at(3), ...planOf("a -> b"), options: DEFAULT_OPTIONS, deselected: [] };
  applyEvent(state, { ...again, rerun: [{ node: "b", reason: "failed" }] });
  const b = { node: "b", reason: "dependency", upstream: true };
  assert.deepEqual(rerunsOf(state, planOf("a -> b"), DEFAULT_OPTIONS, []), []);
  assert.deepEqual(rerunsOf(state, planOf("a -> b"), DEFAULT_OPTIONS, ["a"]).at(-1), b);
  assert.deepEqual(rerunsAfter(state, "retry", state.nodes.get("a")).at(-1), b);
});

test("a set-up that a failure kept from coming back undoes none of its descendants when that is retried", () => {
  const body = "a [teardown=true]; a -> {b c}";
  const state = endedRun(body);
  const rerun = [
    { node: "a", reason: "needed" },
    { node: "c", reason: "from" },
  ];
  applyEvent(state, {
    type: "plan",
    timestamp: at(3),
    ...planOf(body),
    options: DEFAULT_OPTIONS,
    deselected: [],
    rerun,
  });
  for (const node of ["a", "c"])
    applyEvent(state, { type: "node_skipped", timestamp: at(4), node, skip_reason: "upstream" });
  assert.deepEqual(
    rerunsAfter(state, "retry", state.nodes.get("d")).map(({ node, reason }) => `${node} ${reason}`),
    ["d from", "a needed", "c skipped"],
  );
});
