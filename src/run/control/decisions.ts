// Turns the scheduler's decisions into events. A node that may start is first asked whether it has to.

import { executorFor } from "../../executor/executors.ts";
import { oncePerPlan } from "../../plan/graph.ts";
import { hasGenerates, hasSources, jobsOf } from "../../plan/plan.ts";
import { hasDependents, isTeardown } from "../../plan/teardowns.ts";
import type { Claims, Hold } from "../../sharing/claims.ts";
import type { NewEvent, Rerun } from "../model/events.ts";
import { setsUp, targetOf } from "../model/leases.ts";
import { isRepeat, type NodeState, type RunState, rerunOf } from "../model/state.ts";
import { type Checker, type StartLook, stampsOfSources } from "../results/checker.ts";
import { Refills } from "../results/refills.ts";
import { due, type Standing, standingOf } from "../results/standing.ts";
import { type Decision, Scheduler } from "../schedule/scheduler.ts";
import { nextWindowName } from "../store/run-folder.ts";

/** At random, so that two runs that have stepped back for each other do not meet again. */
const heldUntil = () => Date.now() + 150 + 150 * Math.random();

/** What the decisions must know of other runs. */
export type Neighbours = Pick<Claims, "isContested" | "holdOn" | "take" | "letGo" | "release" | "notice">;
type Sight = StartLook & { readonly hold?: Hold | undefined };

const REASONS: Partial<Record<Rerun["reason"], string>> = {
  failed: "it failed before",
  cancelled: "it was cancelled",
  lost: "its window was lost",
  needed: "it is needed again",
  refill: "it fills a set-up",
};

const anyHasSources = oncePerPlan((nodes) => jobsOf({ nodes }).some(({ work }) => hasSources(work)));

/** All of it is void once nodes that had ended are pending again, or the plan has changed. */
export class Decisions {
  readonly scheduler: Scheduler;
  private readonly refills: Refills;
  private readonly hasSetUps: boolean;
  /** The nodes whose files are being read. Each keeps its slot meanwhile. */
  private readonly reading = new Set<NodeState>();
  /** Those whose wait for another run this controller has told of. */
  private readonly held = new Set<NodeState>();
  /** A look counts only for the step that it sets off. */
  private readonly looks = new Map<NodeState, Sight>();

  /** `step` makes a change, and then all the decisions that follow from it. */
  constructor(
    private readonly state: RunState,
    private readonly checker: Checker,
    private readonly claims: Neighbours | undefined,
    private readonly step: (change: () => void) => void,
    private readonly stop: AbortSignal,
  ) {
    this.scheduler = new Scheduler(state);
    this.hasSetUps = [...state.nodes.values()].some(setsUp);
    this.refills = new Refills(state, (job) => hasGenerates(job.work) && !checker.missingProduct(job));
  }

  eventsToStart(nodes: readonly NodeState[]): NewEvent[] {
    const events = nodes.flatMap((node) => this.start(node));
    return this.refills.found.length > 0 ? [...events, { type: "refill", rerun: this.refills.found }] : events;
  }

  private lookAt(node: NodeState): undefined {
    if (this.reading.has(node)) return;
    this.reading.add(node);
    const decide = (look: Sight) => {
      this.reading.delete(node);
      this.looks.set(node, look);
      // The run may have been paused or have failed since, so the scheduler has to grant it the start once more.
      this.step(() => this.scheduler.putOff(node));
      this.looks.delete(node);
      // Another node may have its slot meanwhile.
      if (look.hold) this.step(() => undefined);
    };
    const fail = (error: unknown) =>
      this.step(() => {
        throw error;
      });
    const look = () => this.checker.lookBeforeStart(node, this.stop);
    const lookAround = async (claims: Neighbours): Promise<Sight> => {
      const hold = await claims.holdOn(node, async () => (await look()).basis);
      return hold && !hold.shares ? { basis: { work: [] }, hold } : { ...(await look()), hold };
    };
    (this.claims?.isContested(node.job) ? lookAround(this.claims) : look()).then(decide, fail);
  }

  private start(node: NodeState): NewEvent[] {
    const { job, result, progress } = node;
    const needsLook = () => this.checker.needsLook(job) || this.claims?.isContested(job);
    const look: Sight | undefined =
      this.looks.get(node) ?? (needsLook() ? this.lookAt(node) : this.checker.glance(job));
    this.looks.delete(node);
    if (!look) return [];
    if (look.hold && !look.hold.shares) {
      const { by, detail } = look.hold;
      this.scheduler.putOff(node, heldUntil());
      const isKnown =
        this.held.has(node) && "heldBy" in progress && progress.heldBy === by && progress.heldFor === detail;
      this.held.add(node);
      return isKnown ? [] : [{ type: "node_held", node: job.id, by, detail }];
    }
    const undone = targetOf(this.state, node);
    const to = undone && this.claims?.letGo(undone);
    if (to) return [{ type: "node_left", node: undone.job.id, to }, eventFor({ kind: "pass", node })];
    if (undone) return this.launch(node, look, due("new"), false);
    const standing = standingOf(this.state, node, look);
    if (standing.kind === "holds" && standing.success)
      return [{ type: "node_up_to_date", node: job.id, ...standing.success, basis: look.basis }];
    // A set-up that is pending is not there, whatever its result says.
    const isNeeded =
      isRepeat(rerunOf(node)) ||
      (setsUp(node) && result?.ending?.progress.status === "succeeded" && hasDependents(this.state.plan, job));
    if (standing.kind === "holds" && result?.ending && !isNeeded) return [{ type: "node_kept", node: job.id }];
    if (this.hasSetUps && this.refills.areNeededBy(job)) return [];
    if (this.scheduler.isAfterFailure(node))
      return this.launch(node, { ...look, basis: { ...look.basis, after_failure: true } }, standing, false);
    // Its files may have gone with a set-up. Making them again is then no more than filling that.
    const isEmptied =
      standing.kind === "due" &&
      standing.isOfProducts &&
      this.refills.emptiedSince(job, node.attempts.at(-1)?.order ?? 0);
    return this.launch(node, look, standing, !!result && (standing.kind === "holds" || !!isEmptied));
  }

  private launch(node: NodeState, look: Sight, standing: Standing, repeat: boolean): NewEvent[] {
    const { job, attempts } = node;
    const window = nextWindowName(this.state, node);
    const shares = look.hold?.shares;
    // A share does nothing, so it leaves the node's record as it is.
    const begin = () => shares !== undefined || this.checker.begin(node, window, look, repeat);
    if (!isTeardown(job) && (this.claims?.take(job, window, shares) === false || !begin())) {
      this.claims?.release(job.id);
      this.scheduler.putOff(node, heldUntil());
      return [];
    }
    const start: NewEvent = {
      type: "node_start",
      node: job.id,
      attempt: attempts.length + 1,
      window,
      run_reason: this.reasonFor(node, standing),
      idle_sources: this.checker.idleSources(job),
      basis: look.basis,
      stamps: look.files && stampsOfSources(look.files),
      repeat: repeat || undefined,
      shares,
    };
    // A cluster node with nothing to do before its job is queued from its first moment.
    const { hasQueue } = executorFor(job.work, this.state.options.executor);
    const isQueued = hasQueue && !shares && (job.work.when ?? job.work.approve) === undefined;
    return isQueued ? [start, { type: "node_queued", node: job.id }] : [start];
  }

  private reasonFor(node: NodeState, standing: Standing): string | undefined {
    const { reason = "new", detail = undefined } = standing.kind === "due" ? standing : {};
    const again = node.attempts.length > 0 || node.result ? rerunOf(node) : undefined;
    const earlier = node.retried > 0 ? REASONS.failed : again && (again.detail ?? REASONS[again.reason]);
    if (isTeardown(node.job)) return earlier;
    const never = hasSources(node.job.work) ? "it is a service" : "it has no sources";
    const known = reason === "new" ? (earlier ?? detail) : (detail ?? earlier);
    return known ?? (anyHasSources(this.state.plan) ? never : undefined);
  }
}

export function eventFor(decision: Exclude<Decision, { kind: "start" }>): NewEvent {
  if (decision.kind === "enter_phase") return { type: "phase_start", phase: decision.phase };
  const { job, attempts, progress } = decision.node;
  const node = job.id;
  switch (decision.kind) {
    case "continue":
      return { type: "node_continued", node };
    case "withdraw":
      return { type: "node_stopping", node, reason: "withdraw" };
    case "release":
      return { type: "node_stopping", node, reason: decision.reason };
    case "pass":
      return { type: "node_skipped", node, skip_reason: "condition" };
    case "cancel":
      return { type: "node_cancelled", node };
    case "skip": {
      // A node that was to retry has failed, and must not pass for one that never ran.
      const failure = "retryAt" in progress ? attempts.at(-1)?.ended : undefined;
      if (failure) return { type: "node_complete", node, ...failure, success: false, allowed: job.work.allow_failure };
      return { type: "node_skipped", node, skip_reason: "upstream" };
    }
  }
}
