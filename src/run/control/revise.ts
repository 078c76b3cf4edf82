// A resume, a retry and a skip are each `reconcile` with another wish. This asks it, and words its answer.

import { type Reply, refused } from "../../mailbox/requests.ts";
import { withPromptAsBefore } from "../../plan/attributes/prompt-file.ts";
import { idsNamed } from "../../plan/find-node.ts";
import { nodesById } from "../../plan/graph.ts";
import { jobsOf, type Plan } from "../../plan/plan.ts";
import { leftOutByOnly } from "../../plan/selection.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { orFault, TeaError } from "../../text/diagnostic.ts";
import type { NewEvent, Revision, RunOptions } from "../model/events.ts";
import { owedBy } from "../model/leases.ts";
import { hasLooseEnds, revised } from "../model/plan-changes.ts";
import { isDeselected, liveAttempt, type NodeState, type RunState } from "../model/state.ts";
import { Checker, type Surroundings } from "../results/checker.ts";
import { withKeptLists } from "../results/lister.ts";
import { reconcile, rerunsOf, type Wanted } from "../results/reconcile.ts";
import type { Look } from "../results/standing.ts";
import { idsToActOn, refusalOf, type SteeringRequest } from "./requests.ts";

/** What has not been read by then is looked at in its turn, when a stop can be heard. */
export const PATIENCE_MS = 2000;

/** Throws where the plan no longer has a node that runs or is set up: nothing could see that to its end. */
function revisionOf(state: RunState, plan: Plan, options: RunOptions): Revision {
  const revision = withKeptLists(state, plan, options);
  for (const node of state.nodes.values()) {
    const { id, tearsDown = id } = node.job;
    if (nodesById(revision).get(tearsDown)?.marker === false) continue;
    if (liveAttempt(node))
      throw new TeaError(`"${id}" is still running, but the plan no longer has it`, {
        hint: "Put it back, or stop it with tea cancel NODE.",
      });
    if (owedBy(state, node))
      throw new TeaError(`"${id}" has not been torn down, but the plan no longer has it`, {
        hint: "Put it back, run its teardown with tea cancel, or give that up with tea skip.",
      });
  }
  if (state.rewrites.size === 0) return revision;
  const begun = (id: string) => state.nodes.get(id)?.attempts.at(-1)?.work;
  return { ...revision, nodes: revision.nodes.map((node) => withPromptAsBefore(node, begun(node.id), state.rewrites)) };
}

/** The watch takes down what an edit has dropped. Until that is done, such a node stays in the plan, left out. */
function withLooseEnds(state: RunState, plan: Revision): { plan: Revision; gone: string[] } {
  const planned = nodesById(withKeptLists(state, plan, plan.options));
  const gone = [...state.nodes.values()].flatMap((node) =>
    planned.has(node.job.id) || isTeardown(node.job) || !hasLooseEnds(state, node) ? [] : node.job,
  );
  const ids = gone.map(({ id }) => id);
  const kept = gone.map((job) => {
    const needs = job.needs.filter((id) => planned.has(id) || ids.includes(id));
    return { ...job, phase: 1, needs, on: undefined, instance: undefined };
  });
  return { plan: { ...plan, nodes: [...plan.nodes, ...kept] }, gone: ids };
}

export interface Resumption {
  readonly plan: Plan;
  readonly options: RunOptions;
  /** By id or label. */
  readonly from?: readonly string[] | undefined;
  readonly skip?: readonly string[] | undefined;
  readonly isFresh?: boolean | undefined;
}

/** The state that the resume would go on from, and what it is asked. Throws for what cannot be. */
export function draftOf(state: RunState, { plan, options, from = [], skip = [], isFresh }: Resumption) {
  const revision = revisionOf(state, plan, options);
  const draft = revised(state, revision);
  const anew = from.flatMap((name) => {
    const ids = idsNamed(draft.plan.nodes, name);
    const undone = draft.nodes.get(draft.nodes.get(ids[0] ?? "")?.job.tearsDown ?? "");
    if (undone && (undone.lease?.kind ?? "down") === "down")
      throw new TeaError(`"${undone.job.id}" is not set up, so there is nothing to tear down`, {
        hint: `To run it and then its teardown, name "${undone.job.id}".`,
      });
    // Of a whole plan, what the run left out stays out.
    if (ids.every((id) => !draft.nodes.has(id) || isDeselected(draft.nodes.get(id))))
      throw new TeaError(`"${ids[0]}" was left out of this run`, { hint: "To run it, start a new run." });
    return ids.filter((id) => !isDeselected(draft.nodes.get(id)));
  });
  const skipped = skip.flatMap((name) => idsNamed(revision.nodes, name));
  const running = skipped.find((id) => liveAttempt(draft.nodes.get(id)));
  if (running !== undefined)
    throw new TeaError(`"${running}" is still running`, { hint: "To leave it out, stop it with tea cancel NODE." });
  return { revision, draft, wanted: { kind: "resume", anew, skip: skipped, isFresh } as const };
}

const newlyLeftOut = (state: RunState, revision: Revision) =>
  leftOutByOnly(revision, revision.options.only ?? []).filter((id) => !state.nodes.has(id));

/** The one event with which a resume goes on. */
export async function planEventOf(state: RunState, resumption: Resumption, around: Surroundings, stop?: AbortSignal) {
  const { revision, draft, wanted } = draftOf(state, resumption);
  const looks = new Map<string, Look>();
  for await (const [{ job }, look] of new Checker(draft, around, !stop).lookAtAll(draft.nodes.keys(), stop))
    looks.set(job.id, look);
  const unselected = newlyLeftOut(state, revision);
  const standings = reconcile(draft, { ...wanted, skip: [...wanted.skip, ...unselected] }, looks);
  const isOut = (id: string) => !draft.nodes.has(id) || standings.get(id)?.kind === "left out";
  const deselected = [...unselected, ...wanted.skip.filter(isOut)];
  return { type: "plan", ...revision, deselected, rerun: rerunsOf(draft, standings) } as const;
}

/**
 * Reads the files that a retry rests on. The run goes on meanwhile, so it resolves with a function, which gives the event
 * or the refusal for the state as it is then.
 */
export async function steeringEventOf(
  state: RunState,
  request: SteeringRequest,
  id: string,
  { surroundings }: Checker,
) {
  const { plan: given, gone = [] } =
    request.type === "change" ? withLooseEnds(state, request.plan) : { plan: "plan" in request && request.plan };
  const revise = () => (given ? revisionOf(state, given, given.options) : undefined);
  const read: [NodeState, Look][] = [];
  const orRefusal = <T>(make: () => T): T | Reply => {
    const made = orFault(() => refusalOf(state, request) ?? make());
    return made instanceof TeaError ? refused(made.message, made.hint) : made;
  };
  const first = orRefusal(revise);
  if (first && "nodes" in first) {
    const checker = new Checker(revised(state, first), surroundings);
    // No person waits for the watch, and a service whose files were not read would pass for unchanged.
    const looks =
      request.type === "change"
        ? checker.lookAtAll(first.nodes.map(({ id }) => id))
        : checker.lookAtAll(idsToActOn(state, request), AbortSignal.timeout(PATIENCE_MS));
    for await (const seen of looks) read.push(seen);
  }
  const eventNow = (): NewEvent | Reply => {
    if (request.type === "pause" || request.type === "unpause") return { type: request.type, request: id };
    const plan = revise();
    const draft = plan ? revised(state, plan) : state;
    const services = () => jobsOf(draft.plan).flatMap(({ id, work }) => (work.service ? id : []));
    const nodes = request.type === "change" ? services() : idsToActOn(draft, request);
    if (nodes.length === 0) return refused(`The plan no longer has "${request.node}"`);
    const checker = new Checker(draft, surroundings);
    const looks = new Map(plan ? [...draft.nodes].map(([each, { job }]) => [each, checker.glance(job)]) : []);
    for (const [{ job, progress }, look] of read)
      if (draft.nodes.get(job.id)?.progress === progress) looks.set(job.id, look);
    const skip = request.type === "skip" ? nodes : plan && [...newlyLeftOut(state, plan), ...gone];
    const wanted: Wanted =
      request.type === "change"
        ? { kind: "resume", changed: request.nodes, skip }
        : { kind: "request", anew: request.type === "retry" ? nodes : [], skip };
    const name = request.type === "change" ? request.files : (request.node ?? "");
    const event = { request: id, name, nodes, rerun: rerunsOf(draft, reconcile(draft, wanted, looks)) };
    return request.type === "skip"
      ? { type: "skip", ...event }
      : { type: request.type, ...event, plan, deselected: skip };
  };
  return () => orRefusal(eventNow);
}
