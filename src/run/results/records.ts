// What outlasts a run: for each node, its last attempt in any run, and its successes.
//
// A record is no cache. It names the attempt that wrote it, and only an attempt that started later replaces it. That
// order comes from the numbers of the record's files, each of which can be made once, and not from a clock.

import { existsSync, linkSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { createIgnoredFolder, realPath } from "../../system/files/paths.ts";
import { fileNameFor, highestNumberIn, readSealed, replaceFile, sealed } from "../../system/files/replace-file.ts";
import { createdFirst } from "../../system/system-error.ts";
import type { RunState } from "../model/state.ts";
import { RunStore } from "../store/run-store.ts";
import type { Listing, Success } from "./standing.ts";

export interface NodeRecord {
  readonly run: string;
  readonly window: string;
  /** Its end has not been recorded. */
  readonly isOpen?: boolean;
  /** It is another whenever the node has done something. */
  readonly mark: string;
  /** The latest first. */
  readonly successes: readonly Success[];
  /** What it was before this attempt, for one that may turn out to change nothing. */
  readonly earlier?: NodeRecord | undefined;
}

export function planRecordsFolder({ cwd, plan_file }: RunState["start"], stateFolder: string): string {
  // Relative, so that a project that has moved stays up to date.
  const plan = [cwd, plan_file ?? cwd].map((path) => relative(realPath(stateFolder), realPath(path)));
  return join(new RunStore(stateFolder).recordsFolder(), fileNameFor(plan.join("\0")));
}

export class Records {
  private readonly folder: string;

  constructor(
    start: RunState["start"],
    private readonly stateFolder: string,
  ) {
    this.folder = planRecordsFolder(start, stateFolder);
  }

  get exist(): boolean {
    return existsSync(this.folder);
  }

  /** `number` is 0 for a node that has never had a record. */
  read(id: string): { number: number; record: NodeRecord | undefined } {
    for (let number = this.latest(id); number > 0; ) {
      const record = readSealed<NodeRecord>(this.fileOf(id, number), id);
      const latest = record ? number : this.latest(id);
      if (latest === number) return { number, record };
      number = latest;
    }
    return { number: 0, record: undefined };
  }

  /** False when another run has replaced the record of that number first. */
  replace(id: string, number: number, record: NodeRecord): boolean {
    const draft = this.fileOf(id, `draft-${process.pid}`);
    try {
      // Never the state folder itself: that would bring back a project folder that was renamed.
      if (number === 0 && !this.exist && statSync(this.stateFolder)) createIgnoredFolder(this.folder);
      if (number === 0) mkdirSync(dirname(draft), { recursive: true, mode: 0o700 });
      writeFileSync(draft, sealed(id, record), { mode: 0o600 });
      const isFirst = createdFirst(() => linkSync(draft, this.fileOf(id, number + 1)));
      rmSync(draft);
      // Old files are removed, so a process that was held up may have taken a number that is long past.
      if (!isFirst || this.latest(id) !== number + 1) return false;
      rmSync(this.fileOf(id, number), { force: true });
    } catch {
      // A record that cannot be replaced, as on a full disk, must not go on counting. If it stays, nothing may start.
      if (existsSync(dirname(draft))) rmSync(dirname(draft), { recursive: true });
    }
    return true;
  }

  listingOf(id: string): Listing | undefined {
    return readSealed(this.fileOf(id, "listing"), id);
  }

  keepListing(id: string, listing: Listing): void {
    try {
      replaceFile(this.fileOf(id, "listing"), sealed(id, listing));
    } catch {
      // A later reason then names no file.
    }
  }

  latest(id: string): number {
    return highestNumberIn(this.fileOf(id, ""));
  }

  private fileOf(id: string, name: number | string): string {
    return `${this.folder}/${fileNameFor(id)}/${name}`;
  }
}
