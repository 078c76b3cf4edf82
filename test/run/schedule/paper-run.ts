// A run without processes: the real scheduler, lister and reducer, driven as the controller drives them.

import { eventFor } from "../../../src/run/control/decision-event.ts";
import { withKeptLists } from "../../../src/run/foreach/kept-lists.ts";
import { Lister } from "../../../src/run/foreach/lister.ts";
import { applyEvent } from "../../../src/run/model/reducer.ts";
import { DEFAULT_OPTIONS, initialState, isFinal, liveAttempt } from "../../../src/run/model/state.ts";
import { checkResumable, rerunsOf } from "../../../src/run/schedule/reruns.ts";
import { endsANode, Scheduler } from "../../../src/run/schedule/scheduler.ts";

const STOPPED_AS = { done: "succeeded", cancel: "cancelled", withdraw: "skipped" };

export class PaperRun {
  now = 0;
  events = [];
  /** Is told of each start before it happens, and may return an event to take its place. */
  beforeStart = (_node) => undefined;

  constructor(plan, options = {}, cwd = "/") {
    this.options = { ...DEFAULT_OPTIONS, ...options };
    this.state = initialState({ type: "start", run_id: "test", cwd });
    this.take({ type: "plan", ...plan, options: this.options, deselected: [] });
  }

  get nodes() {
    return [...this.state.nodes.values()];
  }

  get live() {
    return this.nodes.filter(liveAttempt);
  }

  get isOver() {
    return this.nodes.every(isFinal);
  }

  get started() {
    return this.events.flatMap(({ type, node }) => (type === "node_start" ? node : []));
  }

  take(planEvent) {
    applyEvent(this.state, planEvent);
    this.scheduler = new Scheduler(this.state);
    const subscribe = (listener) => {
      this.tellLister = listener;
    };
    this.lister = new Lister({ state: this.state, subscribe, record: (event) => this.happen(event), sync() {} });
  }

  happen(event) {
    applyEvent(this.state, { timestamp: new Date(this.now).toISOString(), ...event });
    this.events.push(event);
    this.tellLister(event);
    if (event.type === "expand") this.scheduler = new Scheduler(this.state);
    else this.scheduler.observe(event);
  }

  decide() {
    const decisions = this.scheduler.decide(this.now);
    if (this.lister.expandFor(decisions)) return this.decide();
    const events = decisions.map((decision) => {
      const event = (decision.kind === "start" && this.beforeStart(decision.node)) || eventFor(this.state, decision);
      this.happen(event);
      return event;
    });
    if (decisions.some(endsANode) || events.some(({ type }) => type === "node_up_to_date")) this.decide();
  }

  end(id, status = "succeeded", more = {}) {
    this.happen({ type: "node_complete", node: id, status, elapsed: 0, ...more });
  }

  /** Returns whether it was being stopped. */
  endIfStopping(node) {
    const { stopping } = liveAttempt(node);
    if (stopping) this.end(node.job.id, STOPPED_AS[stopping]);
    return stopping !== undefined;
  }

  /** Lets all go well but the nodes that `fail`, until nothing is left but those that are `held`. */
  carryOn({ fail = [], held = [], outputs = {} } = {}) {
    const canMove = (node) => {
      const { isReady, stopping } = liveAttempt(node);
      return !held.includes(node.job.id) && (stopping || !isReady);
    };
    for (;;) {
      this.decide();
      const node = this.live.find(canMove);
      if (!node) return;
      const { id, work } = node.job;
      if (this.endIfStopping(node)) continue;
      if (fail.includes(id)) this.end(id, "failed");
      else if (work.service) this.happen({ type: "node_ready", node: id });
      else this.end(id, "succeeded", { outputs: Object.entries(outputs[id] ?? {}) });
    }
  }

  resume(written, from = [], stale = undefined) {
    const { state, options } = this;
    const plan = withKeptLists(state, written, options);
    checkResumable(state, plan, from);
    const rerun = rerunsOf(state, plan, options, from, stale);
    this.happen({ type: "resume", rerun: rerun.map(({ node, reason }) => `${node}=${reason}`) });
    this.take({ type: "plan", ...plan, options, deselected: [], rerun });
    return rerun;
  }
}
