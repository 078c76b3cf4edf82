// Writes texts in the order in which they were added, and only as fast as the reader takes them.

import type { Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogMode } from "../../text/log-modes.ts";

// Which logs a run prints.

/** Undefined leaves it at the last lines of each failure, in the summary. */
export function logModeOf(
  { logs, quiet }: { readonly logs?: LogMode | undefined; readonly quiet?: boolean | undefined },
  { CI = "" }: NodeJS.ProcessEnv,
  ofGraph?: LogMode,
): LogMode | undefined {
  return logs ?? (quiet ? undefined : (ofGraph ?? (/^(|0|false)$/i.test(CI) ? undefined : "group")));
}

export class Outlet {
  private last: Promise<void> = Promise.resolve();
  private waiting = 0;
  private isBroken = false;

  constructor(private readonly stream: Writable) {}

  get isIdle(): boolean {
    return this.waiting === 0;
  }

  /** Returns at once. Each part is asked for when the one before has gone out, so a backlog stays on the disk. */
  add(parts: Iterable<string>): void {
    this.waiting++;
    this.last = this.last.then(() => this.write(parts));
  }

  /** Resolves when all that has been added so far has gone out. */
  drained(): Promise<void> {
    return this.last;
  }

  private async write(parts: Iterable<string>): Promise<void> {
    for (const part of parts) {
      if (this.isBroken) break;
      if (part) this.isBroken = Boolean(await new Promise<unknown>((done) => this.stream.write(part, done)));
      // A file takes each write at once, so without this the controller would get no turn during a long log.
      await nextTurn();
    }
    this.waiting--;
  }
}
