// Keeps steps from changing, deleting or adding the files that `protect` names.

import { readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isWithin, realPath } from "../system/files/paths.ts";
import { unlessMissing } from "../system/system-error.ts";
import { globsIn, isExclusion, pathspecsOf } from "../text/pathspecs.ts";
import { shorten } from "../text/printable.ts";
import { shellQuote } from "../text/shell/words.ts";
import { say } from "./announce.ts";
import { gitOfTask, isBookkeeping, NOT_CODE } from "./changes.ts";
import type { TaskContext } from "./healing.ts";
import type { Progress } from "./progress.ts";
import { TaskFailure } from "./task.ts";
import { copyEntry, makeRoom, signatureOf, statsOf } from "./worktree/files.ts";

/** It is there from the start of a step until its changes have been checked. */
const NOTE = "guarded.json";

interface Note {
  readonly step: string;
  readonly protect: string;
  /** Each path, from git's top, with its signature, under which a copy of it is kept. */
  readonly files: readonly (readonly [string, string])[];
}

export const forgetGuarded = (progress: Progress) => rmSync(progress.path(NOTE), { force: true });

export class GuardedFiles {
  constructor(private readonly context: Omit<TaskContext, "askMode">) {}

  /** Between steps a person may change them, or a merge. */
  async during<T>(step: string, work: () => Promise<T>): Promise<T> {
    const { task, progress } = this.context;
    if (task.protect === undefined) return work();
    const { files, root } = await this.present(task.protect);
    if (files.size === 0 && step === "implement") say(`No file matches protect yet: ${task.protect}`);
    const copies = progress.path("guarded");
    for (const [path, signature] of files)
      if (signatureOf(join(copies, signature)) !== signature) copyEntry(join(root, path), copies, signature);
    const note: Note = { step, protect: task.protect, files: [...files] };
    writeFileAtomic.sync(progress.path(NOTE), JSON.stringify(note));
    try {
      return await work();
    } finally {
      // After a failure too. Otherwise the next try would also undo what a person has mended since.
      await this.check();
    }
  }

  /** Undoes what the last step did to them, or throws. A try begins with this, as one may be killed. */
  async check(): Promise<void> {
    const { task, progress } = this.context;
    const text = unlessMissing(() => readFileSync(progress.path(NOTE), "utf8"));
    if (!text) return;
    const { step, protect, files }: Note = JSON.parse(text);
    if (protect !== task.protect) return forgetGuarded(progress);
    const { files: now, root } = await this.present(protect);
    const before = new Map(files);
    const isOwn = task.sandbox === "worktree";
    const changed = files.filter(([path, signature]) => signatureOf(join(root, path)) !== signature);
    const mayAdd = step === "write test" || (step === "test" && !isOwn);
    const added = mayAdd ? [] : [...now.keys()].filter((path) => !before.has(path));
    const paths = [...changed.map(([path]) => path), ...added];
    const problem = `The step "${step}" changed what is protected: ${shorten(paths.join(", "), 300)}`;
    const copyOf = (signature: string) => join(progress.path("guarded"), signature);
    // Without a worktree, the change may be somebody else's.
    if (paths.length > 0 && !isOwn) {
      const copies = changed.map(([path, signature]) => `${shellQuote(path)} was: ${shellQuote(copyOf(signature))}`);
      const more = [...copies, "Undo that and go on, or start the task over."].join("\n");
      throw new TaskFailure(problem, { isFinal: true, handsOff: true, more });
    }
    for (const path of added) makeRoom(root, path);
    for (const [path, signature] of changed) copyEntry(copyOf(signature), root, path);
    forgetGuarded(progress);
    if (paths.length > 0) say(`${problem}. That has been undone.`);
    // Its verdict was on other files than these.
    if (step === "test" && changed.length > 0) throw new TaskFailure(problem, { isFinal: true });
  }

  private async present(protect: string): Promise<{ root: string; files: Map<string, string> }> {
    const { steps, progress } = this.context;
    const git = await gitOfTask(steps.directory, progress);
    const [root, directory] = [realPath(git.directory), realPath(steps.directory)];
    const globs = globsIn(protect);
    const options = ["--cached", "--others", "--exclude-standard", ...NOT_CODE, "--full-name"];
    const listed = await git.within(directory).list("ls-files", ...options, "--", ...pathspecsOf(globs));
    // An ignored file counts when it is named in full.
    const named = globs.filter((glob) => !isExclusion(glob)).map((glob) => resolve(directory, glob));
    const paths = [
      ...listed,
      ...named.filter((path) => isWithin(path, root) && statsOf(path)).map((path) => relative(root, path)),
    ];
    const files = new Map<string, string>();
    for (const path of paths) {
      const signature = signatureOf(join(root, path));
      if (signature && !isBookkeeping(path)) files.set(path, signature);
    }
    return { root, files };
  }
}
