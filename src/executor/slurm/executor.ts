// Runs a command as a Slurm job, through an `srun` in the node's window.

import { appendFileSync } from "node:fs";
import type { Exit, Mailbox } from "../../mailbox/mailbox.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { findProgram } from "../../system/processes/find-program.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { AttemptFiles } from "../../tmux/window/attempt-files.ts";
import { type CommandEnding, type Executor, local } from "../executor.ts";
import { jobExit, jobTrouble, srunCommand, stopNotice } from "./job.ts";
import { SlurmQueue } from "./queue.ts";

const FIRST_SIGNAL_CODE = 128;

function requireSlurm(environment: Environment): void {
  const missing = ["srun", "squeue", "scancel"].find((program) => !findProgram(program, environment));
  if (missing)
    throw new TeaError(`${missing} was not found on PATH`, {
      hint: "Start the run where Slurm's commands are, or use the local executor.",
    });
}

function endingOf(files: AttemptFiles, windowExit: Exit | undefined): CommandEnding {
  const { mailbox, log } = files;
  if (!mailbox.has("submitted")) return local.endingOf(files, windowExit);
  const code = windowExit?.code || null;
  const notice = stopNotice(mailbox, log);
  if (notice) return { kind: "failed", error: notice, code };
  const exit = jobExit(mailbox, windowExit);
  if (exit) return { kind: "exited", exit };
  return windowExit ? { kind: "failed", error: mailbox.error() ?? jobTrouble(mailbox), code } : { kind: "lost" };
}

/** When Slurm does not answer, the node gets no further attempt, since this one may still run. */
async function cancelJob(queue: SlurmQueue, { mailbox, window, log }: AttemptFiles, killNow: AbortSignal | undefined) {
  if (!mailbox.has("submitted") || mailbox.has("uncancelled")) return;
  try {
    await queue.cancel(window, killNow);
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    mailbox.write("uncancelled", `its Slurm job may still be there: ${error.message}`);
    mailbox.write("final", true);
    appendFileSync(log, `\r\ntea: ${error.message}\r\n`);
  }
}

/** When srun is killed, Slurm kills the command, whose exit code may still get written. The allocation then stays. */
function hasEndedInOrder(mailbox: Mailbox): boolean {
  const code = jobExit(mailbox, undefined)?.code;
  return code !== undefined && code < FIRST_SIGNAL_CODE && code === mailbox.exit()?.code;
}

export const slurm: Executor = {
  hasQueue: true,
  require: requireSlurm,
  wrap: srunCommand,
  hasWrapped: (mailbox) => mailbox.has("submit"),
  progressOf(mailbox) {
    const job = mailbox.read("job");
    const placed = job && { ...job, at: mailbox.writtenAt("job") ?? Date.now() };
    return { queuedAt: mailbox.writtenAt("submitted"), placed };
  },
  endingOf,
  jobsOfRun(runId, environment) {
    const queue = new SlurmQueue(runId, environment);
    return {
      reportWait: (window, listener) => queue.watch(window, listener),
      stop: (files, killNow) => cancelJob(queue, files, killNow),
      // A job outlives an srun that was killed, and one may have been submitted while the attempt was being stopped.
      mayBeLeft: (mailbox, wasStopped) => mailbox.has("submitted") && (wasStopped || !hasEndedInOrder(mailbox)),
      adopt: (liveWindows) => queue.cancelOrphans(liveWindows),
    };
  },
};
