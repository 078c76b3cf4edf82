// The reducer's part for events that change the plan, or which of its nodes are to run.

import { asDropped, instanceFor, isDropped, withMembers, writtenId } from "../../plan/foreach/instances.ts";
import { needsOf, reachableFrom } from "../../plan/graph.ts";
import { type Job, jobsOf, type Plan } from "../../plan/plan.ts";
import { gainedDependencies, lostInstances } from "../../plan/rewiring.ts";
import { withTeardowns } from "../../plan/teardowns.ts";
import type { EventOf, Rerun, Revision } from "./events.ts";
import { owedBy, targetOf, teardownOf } from "./leases.ts";
import { membersOf } from "./lists.ts";
import {
  failsTheRun,
  hasEnded,
  isDeselected,
  isSkippedFor,
  liveAttempt,
  liveAttempts,
  NO_OUTPUTS,
  type NodeProgress,
  type NodeState,
  nodeOf,
  noNodesByStatus,
  type Outputs,
  type RunState,
  type SkipReason,
  sizeOfOutputs,
  slotNumbersOf,
} from "./state.ts";

/** Every change of a node's status goes through here, which keeps the run's indexes right. */
export function setProgress(state: RunState, node: NodeState, progress: NodeProgress): void {
  const ending = "attempt" in progress ? undefined : liveAttempt(node);
  if (ending) slotNumbersOf(state).giveBack(ending.slot);
  if (ending?.poolSlot !== undefined) slotNumbersOf(state, ending.work.pool).giveBack(ending.poolSlot);
  state.byStatus[node.progress.status].delete(node);
  state.byStatus[progress.status].add(node);
  state.deselected -= Number(isDeselected(node));
  node.progress = progress;
  state.deselected += Number(isDeselected(node));
  if (hasEnded(node)) node.isDemanded = false;
  if (failsTheRun(node) || isSkippedFor(node, "upstream")) node.recoveredAt = undefined;
}

export function setOutputs(state: RunState, node: NodeState, outputs: Outputs): void {
  state.outputSize += sizeOfOutputs(outputs) - sizeOfOutputs(node.outputs);
  node.outputs = outputs;
}

/** An approval that was given for the old work does not hold for the new. */
export function makePending(state: RunState, node: NodeState, again?: Rerun): void {
  setOutputs(state, node, NO_OUTPUTS);
  setProgress(state, Object.assign(node, { retried: 0, isApproved: false }), { status: "pending", again });
}

export function restoreResult(state: RunState, node: NodeState): void {
  const ending = node.result?.ending;
  if (!ending) throw new Error(`node "${node.job.id}" has no result to keep`);
  node.recoveredAt ??= state.clock;
  setOutputs(state, node, ending.outputs);
  setProgress(state, node, ending.progress);
}

function newNode(state: RunState, job: Job): NodeState {
  const of = writtenId(job);
  const reason = state.leftOut.get(of) ?? (job.instance?.story && state.leftOut.get(job.id));
  return {
    job,
    attempts: [],
    progress: reason ? { status: "skipped", reason } : { status: "pending" },
    outputs: NO_OUTPUTS,
    changedAt: 0,
    recoveredAt: 0,
    askedAt: state.lists.get(of)?.askedAt ?? 0,
    isDemanded: false,
    retried: 0,
    isApproved: false,
  };
}

/** Nodes keep their history from the plan before. Those that the new plan lacks are set aside. */
function adoptPlan(state: RunState, plan: Plan): void {
  const { plan: before, nodes: earlier } = state;
  // A teardown that is owed outlasts its attribute.
  state.plan = withTeardowns(plan, (id) => {
    const node = earlier.get(id);
    return node && owedBy(state, node)?.job;
  });
  [state.nodes, state.byStatus] = [new Map(), noNodesByStatus()];
  for (const job of jobsOf(state.plan)) {
    const node = Object.assign(earlier.get(job.id) ?? newNode(state, job), { job });
    state.nodes.set(job.id, node);
    state.byStatus[node.progress.status].add(node);
  }
  state.deselected = [...state.byStatus.skipped].filter(isDeselected).length;
  if (earlier.size === 0) return;
  const former = new Map(state.former);
  for (const [id, node] of earlier) {
    // The plan may gain a node of the same name again.
    const key = `${id} (former ${former.size + 1})`;
    if (!state.nodes.has(id) && node.attempts.length > 0)
      former.set(key, { ...node, job: { ...node.job, id: key, needs: [] } });
  }
  state.former = former;
  const isPassedThrough = (id: string) => {
    const node = state.nodes.get(id);
    return !node || isDeselected(node) || isSkippedFor(node, "user");
  };
  const note = (id: string, detail: string) =>
    Object.assign(nodeOf(state, id), { rewired: { at: state.clock, detail } });
  // One that has yet to run is newer than any result as soon as it does.
  const hasRun = (id: string) => (state.nodes.get(id)?.changedAt ?? 0) > 0;
  for (const [id, need] of gainedDependencies(before, state.plan, isPassedThrough, hasRun))
    note(id, `it now comes after ${need}`);
  for (const [id, lost] of lostInstances(before, state.plan, isPassedThrough)) note(id, `it has lost ${lost}`);
}

export function applyRevision(state: RunState, { nodes, pools, options, templates }: Revision): void {
  state.options = options;
  const written = templates ?? jobsOf({ nodes }).filter(({ work }) => work.foreach !== undefined);
  const earlier = state.lists;
  state.lists = new Map(
    written.map((template) => [template.id, { askedAt: 0, ...earlier.get(template.id), template }]),
  );
  adoptPlan(state, { nodes, pools });
}

/** The state as it would be with another plan. It is only there to be read. */
export function revised(state: RunState, revision: Revision): RunState {
  const nodes = new Map([...state.nodes].map(([id, node]) => [id, { ...node }]));
  const draft = { ...state, nodes, clock: state.clock + 1 };
  applyRevision(draft, revision);
  return draft;
}

export const hasLooseEnds = (state: RunState, node: NodeState) => !!(liveAttempt(node) ?? owedBy(state, node));

/** Without items the node itself stays, to carry the result. So does an instance that still runs, or is set up. */
export function expandedPlan(state: RunState, template: Job, items: EventOf<"expand">["items"]): Plan {
  const jobs = items.length === 0 ? [template] : items.map((item) => instanceFor(template, item, true));
  const ids = new Set(jobs.map(({ id }) => id));
  const dropped = membersOf(state, template.id).filter((node) => !ids.has(node.job.id) && hasLooseEnds(state, node));
  return withMembers(state.plan, new Map([[template.id, [...jobs, ...dropped.map(({ job }) => asDropped(job))]]]));
}

export function applyExpansion(state: RunState, { of, items, basis, early }: EventOf<"expand">): void {
  const list = state.lists.get(of);
  if (!list) throw new Error(`node "${of}" has no foreach`);
  const { template } = list;
  const passedOver = membersOf(state, of).filter((node) => isDropped(node.job) && isSkippedFor(node, "condition"));
  adoptPlan(state, expandedPlan(state, template, items));
  for (const node of passedOver)
    if (state.nodes.has(node.job.id) && !isDropped(node.job)) runAgain(state, node, { node: of, reason: "undecided" });
  for (const { node, attempt } of liveAttempts(state))
    if (isDropped(node.job)) attempt.again ??= { node: node.job.id, reason: "undecided" };
  state.lists.set(of, { ...list, made: early ? undefined : { basis, order: state.clock } });
}

function runAgain(state: RunState, node: NodeState, rerun: Rerun): void {
  const attempt = liveAttempt(node);
  if (rerun.asked) node.askedAt = state.clock;
  if (attempt) attempt.again = rerun;
  else {
    delete node.attempts.at(-1)?.isLast;
    makePending(state, node, rerun);
  }
  // A teardown that a person asks for is owed until it passes, even after an earlier success.
  const lease = rerun.asked ? targetOf(state, node)?.lease : undefined;
  if (lease?.kind === "down") lease.kind = "stuck";
  const owed = owedBy(state, node);
  if (owed && hasEnded(owed)) runAgain(state, owed, { node: owed.job.id, reason: "failed" });
}

export function applyReruns(state: RunState, rerun: readonly Rerun[] = []): void {
  const toList = new Map<string, Job[]>();
  for (const { node: id, asked, reason } of rerun) {
    if (reason === "from") state.leftOut.delete(state.nodes.get(id)?.job.instance?.of ?? id);
    const list = state.lists.get(id);
    if (!list) continue;
    state.lists.set(id, { template: list.template, askedAt: asked ? state.clock : list.askedAt });
    if (!state.nodes.has(id)) toList.set(id, [list.template, ...membersOf(state, id).map(({ job }) => job)]);
  }
  // Beside its instances, the node itself has the list made again, even if none of them is to start.
  if (toList.size > 0) adoptPlan(state, withMembers(state.plan, toList));
  for (const each of rerun) {
    const node = state.nodes.get(each.node);
    if (node) runAgain(state, node, each);
  }
}

export function leaveOut(state: RunState, ids: readonly string[], reason: SkipReason): void {
  for (const id of ids) {
    const node = state.nodes.get(id);
    if (!node || state.lists.has(id)) state.leftOut.set(id, reason);
    const attempt = node && liveAttempt(node);
    if (attempt) Object.assign(attempt, { stopping: "skip", again: undefined });
    else if (node) setProgress(state, node, { status: "skipped", reason });
    const teardown = reason === "deselected" && node && !owedBy(state, node) && teardownOf(state, id);
    if (teardown && !hasEnded(teardown)) setProgress(state, teardown, { status: "skipped", reason });
  }
}

export function applyRetry(state: RunState, event: EventOf<"retry" | "change">): void {
  if (event.plan) applyRevision(state, event.plan);
  leaveOut(state, event.deselected ?? [], "deselected");
  applyReruns(state, event.rerun);
  const needed = reachableFrom(event.nodes, needsOf(state.plan));
  for (const rerun of event.rerun) {
    const node = state.nodes.get(rerun.node);
    if (!node) continue;
    if (needed.has(rerun.node)) node.isDemanded = true;
    // A service is stopped in its turn, after what uses it.
    const attempt = rerun.asked ? liveAttempt(node) : undefined;
    if (attempt && !attempt.work.service) Object.assign(attempt, { stopping: "retry", isLast: false });
  }
}
