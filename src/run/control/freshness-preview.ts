// Looks at files before anything runs: what a new run would find up to date, and what a resume can no longer keep.

import { type Job, phasesOf } from "../../plan/plan.ts";
import { Fingerprints, type Surroundings } from "../attempt/fingerprints.ts";
import { Freshness, type WhyItRuns } from "../attempt/freshness.ts";
import { generatesNothing, hasGenerates, hasSources } from "../freshness/run-globs.ts";
import { stamped } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import { isDeselected, liveAttempt, type NodeState, nodeOf, type RunState } from "../model/state.ts";

export type Outlook = Omit<WhyItRuns, "fingerprint"> & { readonly up_to_date?: true };

const isUnlisted = ({ work }: Job) => work.foreach !== undefined;

/** `state` has a plan of which nothing has run, and is used up. Nothing is written. */
export function outlookOf(state: RunState, surroundings: Surroundings): Map<string, Outlook> {
  const freshness = new Freshness(state, surroundings, true);
  const outlooks = new Map<string, Outlook>();
  const unsure = new Set<string>();
  const isToRun = ({ id }: Job) => nodeOf(state, id).progress.status === "pending";
  const mayChangeNothing = (job: Job) => hasGenerates(job) || job.work.when !== undefined || unsure.has(job.id);
  for (const job of phasesOf(state.plan).flat()) {
    if (isDeselected(state.nodes.get(job.id))) continue;
    if (hasSources(job) && isUnlisted(job)) {
      unsure.add(job.id);
      outlooks.set(job.id, { run_reason: "its instances cannot be checked before they are listed" });
      continue;
    }
    const verdict = freshness.check(job);
    const before = hasSources(job) ? freshness.fingerprints.dependenciesOf(job).filter(isToRun) : [];
    const certain = before.find((each) => !mayChangeNothing(each));
    if (!("type" in verdict) && !before.some(isUnlisted)) {
      // What runs before it may yet make the files.
      const idle_sources = before.length > 0 ? undefined : verdict.idle_sources;
      outlooks.set(job.id, { run_reason: verdict.run_reason, idle_sources });
    } else if (certain) outlooks.set(job.id, { run_reason: `${certain.id} runs before it` });
    else if (before[0]) {
      unsure.add(job.id);
      outlooks.set(job.id, { run_reason: `${before[0].id} may change something before it` });
    } else if ("type" in verdict) {
      applyEvent(state, stamped(verdict));
      outlooks.set(job.id, { up_to_date: true });
    }
  }
  return outlooks;
}

/**
 * The nodes, succeeded or still running, whose files or variables are not what they had. This goes by the journal:
 * the cache may be gone, or tell of a later run.
 */
export function staleNodes(state: RunState, surroundings: Surroundings, isFresh: boolean): Set<string> {
  const fingerprints = new Fingerprints(state, surroundings, true);
  const isStale = (node: NodeState) => {
    const { job, progress } = node;
    const attempt = liveAttempt(node);
    if (!attempt && progress.status !== "succeeded") return false;
    if (!hasSources(job)) return !attempt && generatesNothing(state, job, surroundings.stateFolder);
    const before = attempt ? attempt.fingerprint : node.fingerprint;
    if (!before || (isFresh && !attempt)) return true;
    try {
      const now = fingerprints.of(job);
      const seen = new Map(before.needs);
      return (
        before.variables !== now.variables ||
        before.sources !== now.sources ||
        (!attempt && before.generated !== now.generated) ||
        now.needs.some(([id, stamp]) => hasGenerates(nodeOf(state, id).job) && (seen.get(id) ?? stamp) !== stamp)
      );
    } catch {
      return true;
    }
  };
  return new Set([...state.nodes.values()].filter(isStale).map(({ job }) => job.id));
}
