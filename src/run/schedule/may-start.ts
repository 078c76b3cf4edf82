// Whether a node whose dependencies have ended may start. The scheduler, `reconcile` and the summary all ask here. Pure.

import { jobsIn } from "../../plan/find-node.ts";
import { isDropped } from "../../plan/foreach/instances.ts";
import { inOrder, needsOf, nodesById } from "../../plan/graph.ts";
import { isPartOf } from "../../plan/inner/shared.ts";
import { isSetUp, type PlanNode, plainNeedsOf } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { heldUntil } from "../model/agents.ts";
import { isOutdated, owedBy } from "../model/leases.ts";
import type { NodeState, RunState } from "../model/state.ts";
import { failsTheRun, hasEnded, isDeselected, isSkippedFor, liveAttempt, showsResult } from "../model/state.ts";

/** What the edges into a node or a marker have brought. */
export interface Inflow {
  /** An ancestor has failed. */
  isAfterFailure?: boolean | undefined;
  /** An edge with `on=failure` has fired. For a marker, any edge comes from a failure. */
  hasFired?: boolean | undefined;
  /** The tail of an edge without `on` that has failed, or that a failure has stopped. */
  lacks?: NodeState | undefined;
  /** Every dependency is a handler that was not called for, or only follows one. Undefined without any. */
  isUncalled?: boolean | undefined;
}

/** How a node has ended, as far as its dependents care. */
export type Fate = "failed" | "allowed to fail" | "stopped" | "uncalled" | undefined;

export function fateOf(node: NodeState): Fate {
  if (failsTheRun(node)) return "failed";
  if (node.progress.status === "failed") return "allowed to fail";
  // A node whose `when` said no has a result.
  if (isSkippedFor(node, "condition") && !showsResult(node) && !isDropped(node.job)) return "uncalled";
  return isSkippedFor(node, "upstream") ? "stopped" : undefined;
}

/** What the edges out of a node or a marker bring, once it has ended. */
export function outflowOf(state: RunState, from: PlanNode, inflow: Inflow, fate: (node: NodeState) => Fate): Inflow {
  const node = state.nodes.get(from.id);
  const hasFailed = (each: NodeState) => fate(each) === "failed" || fate(each) === "allowed to fail";
  if (node) {
    const lacks = fate(node) === "failed" || fate(node) === "stopped" ? node : undefined;
    const isAfterFailure = inflow.isAfterFailure || fate(node) === "failed";
    return { isAfterFailure, hasFired: hasFailed(node), lacks, isUncalled: fate(node) === "uncalled" };
  }
  if (!from.marker || from.plan === undefined) return inflow;
  const { failed, cancelled } = state.byStatus;
  const isPart = failed.size + cancelled.size > 0 || inflow.isUncalled ? isPartOf(state.plan, from.id) : undefined;
  const ofPlan = (nodes: Iterable<NodeState>) => [...nodes].filter(({ job }) => isPart?.(job.id));
  // A plan may well end in a handler of its own. What follows it follows all its work.
  const isUncalled =
    inflow.isUncalled &&
    ofPlan(state.nodes.values()).every(
      (each) => isDeselected(each) || isTeardown(each.job) || fate(each) === "uncalled",
    );
  return { ...inflow, isUncalled, hasFired: ofPlan([...failed, ...cancelled]).some(hasFailed) };
}

/** Adds what one edge brings. `on` is its attribute. */
export function takeIn(inflow: Inflow, to: PlanNode, on: string | undefined, brought: Inflow): void {
  inflow.isAfterFailure ||= brought.isAfterFailure;
  if (brought.isUncalled !== undefined)
    inflow.isUncalled = (inflow.isUncalled ?? true) && brought.isUncalled && on !== "always";
  if (on === "failure" || to.marker) inflow.hasFired ||= brought.hasFired;
  if (on === undefined && brought.lacks && !(inflow.lacks && failsTheRun(inflow.lacks))) inflow.lacks = brought.lacks;
}

export type Leave =
  | { readonly kind: "start" }
  /** `until` is for a retry or an agent's limit, in milliseconds since the epoch. Else it waits for its own teardown. */
  | { readonly kind: "wait"; readonly until?: number }
  /** A failure keeps it from starting. */
  | { readonly kind: "skip"; readonly lacks?: NodeState | undefined }
  /** Its edge has not fired, it only follows such a node, or its list has dropped it. */
  | { readonly kind: "pass" };

/** `failedPhase` is the lowest phase with a failure, or Infinity. */
export function isStopped({ options }: RunState, node: NodeState, inflow: Inflow, failedPhase: number): boolean {
  const { phase, work, on } = node.job;
  if (work.always || options.on_failure === "continue" || isTeardown(node.job)) return false;
  if (on || inflow.lacks) return inflow.lacks !== undefined;
  // A person's retry overrides the failures of others, but not one before the node.
  if (node.isDemanded || options.on_failure === "keep_going") return inflow.isAfterFailure === true;
  if (options.schedule === "eager") return failedPhase < Infinity;
  // The phase with the failure finishes, but nobody is asked to approve more of it.
  return failedPhase < phase || (failedPhase === phase && work.approve !== undefined && !node.isApproved);
}

export function mayStart(state: RunState, node: NodeState, inflow: Inflow, failedPhase: number, now: number): Leave {
  const { job, progress } = node;
  const hasNotFired = !inflow.hasFired && job.on?.some(([, on]) => on === "failure");
  if (isDropped(job) || hasNotFired || inflow.isUncalled) return { kind: "pass" };
  if (isStopped(state, node, inflow, failedPhase)) return { kind: "skip", lacks: inflow.lacks };
  const owed = isOutdated(state, node) ? owedBy(state, node) : undefined;
  // Setting it up once more would lose the means to undo what is there.
  if (owed) return hasEnded(owed) ? { kind: "skip", lacks: owed } : { kind: "wait" };
  const until = Math.max(("retryAt" in progress && progress.retryAt) || 0, heldUntil(state, job));
  return until > now ? { kind: "wait", until } : { kind: "start" };
}

/** The answer for each node, if those for which `isToRun` holds were to run and succeed. */
export function leavesOf(state: RunState, isToRun: (node: NodeState) => boolean): Map<NodeState, Leave> {
  const { failed, cancelled } = state.byStatus;
  const failures = [...failed, ...cancelled].filter((node) => failsTheRun(node) && !isToRun(node));
  const failedPhase = failures.reduce((lowest, { job }) => Math.min(lowest, job.phase), Infinity);
  const [leaves, outflows] = [new Map<NodeState, Leave>(), new Map<string, Inflow>()];
  const fate = (node: NodeState): Fate => {
    const [now, leave] = [fateOf(node), leaves.get(node)?.kind];
    if (now !== "stopped" && now !== "uncalled" && !isToRun(node)) return now;
    if (leave === "pass" && !isDropped(node.job)) return "uncalled";
    return now === "stopped" && leave === "skip" ? now : undefined;
  };
  for (const planned of inOrder(state.plan, state.nodes.keys())) {
    const [inflow, on] = [{}, new Map(planned.marker ? [] : planned.on)];
    for (const need of planned.needs) takeIn(inflow, planned, on.get(need), outflows.get(need) ?? {});
    const node = state.nodes.get(planned.id);
    if (node) leaves.set(node, mayStart(state, node, inflow, failedPhase, Infinity));
    outflows.set(planned.id, outflowOf(state, planned, inflow, fate));
  }
  return leaves;
}

// Finds the services and set-ups that start although a failure has stopped the run, because a handler needs them. Pure.

/** `perhaps` while a node whose failure the handler waits for still runs. */
export type Need = "surely" | "perhaps";

/** Other work never starts for a handler's sake: it may be the very deploy that the stop is to prevent. */
const isSupport = ({ job: { work } }: NodeState) => isSetUp(work);

export class HandlerNeeds {
  /** All that a handler could need. */
  readonly candidates: ReadonlySet<NodeState>;
  /** The nodes with an `on` edge that need any. */
  private readonly handlers: NodeState[];

  constructor(private readonly state: RunState) {
    const supportsOf = (node: NodeState) => this.before(node, isSupport).filter(isSupport);
    this.handlers = [...state.nodes.values()].filter((node) => node.job.on && supportsOf(node).length > 0);
    this.candidates = new Set(this.handlers.flatMap(supportsOf));
  }

  /** `isStopped` tells whether the failure would otherwise keep a node from starting. */
  now(isStopped: (node: NodeState) => boolean): Map<NodeState, Need> {
    const needs = new Map<NodeState, Need>();
    const isKeptBack = (node: NodeState) => node.progress.status === "pending" && isStopped(node);
    const isStoppedSetUp = (node: NodeState) => isSupport(node) && !node.job.on && isKeptBack(node);
    const blocks = (node: NodeState) =>
      failsTheRun(node) || isSkippedFor(node, "upstream") || (isKeptBack(node) && !isStoppedSetUp(node));
    for (const handler of this.handlers) {
      const need = handler.progress.status === "pending" && this.callFor(handler);
      if (!need) continue;
      const before = this.before(handler, isStoppedSetUp);
      if (before.some(blocks)) continue;
      for (const node of before.filter(isStoppedSetUp)) if (needs.get(node) !== "surely") needs.set(node, need);
    }
    return needs;
  }

  /** What it needs by edges without `on`, through markers and through the nodes for which `passes` holds. */
  private before({ job }: NodeState, passes: (node: NodeState) => boolean): NodeState[] {
    return this.jobsBehind(plainNeedsOf(job), (id) => {
      const node = this.state.nodes.get(id);
      return node ? (passes(node) ? plainNeedsOf(node.job) : []) : (needsOf(this.state.plan).get(id) ?? []);
    });
  }

  private callFor({ job }: NodeState): Need | undefined {
    const ids = job.on?.flatMap(([id, on]) => (on === "failure" ? id : [])) ?? [];
    if (ids.length === 0) return "surely";
    const tails = this.jobsBehind(ids, (id) => {
      const marker = nodesById(this.state.plan).get(id);
      if (!marker?.marker || marker.plan === undefined) return marker?.marker ? marker.needs : [];
      return jobsIn(this.state.plan.nodes, marker).map((inner) => inner.id);
    });
    if (tails.some((node) => node.progress.status === "failed" || failsTheRun(node))) return "surely";
    // A ready service would wait for the handler, and the handler for it.
    return tails.some((node) => liveAttempt(node) && !liveAttempt(node)?.isReady) ? "perhaps" : undefined;
  }

  private jobsBehind(first: readonly string[], next: (id: string) => readonly string[]): NodeState[] {
    const ids = new Set(first);
    for (const id of ids) for (const each of next(id)) ids.add(each);
    return [...ids].flatMap((id) => this.state.nodes.get(id) ?? []);
  }
}
