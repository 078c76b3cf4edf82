// Where a node's command runs. Every node has its window here; an executor may send the command on from there.

import type { Exit, Mailbox } from "../mailbox/mailbox.ts";
import type { Work } from "../plan/attributes/table.ts";
import type { Environment } from "../system/processes/environment.ts";
import type { AttemptFiles } from "../tmux/window/attempt-files.ts";

export interface Placement {
  readonly files: AttemptFiles;
  readonly cwd: string;
  readonly work: Work;
  readonly environment: Environment;
  /** The names of the variables that the node's `env` and `dotenv` set in its window. */
  readonly added?: readonly string[];
}

/** How far a job has come, as its mailbox tells. Times are milliseconds since the epoch. */
export interface JobProgress {
  readonly queuedAt?: number | undefined;
  readonly placed?: { readonly id: string; readonly host: string; readonly at: number } | undefined;
}

export interface QueuedJob {
  readonly id: string;
  /** Why it has not started. */
  readonly reason: string | undefined;
}

export type CommandEnding =
  | { readonly kind: "exited"; readonly exit: Exit }
  /** The executor ended it, or never ran it. */
  | { readonly kind: "failed"; readonly error: string; readonly code: number | null }
  | { readonly kind: "lost" };

export interface Executor {
  /** Whether a command may have to wait before it starts. */
  readonly hasQueue: boolean;
  /** Throws when this machine cannot use it. */
  require(environment: Environment): void;
  /** The words that the window runs in place of the command. */
  wrap(command: readonly string[], placement: Placement): readonly string[];
  /** Whether it wrapped this attempt. The plan cannot tell, since a resume may have changed it. */
  hasWrapped(mailbox: Mailbox): boolean;
  progressOf(mailbox: Mailbox): JobProgress;
  /** `windowExit` is that of the wrapped command. */
  endingOf(files: AttemptFiles, windowExit: Exit | undefined): CommandEnding;
  jobsOfRun(runId: string, environment: Environment): QueueJobs;
}

/** What one run has sent to an executor. */
export interface QueueJobs {
  /** Tells why that window's job waits, until it is called with no listener. */
  reportWait(window: string, listener: ((job: QueuedJob) => void) | undefined): void;
  /** Ends the job. The processes in its window are the caller's to end, afterwards. */
  stop(files: AttemptFiles, killNow: AbortSignal | undefined): Promise<void>;
  /** For an attempt whose window has ended. */
  mayBeLeft(mailbox: Mailbox, wasStopped: boolean): boolean;
  /** Takes over from an earlier controller, and ends the jobs of all other windows. Throws when it cannot be sure. */
  adopt(liveWindows: ReadonlySet<string>): Promise<void>;
}

// Runs a command in its window itself, so there is no job apart from the window's processes.

const NO_JOBS: QueueJobs = {
  reportWait: () => undefined,
  stop: async () => undefined,
  mayBeLeft: () => false,
  adopt: async () => undefined,
};

export const local: Executor = {
  hasQueue: false,
  require: () => undefined,
  wrap: (command) => command,
  hasWrapped: () => false,
  progressOf: () => ({}),
  endingOf: (_, exit) => (exit ? { kind: "exited", exit } : { kind: "lost" }),
  jobsOfRun: () => NO_JOBS,
};
