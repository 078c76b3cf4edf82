// The one answer to "does this result still count?", for one node whose dependencies have ended. Pure.

import { ancestorsOf } from "../../plan/graph.ts";
import { canBeUpToDate, type Job } from "../../plan/plan.ts";
import { differenceOf, digestOfFiles, type Files, type Scan } from "../../system/files/file-digests.ts";
import type { Basis, Evidence, Rerun } from "../model/events.ts";
import { type Attempt, liveAttempt, type NodeState, type RunState, rerunOf } from "../model/state.ts";
import { type BasisPart, changeIn, dependenciesOf, differing, isKnownByBasis, isKnownByFiles } from "./basis.ts";

/** A success in any run, as it is on record. */
export interface Success {
  readonly basis: Basis;
  readonly evidence: Evidence;
  readonly outputs?: [string, string][] | undefined;
  readonly masks?: [string, number, number][] | undefined;
}

/** Only read to say which file has changed. */
export interface Listing {
  readonly sources: Files;
  readonly generated: Files;
}

/** How things are now for a node. The checker takes it. */
export interface Look {
  readonly basis: Basis;
  /** Its files, if it has sources and they were read. */
  readonly files?: { readonly sources: Scan; readonly generated: Scan };
  /** There was no time to read them. */
  readonly isCutShort?: boolean;
  /** Why they cannot be read. */
  readonly fault?: string;
  /** A word of its `generates` that matches nothing. */
  readonly missing?: string | undefined;
  /** The latest first. */
  readonly successes?: readonly Success[];
  /** The merges that the branch no longer has, by their last commit. */
  readonly lostMerges?: readonly string[];
  /** For a task with `once`: its merge, if the branch has one. */
  readonly once?: { readonly merge: { readonly commit: string; readonly key: string } | undefined };
  readonly listing?: () => Listing | undefined;
}

export interface Due extends Pick<Rerun, "detail" | "asked"> {
  readonly kind: "due";
  readonly reason: Rerun["reason"] | "new";
  /** Nothing has changed but the files that it left. */
  readonly isOfProducts?: true;
}

export type Standing =
  /** With `success`, it is up to date by that. Else its result or its attempt in this run counts. */
  | { readonly kind: "holds"; readonly success?: Success }
  | Due
  /** It depends on what `after` turns out to do or, without that, on files that have not been read yet. */
  | { readonly kind: "undecided"; readonly after?: string | undefined }
  | { readonly kind: "left out" };

export const HOLDS = { kind: "holds" } as const;
export const due = (reason: Due["reason"], detail?: string): Due => ({ kind: "due", reason, detail });

type Grounds = Pick<Attempt, "basis" | "order">;

const isUnderWay = (node: NodeState) => liveAttempt(node) !== undefined || node.retried > 0;

/** What it has to show in this run. */
export const groundsOf = (node: NodeState): Grounds | undefined =>
  isUnderWay(node) ? node.attempts.at(-1) : node.result;

function changeInFiles(kind: keyof Listing, before: string | undefined, { files, listing }: Look): string | undefined {
  if (!files || before === undefined || before === files[kind].digest || before === files[kind].stamps)
    return undefined;
  const listed = listing?.()?.[kind];
  const which = listed && digestOfFiles(listed) === before ? differenceOf(listed, files[kind].files) : undefined;
  if (kind === "sources") return which ?? "its sources changed";
  return which ? `the generated ${which}` : "what it generated changed";
}

function changeOfDependency(node: NodeState): Due {
  const { id } = node.job;
  if (isKnownByFiles(node)) return due("dependency", `the files of ${id} changed`);
  return due("dependency", isKnownByBasis(node) ? `${id} has changed` : `${id} has run`);
}

/** In this run. A node with sources goes by what a dependency gave it, where that is more than its having run. */
export function changeBefore(state: RunState, node: NodeState, before: Grounds, now: Basis): Due | undefined {
  if (node.rewired && node.rewired.at > before.order) return due("order", node.rewired.detail);
  const [had, has] = [new Map(before.basis.needs), new Map(now.needs)];
  for (const each of dependenciesOf(state, node.job)) {
    const { id } = each.job;
    if ((isKnownByFiles(each) || isKnownByBasis(each)) && had.has(id)) {
      if (has.has(id) && has.get(id) !== had.get(id)) return changeOfDependency(each);
    } else if (each.changedAt > before.order) return due("dependency", `${id} has run`);
  }
  const ancestors = before.basis.after_failure ? ancestorsOf(state.plan, [node.job]) : [];
  const back = [...ancestors].find((id) => (state.nodes.get(id)?.recoveredAt ?? 0) > before.order);
  return back === undefined ? undefined : due("dependency", `it ran while ${back} had no result`);
}

/** In the node itself. */
function changeOf(before: Basis, look: Look, part?: BasisPart): Due | undefined {
  // Work that has been merged is also there for a plan that no longer asks for a merge.
  const wasKeptApart = before.work.some(([name]) => name === "merge");
  const work = look.basis.work.filter(([name]) => wasKeptApart || name !== "merge");
  const change = changeIn(before, { ...look.basis, work }, part);
  if (change) return due("changed", change);
  const inSources = look.fault ? `it cannot be checked: ${look.fault}` : changeInFiles("sources", before.sources, look);
  return inSources ? due("stale", inSources) : undefined;
}

function changeAfter({ generated, merge, doubt }: Evidence, look: Look): Due | undefined {
  if (doubt) return due("stale", doubt);
  if (merge && look.lostMerges?.includes(merge.to)) return due("stale", "the branch does not have its work");
  const change = changeInFiles("generated", generated, look) ?? (look.missing && `${look.missing} is gone`);
  return change ? { ...due("stale", change), isOfProducts: true } : undefined;
}

function changeSinceSuccess(state: RunState, { basis, evidence }: Success, look: Look): Due | undefined {
  const own = changeIn(basis, look.basis);
  if (own || evidence.doubt) return due("changed", own ?? evidence.doubt);
  const inSources = changeOf(basis, look);
  const [id] = differing(basis.needs, look.basis.needs);
  const unsound = basis.after_failure ? due("dependency", "it last ran after a failure") : undefined;
  if (inSources || id === undefined) return inSources ?? unsound ?? changeAfter(evidence, look);
  const [had, has] = [basis, look.basis].map(({ needs }) => new Map(needs).has(id));
  const dependency = had && has ? state.nodes.get(id) : undefined;
  return dependency
    ? changeOfDependency(dependency)
    : due("order", had ? `it has lost ${id}` : `it now comes after ${id}`);
}

function standingOnRecord(state: RunState, job: Job, look: Look): Standing | undefined {
  if (!canBeUpToDate(job.work)) return undefined;
  if (state.options.fresh) return due("new", "--fresh was given");
  if (look.fault) return due("new", `it cannot be checked: ${look.fault}`);
  if (!look.files) return undefined;
  if (look.files.sources.paths.length === 0) return due("new", "its sources match nothing");
  const changes = (look.successes ?? []).map((success) => changeSinceSuccess(state, success, look));
  const success = look.successes?.[changes.indexOf(undefined)];
  return success ? { kind: "holds", success } : (changes[0] ?? due("new", "no success of it is on record"));
}

/** The branch alone decides, unless a person has asked for this very node. */
function standingOnBranch({ options }: RunState, node: NodeState, look: Look): Standing {
  const { job, result, attempts, askedAt } = node;
  const [merge, last] = [look.once?.merge, attempts.at(-1)];
  if (!merge)
    return result
      ? (changeOf(result.basis, look) ?? due("stale", "the branch does not have its work"))
      : due("new", look.basis.over && "its prompt has changed");
  const isNamed = rerunOf(node)?.reason === "from" && askedAt > Math.max(last?.order ?? 0, result?.order ?? 0);
  const isToRedo = !last && options.redo?.some((id) => id === job.id || id === job.instance?.of);
  if (isNamed || isToRedo) return due("from", "it was asked to run again");
  const unfinished = last?.ended?.status === "succeeded" ? undefined : last;
  // Its next attempt does no step again. It only clears its worktree away, and tells what it has done.
  if (unfinished?.ended?.task?.mergeKey === merge.key) return due("failed", "it was cut off after its merge");
  // That attempt set out to replace this merge.
  if (unfinished?.basis.over === merge.key) return due("failed", "it has not been done again yet");
  return result?.ending?.progress.status === "succeeded"
    ? HOLDS
    : { kind: "holds", success: { basis: look.basis, evidence: { commit: merge.commit } } };
}

/** Its result in this run comes first. Failing that, a node with sources may be up to date by a success on record. */
export function standingOf(state: RunState, node: NodeState, look: Look): Standing {
  const { job, result, attempts, askedAt } = node;
  // One that is at work may merge at any moment, and must not pass for outdated because of that.
  if (look.once && job.work.merge !== "never" && !liveAttempt(node)) return standingOnBranch(state, node, look);
  const before = groundsOf(node);
  const triedAt = Math.max(attempts.at(-1)?.order ?? 0, result?.order ?? 0);
  if (askedAt > triedAt) return due("from", "it was asked to run again");
  const ending = isUnderWay(node) ? undefined : result?.ending?.progress;
  const change =
    before &&
    ((ending?.status === "failed" && !job.work.allow_failure ? due("failed") : undefined) ??
      changeOf(before.basis, look) ??
      changeBefore(state, node, before, look.basis) ??
      (ending?.status === "succeeded" ? changeAfter(result?.evidence ?? {}, look) : undefined));
  if (before && !change) return look.isCutShort && !isUnderWay(node) ? { kind: "undecided" } : HOLDS;
  const onRecord = isUnderWay(node) ? undefined : standingOnRecord(state, job, look);
  return onRecord?.kind === "holds" ? onRecord : (change ?? onRecord ?? due("new"));
}
