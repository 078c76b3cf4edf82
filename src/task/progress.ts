// How far a task has come, kept in `.sandbox/tasks/`, so that a later try goes on from there.

import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod/mini";
import { createIgnoredFolder } from "../system/ignored-folder.ts";
import { OwnerLock } from "../system/owner-lock.ts";
import { unlessMissing } from "../system/system-error.ts";
import { TeaError } from "../text/diagnostic.ts";
import { digest, type Task } from "./task.ts";

const MOST_AT_ONCE = 1000;

const shape = z.object({
  /** Each finished step, with a digest of what it was given. */
  done: z.record(z.string(), z.string()),
  basis: z.optional(z.number()),
  hasImplemented: z.boolean(),
  /** `exitCode` is missing for one that was interrupted. */
  fixes: z.array(z.object({ failureLog: z.string(), analysis: z.string(), exitCode: z.optional(z.number()) })),
  /** How many of the fixes came before the present round. */
  roundStart: z.number(),
  testRuns: z.number(),
  failure: z.optional(z.object({ log: z.string(), exitCode: z.number() })),
  /** What it wrote to `$TEA_OUTPUT` in earlier tries. */
  outputs: z.string(),
  /** The git tree of its directory before the first step. */
  snapshot: z.optional(z.string()),
  /** The branch to merge into, once its worktree is there. */
  target: z.optional(z.string()),
  isMerged: z.optional(z.boolean()),
});

export type ProgressRecord = z.infer<typeof shape>;

export function sandboxFolder(home: string, name: string): string {
  const path = join(home, ".sandbox", name);
  createIgnoredFolder(join(home, ".sandbox"));
  mkdirSync(path, { recursive: true });
  return path;
}

export class Progress {
  readonly record: ProgressRecord;

  /** `key` also names the worktree and its branch. */
  private constructor(
    readonly key: string,
    readonly folder: string,
  ) {
    const text = unlessMissing(() => readFileSync(this.path("progress.json"), "utf8"));
    const fresh = { done: {}, hasImplemented: false, fixes: [], roundStart: 0, testRuns: 0, outputs: "" };
    try {
      this.record = text === undefined ? fresh : shape.parse(JSON.parse(text));
    } catch {
      throw new TeaError(`${this.path("progress.json")} is damaged`, { hint: "Delete it to start the task over." });
    }
  }

  /** The same task, started again while it still runs, gets a folder of its own. */
  static async claim({ home, name, identity }: Task): Promise<Progress> {
    const base = `${
      name
        .replace(/[^A-Za-z0-9]+/g, "-")
        .replace(/^-|-$/g, "")
        .slice(0, 30) || "task"
    }-${digest(identity)}`;
    for (let count = 1; count <= MOST_AT_ONCE; count++) {
      const key = count === 1 ? base : `${base}-${count}`;
      const folder = join(sandboxFolder(home, "tasks"), key);
      if (!(await new OwnerLock(join(folder, "owner")).take())) return new Progress(key, folder);
    }
    throw new TeaError(`This task is already running ${MOST_AT_ONCE} times`);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  save(change: Partial<ProgressRecord> = {}): void {
    writeFileAtomic.sync(this.path("progress.json"), JSON.stringify(Object.assign(this.record, change)));
  }

  startOver(): void {
    this.save({
      done: {},
      hasImplemented: false,
      roundStart: this.record.fixes.length,
      failure: undefined,
      outputs: "",
    });
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
