// The reducer's part for events that change the plan, or which of its nodes are to run.

import { isDropped } from "../../plan/foreach/instances.ts";
import { needsOf, reachableFrom } from "../../plan/graph.ts";
import { jobsOf, type Plan, type PlanNode } from "../../plan/plan.ts";
import { isTeardown, withTeardowns } from "../../plan/teardowns.ts";
import { forgetOldLimits } from "./agents.ts";
import type { EventOf, Rerun } from "./events.ts";
import { basisOf, expandedPlan, membersOf } from "./lists.ts";
import { AFRESH, NO_OUTPUTS, PENDING, setProgress, startAfresh } from "./node-changes.ts";
import { targetOf, teardownOf } from "./set-ups.ts";
import { isFinal, isSkippedFor, liveAttempt, liveAttempts, type NodeState, nodeOf, type RunState } from "./state.ts";

/** Nodes keep their history from the plan before. Those that the new plan lacks are dropped. */
function adoptPlan(state: RunState, plan: Plan): void {
  const earlier = state.nodes;
  const stillOwed = (id: string) => {
    const teardown = earlier.get(id)?.attempts.length ? teardownOf(state, id) : undefined;
    return teardown && !isFinal(teardown) ? teardown.job : undefined;
  };
  state.plan = withTeardowns(plan, stillOwed);
  state.nodes = new Map();
  for (const nodes of Object.values(state.byStatus)) nodes.clear();
  for (const job of state.plan.nodes) {
    if (job.marker) continue;
    const node = earlier.get(job.id) ?? {
      job,
      attempts: [],
      progress: PENDING,
      restarts: 0,
      upstreamReruns: 0,
      outputs: NO_OUTPUTS,
      ...AFRESH,
    };
    node.job = job;
    state.nodes.set(job.id, node);
    state.byStatus[node.progress.status].add(node);
  }
}

export function applyExpansion(state: RunState, event: EventOf<"expand">): void {
  const passedOver = membersOf(state, event.of).filter(
    (node) => isDropped(node.job) && isSkippedFor(node, "condition"),
  );
  adoptPlan(state, expandedPlan(state, event));
  const back = passedOver.filter(({ job }) => state.nodes.has(job.id) && !isDropped(job));
  applyReruns(
    state,
    back.map(({ job }) => ({ node: job.id, reason: "changed" })),
  );
  for (const { node, attempt } of liveAttempts(state)) if (isDropped(node.job)) attempt.isOutdated = true;
  const template = state.templates.get(event.of);
  if (template) state.listBases.set(event.of, basisOf(state, template));
}

export function applyPlan(state: RunState, event: EventOf<"plan">): void {
  state.history = new Map(event.history);
  state.options = event.options;
  adoptPlan(state, { nodes: event.nodes, pools: event.pools });
  const templates = event.templates ?? jobsOf(event).filter(({ work }) => work.foreach !== undefined);
  state.templates = new Map(templates.map((job) => [job.id, job]));
  forgetOldLimits(state);
  for (const id of event.deselected) {
    const node = nodeOf(state, id);
    for (const each of [node, node.isSetUp ? undefined : teardownOf(state, id)])
      if (each) setProgress(state, each, { status: "skipped", reason: "deselected" });
  }
  for (const node of [...state.byStatus.failed, ...state.byStatus.cancelled])
    if (isTeardown(node.job)) runAgain(state, node);
  applyReruns(state, event.rerun ?? []);
}

export function applyRetry(state: RunState, node: NodeState, { job, rerun }: EventOf<"retry">): void {
  const before = node.job;
  if (job) node.job = { ...before, shown: undefined, ...job };
  // A teardown's job is derived from that of its node.
  const target = targetOf(state, node)?.job;
  const revised = (each: PlanNode): PlanNode => {
    if (each === target) return { ...target, work: { ...target.work, teardown: node.job.work.command } };
    return each === before ? node.job : each;
  };
  adoptPlan(state, { ...state.plan, nodes: state.plan.nodes.map(revised) });
  if (state.templates.has(before.id)) state.templates = new Map(state.templates).set(before.id, node.job);
  applyReruns(state, rerun);
  node.isDemanded = true;
  const ancestors = reachableFrom(node.job.needs, needsOf(state.plan));
  for (const { node: id, reason } of rerun)
    if (reason === "needed" && ancestors.has(id)) nodeOf(state, id).isDemanded = true;
  for (const { node: id } of rerun) {
    const attempt = liveAttempt(nodeOf(state, id));
    if (attempt) Object.assign(attempt, { stopping: "retry", isLast: false });
  }
}

export function applySkip(state: RunState, node: NodeState, { rerun }: EventOf<"skip">): void {
  const attempt = liveAttempt(node);
  if (attempt) Object.assign(attempt, { stopping: "skip", isOutdated: false });
  else setProgress(state, node, { status: "skipped", reason: "user" });
  applyReruns(state, rerun);
}

function applyReruns(state: RunState, reruns: readonly Rerun[]): void {
  for (const { node: id, reason, upstream } of reruns) {
    const node = nodeOf(state, id);
    if (reason === "from") node.restarts++;
    if (upstream) node.upstreamReruns++;
    if (reason === "needed" || node.hasServed) node.hasServed = reason === "needed";
    runAgain(state, node);
    const teardown = teardownOf(state, id);
    if (teardown) runAgain(state, teardown);
  }
}

function runAgain(state: RunState, node: NodeState): void {
  const attempt = liveAttempt(node);
  if (attempt) attempt.isOutdated = true;
  else {
    delete node.attempts.at(-1)?.isLast;
    startAfresh(state, node);
  }
}
