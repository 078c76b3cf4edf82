// A set-up is a lease: a service, or a node with a `teardown`, is up while a node that is due needs it. Pure.
//
//           its node starts        its service ends, or its teardown starts       the teardown passes
//   down ───────────────────> up ─────────────────────────────────────> closing ─────────────────────> down
//                                                                        │   ^
//                                        the teardown fails or is ended  v   │  a resume, a retry or a cancel
//                                                                        stuck
//
// A teardown that only makes room for the node's next start may fail, if the one after that start will be the very same.
// The lease is then `put off`: the node may start, and the teardown stays owed whether it does or not.
//
// Another run may share a lease. Each run then has one of its own, and only the last to let go undoes it; see sharing/.
// The undo is frozen when the node starts. The node `x:teardown` only shows the lease, and gives the undo a window.

import { scopeOf } from "../../plan/inner/scope.ts";
import { bindPlaceholders, fillPlaceholders, type Scope } from "../../plan/placeholders/placeholders.ts";
import { isSetUp, type Job, textsOf } from "../../plan/plan.ts";
import { teardownId } from "../../plan/teardowns.ts";
import { inputOf, isNamed, runScope } from "./lists.ts";
import type { Attempt, Lease, NodeState, Origin, Outputs, RunState } from "./state.ts";
import { hasEnded, isSkippedFor, liveAttempt, NO_OUTPUTS } from "./state.ts";

export function teardownOf({ nodes }: RunState, id: string): NodeState | undefined {
  const teardown = nodes.get(teardownId(id));
  return teardown?.job.tearsDown === id ? teardown : undefined;
}

/** The node that a teardown is for. */
export function targetOf({ nodes }: RunState, { job }: NodeState): NodeState | undefined {
  return job.tearsDown === undefined ? undefined : nodes.get(job.tearsDown);
}

/** Taking a `teardown` out of the plan does not bring back what it has undone. */
export const setsUp = ({ job, wasTornDown }: NodeState) => isSetUp(job.work) || wasTornDown === true;

/** Its dependents may use it. */
export function isServing(node: NodeState): boolean {
  const attempt = liveAttempt(node);
  return attempt?.isReady === true && !attempt.again;
}

/** The teardown that a node still owes. Skipping a teardown gives it up. */
export function owedBy(state: RunState, { job, lease }: NodeState): NodeState | undefined {
  const teardown = lease && lease.kind !== "down" ? teardownOf(state, job.id) : undefined;
  return teardown && !isSkippedFor(teardown, "user") ? teardown : undefined;
}

export function owedTeardowns(state: RunState): NodeState[] {
  return [...state.nodes.values()].flatMap((node) => owedBy(state, node) ?? []);
}

/** Those of them that failed or were cancelled, and that nothing will run unasked. */
export const leftTeardowns = (state: RunState) => owedTeardowns(state).filter(hasEnded);

/** Its node is to start anew, so it must come down first. */
export function isOutdated(state: RunState, node: NodeState): boolean {
  const attempt = liveAttempt(node);
  if (attempt) return attempt.again !== undefined && (attempt.work.service === true || !!owedBy(state, node));
  if (node.progress.status !== "pending" || node.retried > 0 || !owedBy(state, node)) return false;
  return node.lease?.kind !== "put off" || !isUndoneLater(state, node);
}

export const originOf = ({ start }: RunState, { shares, window }: Attempt): Origin =>
  shares ?? { run: start.run_id, window };

/** A service that is there for a person, and not only for the nodes after it. */
export const isKeptUp = ({ options }: RunState, job: Job) =>
  !!job.work.service && (!!options.watch || isNamed(options, job));

/** Every node that starts gets one, since an edit may yet give it a teardown. */
export function leaseFor(state: RunState, job: Job, attempt: Attempt): Lease {
  const used = new Map<string, Outputs | undefined>();
  const { input, outputsOf } = runScope(state, job);
  const noting = scopeOf(job, { input, outputsOf: (id) => used.set(id, outputsOf?.(id)).get(id) });
  if (job.work.teardown !== undefined)
    for (const text of textsOf(job.work)) bindPlaceholders(text, { ...noting, shell: job.work.shell });
  return {
    kind: "up",
    isInherited: state.nodes.get(job.id)?.lease?.kind === "put off",
    attempt,
    job,
    options: state.options,
    used,
    origin: originOf(state, attempt),
    outputs: NO_OUTPUTS,
  };
}

/** What a teardown's placeholders stand for. Only what an edit of its text has added comes from the present. */
export function undoScope(state: RunState, { job, options, used, outputs }: Lease): Scope {
  const now = runScope(state, job);
  const isOwn = (id: string) => id === job.id || id === job.instance?.of;
  return scopeOf(job, {
    input: { ...now.input, ...inputOf(options) },
    outputsOf: (id) => (isOwn(id) ? outputs : (used.get(id) ?? now.outputsOf?.(id))),
  });
}

/** Its command and its teardown have both been edited since it started, so the new text may be meant for the next start. */
function isRewritten({ job: { work }, lease }: NodeState): boolean {
  const { command, teardown } = lease?.job.work ?? {};
  return teardown !== undefined && teardown !== work.teardown && command !== work.command;
}

/** The plan's, but after such an edit a teardown's old text has one go, and only then is the new one a mend. */
export function workToStart(state: RunState, node: NodeState): Job["work"] {
  const { job, attempts, retried } = node;
  const target = targetOf(state, node);
  if (!target?.lease || !isRewritten(target)) return job.work;
  const { attempt: made, job: then } = target.lease;
  const earlier = attempts.slice(0, attempts.length - retried);
  const hasHadItsGo = earlier.some(({ order, ended }) => order > made.order && ended?.cause !== "lost");
  return hasHadItsGo ? job.work : { ...job.work, command: then.work.teardown };
}

/** Whether the teardown after the node's next start will be the very same as the one that it owes now. */
export function isUndoneLater(state: RunState, node: NodeState): boolean {
  const { job, lease } = node;
  const undoOf = (each: Lease) => {
    const [{ cwd, shell, env = "", dotenv = "" }, scope] = [each.job.work, undoScope(state, each)];
    const command = bindPlaceholders(job.work.teardown ?? "", { ...scope, shell }).variables;
    return JSON.stringify([
      cwd,
      shell,
      command,
      [env, dotenv].map((text) => fillPlaceholders(text, scope, job).script),
    ]);
  };
  if (!lease || job.work.teardown === undefined || isRewritten(node)) return false;
  return undoOf(lease) === undoOf(leaseFor(state, job, lease.attempt));
}
