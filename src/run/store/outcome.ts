// Judges an attempt that has ended. Only an exit code of 0, from a command that nobody stopped, is a success.

import { executorOfAttempt } from "../../executor/executors.ts";
import type { Exit, Mailbox } from "../../mailbox/mailbox.ts";
import { outputsSoFar, readOutputs } from "../../mailbox/outputs.ts";
import { missingProduct } from "../../plan/node-globs.ts";
import { closedPipeRemedy } from "../../system/processes/find-program.ts";
import { orFault, TeaError } from "../../text/diagnostic.ts";
import { maskedData } from "../../text/secrets.ts";
import type { AttemptFiles } from "../../tmux/window/attempt-files.ts";
import { shortId } from "../model/commands.ts";
import type { NewEvent } from "../model/events.ts";
import { runScope } from "../model/lists.ts";
import {
  type Attempt,
  type NodeState,
  type Outcome,
  type RunState,
  requireLiveAttempt,
  sizeOfOutputs,
  workedMs,
  workFolderOf,
} from "../model/state.ts";
import { masksIn } from "./secrets.ts";

/** Every process that opens the run holds them all in memory. */
const MAX_OUTPUTS_MB = 250;
const DEFAULT_RETRY_SECONDS = 1;
const LONGEST_DOUBLED_SECONDS = 60;
const NO_EXIT = { exit_code: null, error: null };

type Result = Omit<Outcome, "elapsed"> & { readonly outputs?: [string, string][] | undefined };

function failure(cause: Outcome["cause"], error: string, exit_code: number | null = null): Result {
  return { status: cause === "cancel" || cause === "retry" ? "cancelled" : "failed", exit_code, error, cause };
}

const skip = (skip_reason: Result["skip_reason"]): Result => ({ ...NO_EXIT, status: "skipped", skip_reason });

function judge(state: RunState, attempt: Attempt, files: AttemptFiles, windowExit: Exit | undefined): Result {
  if (attempt.stopping === "timeout") return failure("timeout", "Timeout");
  if (attempt.stopping === "stall") return failure("stall", "Stalled");
  if (attempt.stopping === "skip") return skip("user");
  if (attempt.stopping === "retry") return failure("retry", "Stopped for a retry");
  if (attempt.stopping === "cancel" || files.mailbox.has("stopped")) return failure("cancel", "Cancelled");
  if (attempt.stopping === "withdraw") return skip("upstream");
  if (attempt.stopping === "done") return { ...NO_EXIT, status: "succeeded" };
  const { mailbox } = files;
  const ending = executorOfAttempt(mailbox).endingOf(files, windowExit);
  if (ending.kind === "lost") return failure("lost", "Exit code unknown");
  if (ending.kind === "failed") return failure("executor", ending.error, ending.code);
  const { exit } = ending;
  if (mailbox.has("unmet")) return skip("condition");
  const result: Result =
    exit.code === 0
      ? { status: "succeeded", exit_code: 0, error: null }
      : failure(mailbox.has("rejected") ? "rejected" : "exit", mailbox.error() ?? `Exit code ${exit.code}`, exit.code);
  const outputs = orFault(() => readOutputs(mailbox));
  const spoil = (error: string) => (result.error ? result : failure("products", error, 0));
  if (outputs instanceof TeaError) return spoil(outputs.message.replace(mailbox.path("output"), "$TEA_OUTPUT"));
  if (outputs && state.outputSize + sizeOfOutputs(outputs) > MAX_OUTPUTS_MB * 2 ** 20)
    return spoil(`The outputs of the run's nodes are together larger than the limit of ${MAX_OUTPUTS_MB} MB`);
  return { ...result, outputs };
}

/** A service that ends by itself has failed, whatever its exit code. */
function judgeService(result: Result, { stopping, isReady }: Attempt): Result {
  if (stopping || result.status !== "succeeded") return result;
  const when = isReady ? "before it was stopped" : "before it was ready";
  return failure("service", `The service ended ${when}, with exit code 0`, 0);
}

function serviceRemedy({ job }: NodeState, { stopping, isReady, shares }: Attempt, result: Result, mailbox: Mailbox) {
  if (shares && !stopping) return `It was shared with run ${shortId(shares.run)}, where it has ended.`;
  if (result.exit_code === 0) return "Keep its command in the foreground, or use teardown in place of service.";
  if (isReady && !stopping)
    return "A resume starts it again for descendants that are left. If none is, name it with --from, or skip it.";
  if (stopping !== "timeout" || isReady) return undefined;
  if (mailbox.has("ready")) return `It printed no line that matches ${job.work.ready_log}`;
  const said = mailbox.read("unready")?.trim().split("\n").at(-1)?.slice(0, 200);
  return `Its ready test never passed${said ? `: ${said}` : "."}`;
}

/** Undefined when the node gets no further attempt. */
function retryDelay({ job, retried }: NodeState, attempt: Attempt, mailbox: Mailbox): number | undefined {
  const { retries = 0, retry_delay = DEFAULT_RETRY_SECONDS } = job.work;
  if (retried >= retries || attempt.again || mailbox.has("final")) return undefined;
  return Math.max(retry_delay, Math.min(retry_delay * 2 ** retried, LONGEST_DOUBLED_SECONDS));
}

export function completionEvent(
  state: RunState,
  node: NodeState,
  files: AttemptFiles,
  exit: Exit | undefined,
  endedAt: number,
) {
  const { mailbox } = files;
  const attempt = requireLiveAttempt(node);
  const judged = judge(state, attempt, files, exit);
  // An edit may have changed the node since.
  const job = { ...node.job, work: attempt.work };
  const { cwd, state_folder = `${cwd}/.tea` } = state.start;
  const missing =
    judged.status === "succeeded" && missingProduct(job, workFolderOf(state), runScope(state, job), state_folder);
  const { service, teardown } = job.work;
  const { outputs: written, ...result } = missing
    ? failure("products", `generates matches nothing: ${missing}`, 0)
    : service
      ? judgeService(judged, attempt)
      : judged;
  // A teardown needs them however the node ended: they may name what was set up.
  const outputs = written ?? (teardown === undefined ? undefined : outputsSoFar(mailbox));
  const ofService = service && result.error ? serviceRemedy(node, attempt, result, mailbox) : undefined;
  const elapsed = Math.round(workedMs(attempt, endedAt)) / 1000;
  const handoff = result.error ? mailbox.read("handoff") : undefined;
  const leftover = result.error && mailbox.read("uncancelled");
  const error = leftover ? `${result.error}; ${leftover}` : result.error;
  const { isUnchanged, rewrote } = mailbox.read("receipt") ?? {};
  const unchanged = (!result.error && isUnchanged) || undefined;
  const ending = {
    node: node.job.id,
    ...result,
    ...maskedData({
      error,
      remedy:
        result.error && !attempt.stopping
          ? (mailbox.read("remedy") ?? closedPipeRemedy(result.exit_code) ?? ofService)
          : ofService,
      task: mailbox.read("facts"),
    }),
    handoff,
    unchanged,
    elapsed,
    ended_at: new Date(endedAt).toISOString(),
  };
  const hasFailed = result.status === "failed";
  const delay = hasFailed ? retryDelay(node, attempt, mailbox) : undefined;
  if (delay !== undefined) return { type: "node_retry", ...ending, delay } satisfies NewEvent;
  const allowed = (hasFailed && node.job.work.allow_failure) || undefined;
  const success = result.status === "succeeded";
  return {
    type: "node_complete",
    ...ending,
    success,
    allowed,
    outputs,
    masks: masksIn(outputs),
    rewrote,
  } satisfies NewEvent;
}
