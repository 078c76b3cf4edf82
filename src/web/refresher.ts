// Repeats a look at something: soon after it may have changed, and now and then anyway. Never two at once.

import type { FSWatcher } from "node:fs";
import { tryWatch } from "../system/files/folder-watch.ts";

/** A look that is prompted takes at most a third of a core, and those that are not a four-hundredth. */
const REST_PER_MS = { prompted: 2, unprompted: 400 };

interface Pace {
  /** The least time between two looks. */
  readonly gapMs: number;
  /** Without it, only when prompted. */
  readonly everyMs?: number;
}

export class Refresher {
  private timer: NodeJS.Timeout | undefined;
  private state: "resting" | "prompted" | "looking" | "prompted while looking" | "closed" = "resting";
  private restsUntil = 0;
  private readonly watchers = new Map<string, FSWatcher | undefined>();

  /** The first look comes at once. `look` reports its own faults. */
  constructor(
    private readonly look: () => Promise<void>,
    private readonly pace: Pace,
  ) {
    this.prompt();
  }

  readonly prompt = (): void => {
    if (this.state === "looking") this.state = "prompted while looking";
    if (this.state !== "resting") return;
    this.state = "prompted";
    this.lookIn(this.restsUntil - performance.now());
  };

  /** From now on, a change of these files or folders prompts a look. */
  watch(paths: readonly string[]): void {
    for (const [path, watcher] of this.watchers) {
      if (paths.includes(path)) continue;
      watcher?.close();
      this.watchers.delete(path);
    }
    for (const path of this.state === "closed" ? [] : paths)
      if (!this.watchers.get(path)) this.watchers.set(path, tryWatch(path, this.prompt));
  }

  close(): void {
    this.state = "closed";
    clearTimeout(this.timer);
    this.watch([]);
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), Math.max(0, ms));
  }

  private async run(): Promise<void> {
    this.state = "looking";
    const startedAt = performance.now();
    await this.look().catch(() => undefined);
    this.rest(performance.now() - startedAt);
  }

  private rest(tookMs: number): void {
    const { gapMs, everyMs } = this.pace;
    if (this.state === "closed") return;
    const wasPrompted = this.state === "prompted while looking";
    this.state = "resting";
    this.restsUntil = performance.now() + Math.max(gapMs, Math.min(1000, REST_PER_MS.prompted * tookMs));
    if (wasPrompted) this.prompt();
    else if (everyMs) this.lookIn(Math.max(everyMs, Math.min(5 * everyMs, REST_PER_MS.unprompted * tookMs)));
  }
}
