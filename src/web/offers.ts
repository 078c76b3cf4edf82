// The buttons that a run and its nodes have now. Only what would be accepted is offered.

import type { ReportedRun } from "../facts/run-facts.ts";
import { isDeaf } from "../mailbox/questions.ts";
import { refusalOf } from "../run/control/requests.ts";
import { leftTeardowns } from "../run/model/leases.ts";
import { hasEnded, liveAttempt, type NodeState } from "../run/model/state.ts";
import { isOnce } from "../run/results/once.ts";
import { warningFor } from "../view/keys/actions.ts";
import type { Offer } from "../view/page/model.ts";

export function offersOf({ state, status }: ReportedRun): Offer[] {
  const cancel = { type: "cancel", warning: warningFor({ type: "cancel" }, undefined, state) } as const;
  if (status === "running") return state.cancelledBy ? [] : [{ type: state.isPaused ? "resume" : "pause" }, cancel];
  if (status === "interrupted") return [{ type: "resume" }, cancel];
  const tearDown = { ...cancel, warning: "Run the teardowns that are left, and mark the run as cancelled?" };
  const isDone = status === "succeeded" && state.byStatus.pending.size === 0;
  return isDone ? [] : [{ type: "resume" }, ...(leftTeardowns(state).length > 0 ? [tearDown] : [])];
}

/** Once the run has ended, a retry is a resume from that node. */
function isOffered({ state }: ReportedRun, type: "retry" | "skip" | "cancel", node: NodeState): boolean {
  const asked = type === "retry" && state.end ? { ...state, end: undefined, cancelledBy: undefined } : state;
  return !refusalOf(asked, { type, node: node.job.id });
}

function canSay({ state, folder }: ReportedRun, node: NodeState): boolean {
  const attempt = liveAttempt(node);
  return (
    !!attempt &&
    !refusalOf(state, { type: "say", node: node.job.id, text: "" }) &&
    !isDeaf(folder.mailbox(attempt.window))
  );
}

/** What a person does with a task in the morning. */
export function storyOffers(run: ReportedRun, node: NodeState, undone: ReadonlySet<string>): Offer[] {
  const { job, progress } = node;
  const isMerged = progress.status === "succeeded" && isOnce(job) && job.work.merge !== "never" && !undone.has(job.id);
  return [
    ...(canSay(run, node) ? [{ type: "say" } as const] : []),
    ...(isMerged ? [{ type: "undo" } as const] : []),
    ...(hasEnded(node) && isOffered(run, "retry", node) ? [{ type: "retry" } as const] : []),
  ];
}

export function offersFor(run: ReportedRun, node: NodeState, undone: ReadonlySet<string>): Offer[] {
  const { id } = node.job;
  const steering = (["retry", "skip", "cancel"] as const).filter((type) => isOffered(run, type, node));
  return [
    ...steering.map((type) => ({
      type,
      warning: type === "retry" ? undefined : warningFor({ type, node: id }, node, run.state),
    })),
    ...storyOffers(run, node, undone).filter(({ type }) => type !== "retry"),
  ];
}
