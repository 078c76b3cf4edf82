// Asks Slurm's controller about all of one run's jobs in a single call, and cancels them by name.

import { setTimeout as pause } from "node:timers/promises";
import { type Environment, without } from "../../system/processes/environment.ts";
import { runTool } from "../../system/processes/tool.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { QueuedJob } from "../executor.ts";
import { jobName } from "./job.ts";

const CALL_TIMEOUT_MS = 30_000;
/** It asks at the first rate while jobs come and go, and slows to the second while they wait. */
const WATCH_MS = { first: 1000, slowest: 30_000 };
const LEAVING_POLL_MS = 500;
/** Slurm gives a job 30 s to end by default. */
const LEAVING_PATIENCE_MS = 90_000;

async function call(program: string, words: readonly string[], environment: Environment): Promise<string[]> {
  // A user's defaults for these commands would hide jobs.
  const options = { environment: without(environment, /^(SQUEUE|SCANCEL)_/), timeout: CALL_TIMEOUT_MS };
  const { isOk, stdout, complaint } = await runTool(program, [`--user=${process.getuid?.()}`, ...words], options);
  const hint = "The run's jobs may still be in the queue. Try again when Slurm answers.";
  if (!isOk) throw new TeaError(`${program} failed: ${complaint}`, { hint });
  return stdout.split("\n");
}

export class SlurmQueue {
  private next: Promise<Map<string, QueuedJob>> | undefined;
  private readonly watchers = new Map<string, (job: QueuedJob) => void>();
  private timer: NodeJS.Timeout | undefined;
  private intervalMs = WATCH_MS.first;

  constructor(
    private readonly runId: string,
    private readonly environment: Environment,
  ) {}

  /** By window. Callers within `waitMs` share one call. */
  jobs(waitMs = 0): Promise<Map<string, QueuedJob>> {
    this.next ??= pause(waitMs).then(async () => {
      this.next = undefined;
      const prefix = jobName(this.runId);
      const rows = (await call("squeue", ["--noheader", "--all", "--format=%j|%i|%T|%r"], this.environment)).filter(
        (row) => row.startsWith(prefix),
      );
      return new Map(
        rows.map((row) => {
          const [window = "", id = "", state, reason] = row.slice(prefix.length).split("|");
          return [window, { id, reason: state === "PENDING" && reason !== "None" ? reason : undefined }];
        }),
      );
    });
    return this.next;
  }

  /** Reports on that window's job until it is called with no listener. */
  watch(window: string, listener: ((job: QueuedJob) => void) | undefined): void {
    if (!listener) return void this.watchers.delete(window);
    if (!this.watchers.has(window) && this.intervalMs > WATCH_MS.first) {
      clearTimeout(this.timer);
      [this.timer, this.intervalMs] = [undefined, WATCH_MS.first];
    }
    this.watchers.set(window, listener);
    this.timer ??= setTimeout(() => this.poll(), this.intervalMs).unref();
  }

  /** Resolves when the job has left the queue, or `killNow` aborts. Throws when it may still be there. */
  async cancel(window: string, killNow?: AbortSignal): Promise<void> {
    await call("scancel", [`--name=${jobName(this.runId, window)}`], this.environment);
    const giveUpAt = performance.now() + LEAVING_PATIENCE_MS;
    for (let waitMs = 50; !killNow?.aborted && (await this.jobs(waitMs)).has(window); waitMs = LEAVING_POLL_MS) {
      if (performance.now() > giveUpAt)
        throw new TeaError(`The Slurm job ${jobName(this.runId, window)} does not leave the queue`);
    }
  }

  /** Cancels the run's jobs that no live window owns. */
  async cancelOrphans(owned: ReadonlySet<string>): Promise<void> {
    await Promise.all(
      [...(await this.jobs()).keys()].filter((window) => !owned.has(window)).map((window) => this.cancel(window)),
    );
  }

  private async poll(): Promise<void> {
    // These are only reasons to show, so a call that fails is passed over.
    const jobs = this.watchers.size > 0 ? await this.jobs().catch(() => undefined) : undefined;
    for (const [window, job] of jobs ?? []) this.watchers.get(window)?.(job);
    clearTimeout(this.timer);
    this.intervalMs = Math.min(this.intervalMs * 1.5, WATCH_MS.slowest);
    this.timer = this.watchers.size > 0 ? setTimeout(() => this.poll(), this.intervalMs).unref() : undefined;
  }
}
