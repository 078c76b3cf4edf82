// The line of tasks that are about to be merged into one branch. Each is tested on the branch plus all that is ahead of
// it, at the same time as those. A place is held by a lock, so a task that is killed is out of the line at once.

import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { replaceFile } from "../../system/files/replace-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { digest } from "../task.ts";

const POLL_MS = 40;
/** A test may take hours. */
const POLL_IN_TEST_MS = 500;

/** A task in the line. It has no commit while it is putting its change on what is ahead of it. */
interface Place {
  readonly commit: string | undefined;
}

export class MergeQueue {
  private readonly folder: string;
  private own: { readonly number: number; readonly lock: OwnerLock } | undefined;

  constructor(
    gitFolder: string,
    target: string,
    private readonly signal: AbortSignal,
  ) {
    this.folder = join(gitFolder, "tea/queue", digest(target));
  }

  /** At the back, unless it is in the line already. */
  async join(): Promise<void> {
    if (this.own) return this.offer(undefined);
    await new OwnerLock(join(this.folder, "door")).hold(async () => {
      for (const number of this.numbers()) if (!(await this.placeAt(number))) this.remove(number);
      const number = (this.numbers()[0] ?? 0) + 1;
      mkdirSync(this.pathOf(number));
      const lock = new OwnerLock(this.pathOf(number, "owner"));
      await lock.take();
      this.own = { number, lock };
    }, this.signal);
  }

  /** Those behind it may build on this commit. */
  offer(commit: string | undefined): void {
    if (this.own) replaceFile(this.pathOf(this.own.number, "commit"), commit ?? "");
  }

  /** Whoever joins next clears the place away. */
  leave(): void {
    this.own?.lock.release();
    this.own = undefined;
  }

  /** The commit of the task ahead, once that has one. Undefined for the first in line. */
  async commitAhead(): Promise<string | undefined> {
    for (; ; await this.wait()) {
      const place = await this.ahead();
      if (!place || place.commit) return place?.commit;
    }
  }

  /** True once it is first in line, and false as soon as the task ahead offers another commit than this. */
  async becomesFirstBehind(commit: string): Promise<boolean> {
    for (; ; await this.wait()) {
      const place = await this.ahead();
      if (place?.commit !== commit) return !place;
    }
  }

  /** Until that commit has been merged, or has been taken back. */
  async untilSettled(commit: string): Promise<void> {
    const isOffered = async () =>
      (await Promise.all(this.numbers().map((each) => this.placeAt(each)))).some((place) => place?.commit === commit);
    while (await isOffered()) await this.wait();
  }

  /** Gives `work` a signal that aborts once `commit` will not be merged after all. */
  async whileBehind<T>(commit: string, isMerged: () => Promise<boolean>, work: (moot: AbortSignal) => Promise<T>) {
    const [moot, done] = [new AbortController(), new AbortController()];
    const watch = async () => {
      while ((await this.ahead())?.commit === commit) await pause(POLL_IN_TEST_MS, undefined, { signal: done.signal });
      if (!(await isMerged()) && !done.signal.aborted) moot.abort();
    };
    // Whatever it misses is found before the merge.
    watch().catch(() => undefined);
    const result = await work(moot.signal).finally(() => done.abort());
    return moot.signal.aborted ? undefined : result;
  }

  private async ahead(): Promise<Place | undefined> {
    for (const number of this.numbers().filter((each) => each < (this.own?.number ?? 0))) {
      const place = await this.placeAt(number);
      if (place) return place;
    }
    return undefined;
  }

  private async placeAt(number: number): Promise<Place | undefined> {
    if (!(await new OwnerLock(this.pathOf(number, "owner")).owner())) return undefined;
    return { commit: unlessMissing(() => readFileSync(this.pathOf(number, "commit"), "utf8")) || undefined };
  }

  /** The last in line first. */
  private numbers(): number[] {
    const names = unlessMissing(() => readdirSync(this.folder)) ?? [];
    return names
      .map(Number)
      .filter(Number.isInteger)
      .sort((a, b) => b - a);
  }

  private remove(number: number): void {
    rmSync(this.pathOf(number), { recursive: true, force: true, maxRetries: 3 });
  }

  private pathOf(number: number, name = ""): string {
    return join(this.folder, String(number), name);
  }

  private async wait(): Promise<void> {
    await pause(POLL_MS);
    this.signal.throwIfAborted();
  }
}
