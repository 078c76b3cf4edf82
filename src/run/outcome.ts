// Judges an attempt that has ended. Only an exit code of 0, from a command that nobody stopped, is a success.
import type { Exit, Mailbox } from "../system/mailbox.ts";
import type { NewEvent } from "./events.ts";
import type { AttemptState, NodeState, Outcome } from "./state.ts";

export const UNKNOWN_EXIT = "Exit code unknown";

function judge(attempt: AttemptState, mailbox: Mailbox, exit: Exit | undefined): Omit<Outcome, "elapsed"> {
  if (attempt.stopping === "timeout") return { status: "failed", exit_code: null, error: "Timeout" };
  if (attempt.stopping === "cancel") return { status: "cancelled", exit_code: null, error: "Cancelled" };
  if (!exit) return { status: "failed", exit_code: null, error: UNKNOWN_EXIT };
  if (exit.code === 0) return { status: "succeeded", exit_code: 0, error: null };
  return { status: "failed", exit_code: exit.code, error: mailbox.error() ?? `Exit code ${exit.code}` };
}

export function completion(
  { job }: NodeState,
  attempt: AttemptState,
  mailbox: Mailbox,
  exit: Exit | undefined,
  endedAt: number,
) {
  const outcome = judge(attempt, mailbox, exit);
  const elapsed = Math.max(0, Math.round(endedAt - attempt.startedAt)) / 1000;
  return {
    type: "node_complete",
    node: job.id,
    ...outcome,
    success: outcome.status === "succeeded",
    elapsed,
  } satisfies NewEvent;
}
