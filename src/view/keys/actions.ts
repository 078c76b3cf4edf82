// What the keys can ask of a run: when it is asked about first, and how it is sent.

import type { Reply } from "../../mailbox/requests.ts";
import { hasAgent } from "../../plan/attributes/task-settings.ts";
import type { RunRequest } from "../../run/control/requests.ts";
import { liveAttempt, type NodeState, type RunState } from "../../run/model/state.ts";
import { reconcile } from "../../run/results/reconcile.ts";
import { contextOf } from "../../run/store/context.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { nodeName, plural } from "../../text/printable.ts";

export type KeyAction = Exclude<RunRequest, { type: "say" | "change" }>;

export const NODE_KEYS = { r: "retry", s: "skip", c: "cancel" } as const;

/** Undefined where no work is thrown away. */
export function warningFor({ type }: KeyAction, node: NodeState | undefined, state: RunState): string | undefined {
  if (!node) return type === "cancel" ? "Cancel the whole run, and stop all that runs?" : undefined;
  const name = nodeName(node.job);
  if (type === "cancel") return `Cancel ${name}?`;
  const standings = reconcile(state, { kind: "request", [type === "skip" ? "skip" : "anew"]: [node.job.id] });
  const redone = [...state.nodes.values()].filter((each) => {
    const standing = standings.get(each.job.id);
    const isAgain = standing?.kind === "due" && ["dependency", "refill", "needed"].includes(standing.reason);
    return isAgain && each !== node && (each.result ?? each.attempts[0]);
  });
  const others = redone.length > 0 ? ` The work of ${plural(redone.length, "other node")} is done again.` : "";
  if (type === "skip") return `Skip ${name}, and run what depends on it all the same?${others}`;
  if (liveAttempt(node)) return `Stop ${name} and start it anew?${others}`;
  if (node.progress.status === "succeeded") return `${name} has succeeded. Run it again?${others}`;
  // An agent does not carry on from where it was.
  return others || hasAgent(node.job.work) ? `Start ${name} anew?${others}` : undefined;
}

export function acceptanceOf(action: KeyAction, node: NodeState | undefined): string {
  const name = node ? nodeName(node.job) : "the run";
  if (action.type === "answer") return `Answered ${name}: ${action.choice}`;
  const verbs = { retry: "Retrying", skip: "Skipped", cancel: "Cancelling", pause: "Paused", unpause: "Going on with" };
  return `${verbs[action.type]} ${name}`;
}

export async function sendAction(folder: RunFolder, action: KeyAction): Promise<Reply> {
  if (action.type === "retry")
    return (await import("../../run/control/resume-run.ts")).retryNode(folder, action.node, contextOf());
  return (await import("../../run/control/send-request.ts")).sendRequest(folder, action, contextOf());
}
