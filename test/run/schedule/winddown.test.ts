import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { dependentsOf, needsOf, reachableFrom } from "../../../src/plan/graph.ts";
import { readPlan } from "../../../src/plan/read-plan.ts";
import { eventFor } from "../../../src/run/control/decision-event.ts";
import { applyEvent } from "../../../src/run/model/reducer.ts";
import { isServing, owedTeardowns } from "../../../src/run/model/set-ups.ts";
import { DEFAULT_OPTIONS, holdsSlot, initialState, isFinal, liveAttempt } from "../../../src/run/model/state.ts";
import { rerunsOf } from "../../../src/run/schedule/reruns.ts";
import { endsANode, Scheduler } from "../../../src/run/schedule/scheduler.ts";
import { dot } from "../../rig.ts";
import { seeded } from "../../seeded.ts";

const read = (text) => readPlan({ name: "plan.dot", text }, { input: {}, missingWork: "error" });

function randomPlan(random) {
  const some = (chance, attributes) => (random() < chance ? attributes : {});
  const ids = Array.from({ length: 2 + Math.floor(random() * 8) }, (_, index) => `n${index}`);
  const work = () => ({
    command: "true",
    ...some(0.3, { service: true }),
    ...some(0.3, { teardown: "true" }),
    ...some(0.3, { slots: 3 }),
    ...some(0.2, { retries: 1 }),
    ...some(0.1, { foreach: "item=a,b" }),
  });
  const nodes = Object.fromEntries(ids.map((id) => [id, work()]));
  const on = (need) => (random() < 0.7 ? "success" : nodes[need].service || random() < 0.5 ? "always" : "failure");
  const edges = ids.flatMap((id, index) =>
    ids.slice(0, index).flatMap((need) => (random() < 0.3 ? `${need} -> ${id} [on=${on(need)}]` : [])),
  );
  return read(dot({ ...nodes, last: "true" }, `${edges.join("; ")}; {${ids.join(" ")}} -> last`)).plan;
}

function play(random, options) {
  const plan = randomPlan(random);
  const state = initialState({ type: "start", run_id: "test" });
  applyEvent(state, { type: "plan", ...plan, options, deselected: [] });
  let [scheduler, now] = [new Scheduler(state), 0];
  const happen = (event) => {
    applyEvent(state, { timestamp: new Date(now).toISOString(), ...event });
    scheduler.observe(event);
  };
  const around = (id, edges) => [...reachableFrom(edges.get(id), edges)].map((each) => state.nodes.get(each));
  const checkStart = ({ job }) => {
    if (state.nodes.get(job.tearsDown)?.owesTeardown) return;
    assert.ok(!state.nodes.get(job.id).owesTeardown, "it is set up twice");
    if (job.tearsDown) {
      const users = around(job.tearsDown, dependentsOf(state.plan)).filter((node) => node.job !== job);
      assert.ok([state.nodes.get(job.tearsDown), ...users].every(isFinal), "it is torn down while in use");
      assert.ok(state.nodes.get(job.tearsDown).isSetUp, "it is torn down in vain");
      return;
    }
    for (const node of around(job.id, needsOf(state.plan))) {
      assert.ok(isFinal(node) || isServing(node), "it starts early");
      if (node.progress.status === "succeeded")
        assert.ok(!node.job.work.service && (node.isSetUp || !node.job.work.teardown), "what it needs is gone");
    }
    const failures = job.on?.filter(([, on]) => on === "failure").map(([id]) => state.nodes.get(id).progress.status);
    if (failures?.length) assert.match(failures.join(), /failed|cancelled/);
  };
  const decide = () => {
    const decisions = scheduler.decide(now);
    for (const decision of decisions) {
      if (decision.kind === "start") checkStart(decision.node);
      happen(eventFor(state, decision));
    }
    if (decisions.some(endsANode)) decide();
  };
  const moveOn = (node) => {
    const { id, work, tearsDown } = node.job;
    const { stopping, isReady } = liveAttempt(node);
    const ending = (status) => ({ type: "node_complete", node: id, status, elapsed: 0 });
    if (stopping) happen(ending({ done: "succeeded", cancel: "cancelled", withdraw: "skipped" }[stopping]));
    else if (tearsDown) happen(ending("succeeded"));
    else if (state.cancelledBy && !isReady) happen(ending("cancelled"));
    else if (random() < (isReady ? 0.02 : 0.12))
      happen({ ...ending("failed"), ...(node.retried < (work.retries ?? 0) && { type: "node_retry", delay: 2 }) });
    else if (!work.service) happen(ending("succeeded"));
    else if (!isReady) happen({ type: "node_ready", node: id });
  };
  for (let steps = 0, resumes = 0; ; steps++, now += 1000) {
    assert.ok(steps < 3000, "the run does not end");
    decide();
    const live = [...state.nodes.values()].filter(liveAttempt);
    const used = live
      .filter(holdsSlot)
      .reduce((sum, { job }) => sum + Math.min(job.work.slots ?? 1, options.max_parallel), 0);
    assert.ok(used <= options.max_parallel, "the slots are exceeded");
    assert.equal(new Set(live.map((node) => liveAttempt(node).seat.slot)).size, live.length);
    const isOver = [...state.nodes.values()].every(isFinal);
    if (isOver) assert.deepEqual(owedTeardowns(state), []);
    if (isOver && resumes >= 2) return;
    const chance = random();
    if (isOver || chance < 0.03) {
      resumes++;
      applyEvent(state, { type: "resume" });
      applyEvent(state, { type: "plan", ...plan, options, deselected: [], rerun: rerunsOf(state, plan, options, []) });
      scheduler = new Scheduler(state);
    } else if (chance < 0.04) happen({ type: "cancel", by: "request" });
    else if (live.length > 0) moveOn(live[Math.floor(random() * live.length)]);
  }
}

for (const schedule of ["phases", "eager"]) {
  test(`${schedule}: services, teardowns, on and slots hold together, through cancels and resumes`, () => {
    const policies = fc.constantFrom("stop", "continue", "keep_going");
    const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 4 }), policies, (seed, max_parallel, on_failure) =>
      play(seeded(seed), { ...DEFAULT_OPTIONS, schedule, on_failure, max_parallel }),
    );
    fc.assert(property, { seed: 7, numRuns: 400 });
  });
}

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
    ['a [service=true, sources="x"]', /never up to date/],
    ["a [service=true, sandbox=worktree]", /cannot have a worktree/],
    ["a [ready=true]", /is not a service/],
    ['a [service=true, ready_log="("]', /regular expression/],
    ["a [slots=0]", /from 1/],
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
