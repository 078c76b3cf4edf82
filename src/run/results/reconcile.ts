// What becomes of each node when a run is resumed, retried, skipped in or only thought of. Pure.
//
// It does not guess. What it cannot know yet is undecided: such a node is pending again but keeps its result, and
// `standingOf` is asked about it once more in its turn.

import { writtenId } from "../../plan/foreach/instances.ts";
import { dependentsOf, inOrder, needsOf, reachableFrom } from "../../plan/graph.ts";
import { hasGenerates, hasSources, isOnlyAGate, type Job, jobsOf } from "../../plan/plan.ts";
import { hasDependents, isTeardown } from "../../plan/teardowns.ts";
import type { Rerun } from "../model/events.ts";
import { isKeptUp, owedBy, setsUp, targetOf } from "../model/leases.ts";
import { membersOf, sharesList } from "../model/lists.ts";
import {
  failsTheRun,
  hasBegun,
  hasEnded,
  isDeselected,
  isRepeat,
  isSkippedFor,
  type List,
  liveAttempt,
  type NodeState,
  type RunState,
  rerunOf,
  showsResult,
} from "../model/state.ts";
import { fateOf, type Leave, leavesOf } from "../schedule/may-start.ts";
import { basisOf, changeIn, dependenciesOf, isKnownByBasis, isKnownByFiles } from "./basis.ts";
import { Refills } from "./refills.ts";
import { due, groundsOf, HOLDS, type Look, type Standing, standingOf } from "./standing.ts";

export interface Wanted {
  /** A resume also takes up all that has failed. A request to a live run leaves the failures of others as they are. */
  readonly kind: "resume" | "request" | "dry run";
  /** The nodes that run again with their descendants, whatever their results. */
  readonly anew?: readonly string[] | undefined;
  readonly skip?: readonly string[] | undefined;
  /** The watch has seen files of these change. Only a list goes by that, since it has no digest of its files. */
  readonly changed?: readonly string[] | undefined;
  /** Every node with sources runs again. */
  readonly isFresh?: boolean | undefined;
}

/** By id. Without a look, a node's own basis counts as unchanged. */
export type Looks = ReadonlyMap<string, Look>;

const LEFT_OUT: Standing = { kind: "left out" };

const isToRun = (standing: Standing | undefined) => standing?.kind === "due" || standing?.kind === "undecided";
const isStopped = (node: NodeState) => isSkippedFor(node, "upstream") || liveAttempt(node)?.stopping === "withdraw";
const isSkippedByUser = (node: NodeState) => isSkippedFor(node, "user") || liveAttempt(node)?.stopping === "skip";
const runsBefore = (id: string | undefined) => id && `${id} runs before it`;

function reasonInStatus({ progress }: NodeState): Rerun["reason"] | undefined {
  if (progress.status === "failed")
    return progress.cause === "lost" || progress.cause === "no_window" ? "lost" : "failed";
  return progress.status === "cancelled" || progress.status === "skipped" ? progress.status : undefined;
}

class Reconciliation {
  readonly standings = new Map<string, Standing>();
  private readonly named: ReadonlySet<string>;
  private readonly toSkip: ReadonlySet<string>;
  private readonly asked: Set<string>;
  private readonly leaves: ReadonlyMap<NodeState, Leave>;
  /** By node or marker, the nearest node at or before it that may yet change something. */
  private readonly unsettled = new Map<string, string>();

  /** `lifted` are the failures that are known to be taken up. */
  constructor(
    private readonly state: RunState,
    private readonly wanted: Wanted,
    private readonly looks: Looks,
    lifted: ReadonlySet<NodeState>,
  ) {
    [this.named, this.toSkip] = [new Set(wanted.anew), new Set(wanted.skip)];
    this.asked = reachableFrom(this.named, dependentsOf(state.plan));
    const isNamed = ({ job }: NodeState) => this.asked.has(job.id) || this.toSkip.has(job.id);
    const isTakenUp = (node: NodeState) => wanted.kind !== "request" && fateOf(node) !== "allowed to fail";
    this.leaves = leavesOf(state, (node) => isTakenUp(node) || lifted.has(node) || isNamed(node));
    // By phase, so that a list finds all that comes before it decided, whichever of its instances is met first.
    const ids = jobsOf(state.plan)
      .sort((a, b) => a.phase - b.phase)
      .map(({ id }) => id);
    for (const planned of inOrder(state.plan, ids)) {
      const [node, list] = [state.nodes.get(planned.id), state.lists.get(writtenId(planned))];
      const listId = list?.template.id ?? "";
      if (list && !this.standings.has(listId)) this.standings.set(listId, this.decideList(list));
      const after = this.unsettledBefore(planned.needs) ?? (isToRun(this.standings.get(listId)) ? listId : undefined);
      if (node && planned.id !== listId) this.standings.set(planned.id, this.decide(node, after));
      const latest = node && this.mayChangeSomething(node) ? planned.id : after;
      if (latest !== undefined) this.unsettled.set(planned.id, latest);
    }
    this.bringBackSetUps();
  }

  private unsettledBefore(needs: readonly string[]): string | undefined {
    return this.unsettled.get(needs.find((id) => this.unsettled.has(id)) ?? "");
  }

  private mayChangeSomething(node: NodeState): boolean {
    // What these would give is known already.
    if (this.wanted.kind === "dry run" && (isKnownByBasis(node) || isOnlyAGate(node.job.work))) return false;
    const standing = this.standings.get(node.job.id);
    return standing?.kind === "due" ? !isRepeat(standing) || failsTheRun(node) : standing?.kind === "undecided";
  }

  /** A dependency that is sure to run, and whose running is a change for this node. */
  private sureChangeBefore({ job }: NodeState): NodeState | undefined {
    return dependenciesOf(this.state, job).find((each) => {
      const standing = this.standings.get(each.job.id);
      if (standing?.kind !== "due" || isRepeat(standing) || standing.isOfProducts || each.job.on) return false;
      return !hasSources(job.work) || !(isKnownByFiles(each) || isKnownByBasis(each) || each.job.work.when);
    });
  }

  private staysStopped(node: NodeState): boolean {
    return isStopped(node) && this.leaves.get(node)?.kind === "skip";
  }

  private decide(node: NodeState, after: string | undefined): Standing {
    const { id } = node.job;
    if (isDeselected(node) || (isSkippedByUser(node) && !this.named.has(id))) return LEFT_OUT;
    const standing = this.standingOf(node, after);
    const isDone = standing.kind === "holds" && node.progress.status === "succeeded";
    return this.toSkip.has(id) && !isDone ? LEFT_OUT : standing;
  }

  private standingOf(node: NodeState, after: string | undefined): Standing {
    const { state, wanted } = this;
    const { job, progress, result } = node;
    if (this.named.has(job.id)) return { ...due("from"), asked: true };
    if (isTeardown(job)) {
      const target = wanted.kind === "resume" && hasEnded(node) ? targetOf(state, node) : undefined;
      // One that was cancelled before its node had begun owes nothing, but would fail the run for ever.
      return target && (owedBy(state, target) || progress.status === "cancelled")
        ? due(reasonInStatus(node) ?? "failed")
        : HOLDS;
    }
    const onBranch = this.looks.get(job.id);
    // Nothing before it can undo a merge that the branch has.
    if (onBranch?.once?.merge && progress.status === "succeeded" && standingOf(state, node, onBranch).kind === "holds")
      return HOLDS;
    if (this.asked.has(job.id)) return { ...due("dependency", runsBefore(after)), asked: true };
    if (wanted.isFresh && hasSources(job.work)) return { ...due("stale", "--fresh was given"), asked: true };
    const sure = after === undefined ? undefined : this.sureChangeBefore(node);
    if (this.staysStopped(node) || (wanted.kind === "request" && failsTheRun(node) && !sure)) return HOLDS;
    const isUncalled = isSkippedFor(node, "condition") && !showsResult(node) && this.leaves.get(node)?.kind === "pass";
    if (isUncalled) return after === undefined ? HOLDS : { kind: "undecided", after };
    const look = this.looks.get(job.id) ?? { basis: groundsOf(node)?.basis ?? { work: [] } };
    const own = standingOf(state, node, look);
    if (own.kind === "due") return result || !hasEnded(node) ? own : due(reasonInStatus(node) ?? "changed");
    if (sure) return due("dependency", runsBefore(sure.job.id));
    const [again, undecided] = [rerunOf(node), { kind: "undecided", after } as const];
    // A success on record is taken only in the node's turn.
    if (after !== undefined || own.kind === "undecided" || (own.kind === "holds" && own.success)) return undecided;
    if (again) return isRepeat(again) ? due(again.reason, again.detail) : undecided;
    if (isStopped(node) && !hasEnded(node)) return due("skipped");
    if (showsResult(node) || (hasBegun(node) && !hasEnded(node))) return HOLDS;
    if (result?.ending) return undecided;
    if (!result) return due(reasonInStatus(node) ?? "changed");
    // Starting a service that has died for nobody, and stopping it again, would make a success of its failure.
    const hasDied = progress.status === "failed" && progress.cause !== "lost" && node.attempts.at(-1)?.isReady;
    return hasDied && !this.isAlone(job) ? HOLDS : due(setsUp(node) ? "needed" : "refill");
  }

  /** A list is made again when its text has changed, or anything before it runs but a node with the same list. */
  private decideList({ template, made }: List): Standing {
    const { state, toSkip } = this;
    const { id } = template;
    const [own, members] = [state.nodes.get(id), membersOf(state, id)];
    const isOut = (node: NodeState) => isDeselected(node) || isSkippedByUser(node) || toSkip.has(node.job.id);
    const isWholeOut = toSkip.has(id) || (state.leftOut.has(id) && !this.named.has(id));
    if (isWholeOut && members.every(isOut)) return LEFT_OUT;
    if (this.named.has(id)) return { ...due("from"), asked: true };
    const isShared = (need: string) =>
      sharesList(state.lists.get(need)?.template ?? { ...template, work: {} }, template);
    const sharers = template.needs.filter(isShared);
    const others = template.needs.filter((need) => !isShared(need));
    const needs = others.flatMap((need) => [need, ...membersOf(state, need).map(({ job }) => job.id)]);
    const after = this.unsettledBefore(needs) ?? sharers.find((each) => isToRun(this.standings.get(each)));
    if (template.needs.concat(needs).some((need) => this.asked.has(need))) {
      this.asked.add(id);
      return { ...due("dependency", runsBefore(after)), asked: true };
    }
    if (members.every((node) => this.staysStopped(node))) return HOLDS;
    if (this.wanted.changed?.includes(id)) return due("stale", "its files have changed");
    if (after !== undefined) return due("dependency", runsBefore(after));
    if (own && failsTheRun(own)) return this.wanted.kind === "request" ? HOLDS : due(reasonInStatus(own) ?? "failed");
    if (own && isSkippedFor(own, "condition") && this.leaves.get(own)?.kind === "pass") return HOLDS;
    if (!made || (own && !("elapsed" in own.progress))) return due((own && reasonInStatus(own)) ?? "new");
    const newer = dependenciesOf(state, { ...template, needs }).find(({ changedAt }) => changedAt > made.order);
    const change = changeIn(made.basis, basisOf(state, template));
    return change ? due("changed", change) : newer ? due("dependency", `${newer.job.id} has run`) : HOLDS;
  }

  /** A service without descendants, or one that is kept up, is there for the run as a whole. */
  private isAlone(job: Job): boolean {
    return isKeptUp(this.state, job) || (!!job.work.service && !hasDependents(this.state.plan, job));
  }

  /** A set-up is up while a node that is due needs it, and one that comes back has to be filled again. */
  private bringBackSetUps(): void {
    const { state, standings } = this;
    const nodes = [...state.nodes.values()].filter(({ job }) => !isTeardown(job));
    const willRun = ({ job }: NodeState) => isToRun(standings.get(job.id));
    const isDone = (node: NodeState) => hasEnded(node) || liveAttempt(node)?.stopping === "done";
    const remaining = nodes.filter((node) => willRun(node) || (!isDone(node) && !this.toSkip.has(node.job.id)));
    const alone = remaining.length > 0 ? nodes.flatMap(({ job }) => (this.isAlone(job) ? job.id : [])) : [];
    const needed = reachableFrom([...remaining.flatMap(({ job }) => job.needs), ...alone], needsOf(state.plan));
    for (const node of nodes.filter(setsUp)) {
      const [{ id }, standing] = [node.job, standings.get(node.job.id)];
      const ending = node.result?.ending?.progress.status ?? "succeeded";
      if (!node.result || ending !== "succeeded" || isSkippedFor(node, "condition")) continue;
      const isUp = node.lease?.kind === "up" && liveAttempt(node)?.stopping !== "done";
      // One that is up cannot stay so while something before it runs. It comes back only for a node that needs it.
      if (standing?.kind === "undecided" && needed.has(id) && (!isUp || standing.after))
        standings.set(id, due("needed", runsBefore(standing.after)));
      else if (standing?.kind === "holds" && !isUp && needed.has(id) && isDone(node))
        standings.set(id, this.toSkip.has(id) ? LEFT_OUT : due("needed"));
    }
    const refills = new Refills(state, ({ work }) => hasGenerates(work), willRun);
    for (const { job } of nodes) if (standings.get(job.id)?.kind === "due" && !job.on) refills.areNeededBy(job);
    for (const { node, detail } of refills.found) standings.set(node, due("refill", detail));
    for (const { job, attempts } of nodes.filter(({ job }) => this.toSkip.has(job.id)))
      if (refills.emptiedSince(job, attempts.at(-1)?.order ?? 0)) standings.set(job.id, LEFT_OUT);
  }
}

/** `state` has the plan and the options with which the run is to go on. A list has a standing under its node's id. */
export function reconcile(state: RunState, wanted: Wanted, looks: Looks = new Map()): Map<string, Standing> {
  // A failure that is taken up no longer stops the others, which may in turn take up further failures.
  for (let lifted = new Set<NodeState>(); ; ) {
    const { standings } = new Reconciliation(state, wanted, looks, lifted);
    const taken = [...state.nodes.values()].filter((node) => failsTheRun(node) && isToRun(standings.get(node.job.id)));
    if (wanted.kind !== "request" || taken.length <= lifted.size) return standings;
    lifted = new Set(taken);
  }
}

/** What has to be recorded for the nodes to stand so, in the plan's order. */
export function rerunsOf(state: RunState, standings: ReadonlyMap<string, Standing>): Rerun[] {
  const ids = new Set(state.plan.nodes.flatMap((planned) => [writtenId(planned), planned.id]));
  return [...ids].flatMap((id): Rerun | [] => {
    const [standing, node] = [standings.get(id), state.nodes.get(id)];
    const isPending = node && (!hasBegun(node) || rerunOf(node) !== undefined);
    if (standing?.kind === "undecided")
      return isPending ? [] : { node: id, reason: "undecided", detail: runsBefore(standing.after) };
    if (standing?.kind !== "due") return [];
    const { reason, detail, asked } = standing;
    if (isPending && !asked && (reason === "new" || (!node.result && node.attempts.length === 0))) return [];
    return { node: id, reason: reason === "new" ? "dependency" : reason, detail, asked };
  });
}

/** For a repeat that has failed: the handlers that were passed over after its first attempt, and what they need. */
export function lateHandlersOf(state: RunState): Rerun[] {
  const rerun = rerunsOf(state, reconcile(state, { kind: "request" }));
  const named = rerun.flatMap(({ node }) => state.nodes.get(node) ?? []);
  return named.some((node) => fateOf(node) === "uncalled") ? rerun : [];
}
