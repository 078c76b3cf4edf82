import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { needsOf, reachableFrom } from "../../../src/plan/graph.ts";
import { readPlan } from "../../../src/plan/read-plan.ts";
import { eventFor } from "../../../src/run/control/decisions.ts";
import { applyEvent } from "../../../src/run/model/reducer.ts";
import {
  DEFAULT_OPTIONS,
  failsTheRun,
  hasEnded,
  initialState,
  liveAttempt,
  questionOf,
} from "../../../src/run/model/state.ts";
import { Scheduler } from "../../../src/run/schedule/scheduler.ts";
import { forecast } from "../../../src/view/forecast.ts";
import { dot } from "../../rig.ts";
import { seeded } from "../../seeded.ts";

const planOf = (text) => readPlan({ name: "plan.dot", text }, { input: {}, missingWork: "error" }).plan;

function randomPlan(random) {
  const some = (chance, attributes) => (random() < chance ? attributes : {});
  const ids = Array.from({ length: 1 + Math.floor(random() * 14) }, (_, index) => `n${index}`);
  const work = () => ({
    command: "true",
    estimate: Math.ceil(random() * 9),
    ...some(0.35, { pool: random() < 0.5 ? "one" : "two" }),
    ...some(0.2, { retries: 2 }),
    ...some(0.15, { approve: "Go?" }),
    ...some(0.15, { always: true }),
    ...some(0.15, { allow_failure: true }),
  });
  const nodes = Object.fromEntries(
    ids.map((id, index) => [id, index && random() < 0.15 ? { shape: "point" } : work()]),
  );
  const edges = ids.flatMap((id, index) =>
    ids.slice(0, index).flatMap((need) => (random() < 0.2 ? `${need} -> ${id}` : [])),
  );
  return planOf(dot(nodes, `pools="two=2"; ${edges.join("; ")}`));
}

/** A run without processes, in which anything that can happen to a node happens at random. */
class World {
  now = 0;
  endings = new Map();

  constructor(random, options) {
    this.random = random;
    const plan = randomPlan(random);
    const deselected = plan.nodes.filter((node) => !node.marker && random() < 0.1).map(({ id }) => id);
    this.state = initialState({ type: "start", run_id: "test" });
    applyEvent(this.state, { type: "plan", ...plan, options: { ...DEFAULT_OPTIONS, ...options }, deselected });
    this.scheduler = new Scheduler(this.state);
    this.nodes = [...this.state.nodes.values()];
  }

  happen(event) {
    applyEvent(this.state, { timestamp: new Date(this.now).toISOString(), ...event });
    this.scheduler.observe(event);
    if (/complete|skipped|cancelled/.test(event.type))
      this.endings.set(event.node, (this.endings.get(event.node) ?? 0) + 1);
  }

  ancestorsOf({ job }) {
    return [...reachableFrom(job.needs, needsOf(this.state.plan))].flatMap((id) => this.state.nodes.get(id) ?? []);
  }

  isReady(node) {
    const earlier =
      this.state.options.schedule === "phases" ? this.nodes.filter(({ job }) => job.phase < node.job.phase) : [];
    return [...this.ancestorsOf(node), ...earlier].every(hasEnded);
  }

  isStopped(node) {
    const { on_failure, schedule } = this.state.options;
    const counts = ({ job }) => schedule === "eager" || job.phase < node.job.phase;
    const before = { stop: this.nodes.filter(counts), keep_going: this.ancestorsOf(node), continue: [] }[on_failure];
    return !node.job.work.always && before.some(failsTheRun);
  }

  room({ job }) {
    const running = [...this.state.byStatus.running];
    const inPool = running.filter((other) => other.job.work.pool === job.work.pool).length;
    return Math.min(
      this.state.options.max_parallel - running.length,
      ({ one: 1, two: 2 }[job.work.pool] ?? Infinity) - inPool,
    );
  }

  decide() {
    for (const decision of this.scheduler.decide(this.now)) {
      const { kind, node } = decision;
      if (kind === "start") {
        assert.ok(this.isReady(node), "it starts before its dependencies are done");
        assert.ok(!this.isStopped(node) && !this.state.cancelledBy, "it starts after a stop");
        assert.ok((node.progress.retryAt ?? 0) <= this.now, "it retries early");
      }
      if (kind === "start" || kind === "continue") assert.ok(this.room(node) > 0, "a slot or pool is exceeded");
      if (kind === "skip" || kind === "withdraw")
        assert.ok(
          this.isStopped(node) || (node.job.work.approve && this.nodes.some(failsTheRun)),
          "it is skipped in vain",
        );
      const start = { type: "node_start", node: node?.job.id, window: "", basis: { work: [] } };
      this.happen(kind === "start" ? start : eventFor(decision));
    }
    if (this.state.cancelledBy) return;
    for (const node of this.nodes) {
      const isDue =
        node.progress.status === "pending" && this.isReady(node) && (node.progress.retryAt ?? 0) <= this.now;
      if (isDue || questionOf(node)?.answer)
        assert.ok(this.room(node) <= 0, `a slot idles while ${node.job.id} could start`);
    }
  }

  moveOn(node) {
    const { random } = this;
    const { id, work } = node.job;
    const ending = (status, skip_reason) => ({
      node: id,
      status,
      skip_reason,
      exit_code: null,
      error: null,
      elapsed: 0,
    });
    const end = (...how) => this.happen({ type: "node_complete", ...ending(...how), allowed: work.allow_failure });
    const question = questionOf(node);
    if (this.state.cancelledBy) end("cancelled");
    else if (liveAttempt(node).stopping) end("skipped");
    else if (question && !question.answer) this.happen({ type: "node_answered", node: id, answer: "approve" });
    else if (question) return;
    else if ((work.approve && !node.isApproved) || random() < 0.1)
      this.happen({
        type: "node_waiting",
        node: id,
        gate: !!work.approve && !node.isApproved,
        since: new Date(this.now).toISOString(),
      });
    else if (random() < 0.8) end(...(random() < 0.9 ? ["succeeded"] : ["skipped", "condition"]));
    else if (node.retried < (work.retries ?? 0)) this.happen({ type: "node_retry", ...ending("failed"), delay: 3 });
    else end("failed");
  }

  step() {
    const pick = (nodes) => nodes[Math.floor(this.random() * nodes.length)];
    const [live, pending] = [pick(this.nodes.filter(liveAttempt)), pick([...this.state.byStatus.pending])];
    const chance = this.random();
    this.now += 1000;
    if (chance < 0.003) this.happen({ type: "cancel", by: "request" });
    else if (chance < 0.015 && pending) this.happen({ type: "node_cancelled", node: pending.job.id });
    // As after a crash: a new scheduler must carry on from the state alone.
    else if (chance < 0.1) this.scheduler = new Scheduler(this.state);
    else if (live) this.moveOn(live);
  }
}

for (const schedule of ["phases", "eager"]) {
  for (const on_failure of ["stop", "continue", "keep_going"]) {
    test(`${schedule}, ${on_failure}: order, slots and pools hold, no slot idles, and every node ends once`, () => {
      const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 4 }), (seed, max_parallel) => {
        const world = new World(seeded(seed), { schedule, on_failure, max_parallel });
        for (let steps = 0; !world.nodes.every(hasEnded); steps++) {
          assert.ok(steps < 2000, "the run does not end");
          world.decide();
          world.step();
        }
        for (const { job, progress } of world.nodes)
          assert.equal(world.endings.get(job.id) ?? 0, progress.reason === "deselected" ? 0 : 1);
      });
      fc.assert(property, { seed: 5, numRuns: 400 });
    });
  }
}

test("the longest remaining path goes first, and history goes before an estimate", () => {
  const takes = (estimate) => ({ command: "true", estimate });
  const plan = planOf(dot({ a: takes(4), b: takes(4), head: takes(1), tail: takes(7) }, "head -> tail"));
  const seconds = (schedule, history = []) =>
    forecast({ plan, options: { ...DEFAULT_OPTIONS, schedule, max_parallel: 2 }, history: new Map(history) }, []);
  assert.deepEqual([seconds("eager"), seconds("phases"), seconds("eager", [["tail", 20]])], [8, 12, 21]);
});
