// The lines of an earlier release's journal, turned into today's format as it is read. No other code knows the older forms.

import { canBeUpToDate, type Job } from "../plan/plan.ts";
import { withoutTeardowns } from "../plan/teardowns.ts";
import type { Basis, EventOf, Evidence, Rerun, Revision } from "../run/model/events.ts";
import type { NodeState, Outcome, RunState } from "../run/model/state.ts";
import { lastSeenBeforeResume, liveAttempt, rerunOf } from "../run/model/state.ts";
import { basisOf, dependenciesOf, digestOfBasis, hasVariables } from "../run/results/basis.ts";

/** What 0.2.0 had in place of a basis and its evidence, for a node with sources. "?" is a digest in doubt. */
export interface Fingerprint {
  readonly work: string;
  readonly outputs: string;
  readonly variables: string;
  readonly sources: string;
  readonly generated: string;
  readonly needs: [string, string][];
}

/** The fields that are read here. The schema checks the event afterwards. */
type Line = Partial<Omit<EventOf<"node_complete">, "type">> & {
  readonly type?: string;
  readonly of?: string;
  readonly basis?: Basis;
  readonly fingerprint?: Fingerprint;
  readonly job?: Partial<Job>;
  readonly rerun?: Rerun[];
};

const CAUSES: [RegExp, Outcome["cause"]][] = [
  [/^Exit code unknown/, "lost"],
  [/^Could not open its window/, "no_window"],
  [/^Rejected, with nobody to ask;/, "rejected"],
  [/^Stopped for a retry/, "retry"],
  [/^Cancelled/, "cancel"],
  [/^Timeout/, "timeout"],
  [/^Stalled/, "stall"],
];

function basisFrom(state: RunState, job: Job, old: Fingerprint | undefined): Basis {
  if (!old) return basisOf(state, job);
  // A service was no dependency then, and a lister was one.
  const had = new Map(old.needs);
  const needs = dependenciesOf(state, job).flatMap(({ job: { id, work }, result }): [string, string][] => {
    const token = work.service && result ? digestOfBasis(result.basis) : had.get(id);
    return token === undefined ? [] : [[id, token]];
  });
  return {
    ...basisOf(state, job),
    variables: hasVariables(job) ? old.variables : undefined,
    sources: old.sources,
    needs,
  };
}

export function evidenceFrom(old: Fingerprint | undefined): Evidence {
  const isSound = old && old.sources !== "?" && old.generated !== "?";
  return isSound ? { generated: old.generated } : { doubt: "its files changed while it last ran" };
}

/** `from` stood only on the node that was named. */
function withAsked(rerun: Rerun[] = []): Rerun[] {
  const isOld = rerun.some(({ reason, asked }) => reason === "from" && !asked);
  return rerun.map((each) => (isOld && ["from", "dependency"].includes(each.reason) ? { ...each, asked: true } : each));
}

/** A retry brought the attributes of its one node. */
function planWith({ plan, options, lists }: RunState, { job: before }: NodeState, read: Partial<Job>): Revision {
  const revise = (job: Job): Job => {
    if (job.id === before.tearsDown) return { ...job, work: { ...job.work, teardown: read.work?.command } };
    return job.id === before.id ? { ...job, shown: undefined, ...read } : job;
  };
  const nodes = withoutTeardowns(plan).nodes.map((each) => (each.marker ? each : revise(each)));
  return { nodes, pools: plan.pools, options, templates: [...lists.values()].map(({ template }) => revise(template)) };
}

function upgradedEnd(state: RunState, node: NodeState, line: Line): object {
  const { error, cause, success, evidence, ended_at, timestamp = "", fingerprint } = line;
  const attempt = liveAttempt(node);
  if (success && attempt && canBeUpToDate(attempt.work) && !evidence) return { evidence: evidenceFrom(fingerprint) };
  if (!error || cause) return {};
  const found = CAUSES.find(([words]) => words.test(error))?.[1] ?? "exit";
  // 0.1.0 dated a loss to the moment at which a resume found it.
  const seenAt = found === "lost" && attempt && lastSeenBeforeResume(state, attempt, Date.parse(ended_at ?? timestamp));
  return { cause: found, ended_at: seenAt ? new Date(seenAt).toISOString() : ended_at };
}

/** `state` is the run before this line of its journal. A line of today's format is returned as it is. */
export function upgradedLine(state: RunState, line: Line): object {
  const { type, basis, fingerprint } = line;
  if (type === "plan") return line.rerun ? { ...line, rerun: withAsked(line.rerun) } : line;
  const template = type === "expand" && !basis ? state.lists.get(line.of ?? "")?.template : undefined;
  if (template) return { ...line, basis: basisOf(state, template) };
  const node = basis || line.node === undefined ? undefined : state.nodes.get(line.node);
  if (!node) return line;
  const { job, result, retried } = node;
  switch (type) {
    case "node_start": {
      const repeat = result !== undefined && (rerunOf(node)?.reason === "needed" || retried > 0);
      return { ...line, basis: basisFrom(state, job, fingerprint), repeat };
    }
    case "node_up_to_date":
      return { ...line, basis: basisFrom(state, job, fingerprint), evidence: evidenceFrom(fingerprint) };
    case "node_complete":
    case "node_retry":
      return { ...line, ...upgradedEnd(state, node, line) };
    case "retry":
    case "skip": {
      const plan = line.job && planWith(state, node, line.job);
      return { ...line, name: job.id, nodes: [job.id], plan, rerun: withAsked(line.rerun) };
    }
    default:
      return line;
  }
}
