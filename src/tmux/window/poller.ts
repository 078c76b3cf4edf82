// Notices how attempts end: by an exit file, a deadline, or a wrapper that is gone. It stops nothing itself.

import type { FSWatcher } from "node:fs";
import type { Exit } from "../../mailbox/mailbox.ts";
import { tryWatch } from "../../system/files/folder-watch.ts";
import { readProcesses } from "../../system/processes/process-table.ts";
import { LONGEST_TIMER_MS } from "../../text/duration.ts";
import { type AttemptFiles, exitFileName, isWrapperOf, readExit } from "./attempt-files.ts";

export type Ending = { kind: "exited"; exit: Exit } | { kind: "lost" } | { kind: "timeout" };

interface Watched {
  readonly attempt: AttemptFiles;
  readonly pid: number | undefined;
  /** A wrapper that tmux has only just forked does not look like one yet, and would be taken for lost. */
  readonly justOpened: boolean;
  /** Called at each poll and before a timeout, to look for what file events missed. It may move the deadline. */
  readonly onPoll?: () => void;
  readonly resolve: (ending: Ending) => void;
  readonly reject: (error: unknown) => void;
  deadline?: NodeJS.Timeout | undefined;
  deadlineAt?: number | undefined;
}

const NOTIFICATION_DELAY_MS = 100;

export class Poller {
  private readonly watched = new Map<string, Watched>();
  private backstop: NodeJS.Timeout | undefined;
  private soon: NodeJS.Timeout | undefined;
  private watcher: FSWatcher | undefined;

  start(intervalSeconds: number): void {
    this.backstop = setInterval(() => this.poll(), Math.min(intervalSeconds * 1000, LONGEST_TIMER_MS));
  }

  watchFolder(folder: string): void {
    this.watcher?.close();
    this.watcher = tryWatch(folder, (name) => this.checkExit(this.watched.get(name)));
  }

  /** Resolves once, with the first thing that happens. */
  wait(attempt: AttemptFiles, wrapper: Pick<Watched, "pid" | "justOpened" | "onPoll">): Promise<Ending> {
    return new Promise((resolve, reject) => {
      const entry = { attempt, ...wrapper, resolve, reject };
      this.watched.set(exitFileName(attempt), entry);
      this.checkExit(entry);
      if (wrapper.pid === undefined) this.settle(entry, { kind: "lost" });
    });
  }

  /** In milliseconds since the epoch; undefined for none. */
  setDeadline(attempt: AttemptFiles, at: number | undefined): void {
    const entry = this.watched.get(exitFileName(attempt));
    if (!entry) return;
    clearTimeout(entry.deadline);
    entry.deadlineAt = at;
    if (at === undefined) return;
    const check = () => {
      if (Date.now() < at) return this.setDeadline(attempt, at);
      entry.onPoll?.();
      if (entry.deadlineAt === at) this.settle(entry, { kind: "timeout" });
    };
    entry.deadline = setTimeout(check, Math.min(Math.max(at - Date.now(), 0), LONGEST_TIMER_MS));
  }

  /** For an attempt that is about to be stopped. The wait for it never resolves. */
  forget(attempt: AttemptFiles): void {
    clearTimeout(this.watched.get(exitFileName(attempt))?.deadline);
    this.watched.delete(exitFileName(attempt));
  }

  pollSoon(): void {
    this.soon ??= setTimeout(() => {
      this.soon = undefined;
      this.poll();
    }, NOTIFICATION_DELAY_MS).unref();
  }

  close(): void {
    clearInterval(this.backstop);
    this.watcher?.close();
    for (const entry of this.watched.values()) clearTimeout(entry.deadline);
    this.watched.clear();
  }

  private async poll(): Promise<void> {
    const entries = [...this.watched.values()];
    if (entries.length === 0) return;
    // Before the look, which may be slow. Else a wrapper that started and claimed during it would be taken for lost.
    const starting = new Set(entries.filter(({ justOpened, attempt }) => justOpened && !attempt.mailbox.has("claim")));
    // A failed look at the processes proves nothing; the next poll looks again.
    const table = await readProcesses(entries.flatMap(({ pid }) => pid ?? [])).catch(() => undefined);
    const live = new Map(table?.map((process) => [process.pid, process]));
    for (const entry of entries) {
      const process = live.get(entry.pid ?? 0);
      const alive = process && (isWrapperOf(entry.attempt, process) || starting.has(entry));
      if (alive || !table) this.checkExit(entry);
      else this.settle(entry, { kind: "lost" });
      if (this.watched.has(exitFileName(entry.attempt))) entry.onPoll?.();
    }
  }

  private checkExit(entry: Watched | undefined): void {
    this.settle(entry, undefined);
  }

  /** An exit file always wins. Else a command that ended a moment before a poll or its deadline would count as failed. */
  private settle(entry: Watched | undefined, otherwise: Ending | undefined): void {
    if (!entry || this.watched.get(exitFileName(entry.attempt)) !== entry) return;
    try {
      const exit = readExit(entry.attempt);
      const ending: Ending | undefined = exit ? { kind: "exited", exit } : otherwise;
      if (!ending) return;
      entry.resolve(ending);
    } catch (error) {
      entry.reject(error);
    }
    clearTimeout(entry.deadline);
    this.watched.delete(exitFileName(entry.attempt));
  }
}
