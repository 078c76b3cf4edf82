// Keeps steps from changing, deleting or adding the files that `protect` names and, in a worktree, the run's plan.

import { readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { globsInText } from "../plan/node-globs.ts";
import { filesMatching } from "../system/files/matching-files.ts";
import { isWithin, realPath } from "../system/files/paths.ts";
import { unlessMissing } from "../system/system-error.ts";
import { isExclusion, unescapedPath } from "../text/pathspecs.ts";
import { shorten } from "../text/printable.ts";
import { shellQuote } from "../text/shell/words.ts";
import { say } from "./announce.ts";
import { gitOfTask, isBookkeeping, NOT_CODE } from "./changes.ts";
import type { TaskContext } from "./healing.ts";
import type { Progress } from "./progress.ts";
import { TaskFailure } from "./task.ts";
import { copyEntry, makeRoom, signatureOf } from "./worktree/files.ts";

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
    const { protect = "" } = task;
    if (protect === "" && this.planFiles.length === 0) return work();
    const { files, root } = await this.present(protect);
    const isIdle = protect !== "" && [...files.keys()].every((path) => this.planFiles.includes(path));
    if (isIdle && step === "implement") say(`No file matches protect yet: ${protect}`);
    const copies = progress.path("guarded");
    for (const [path, signature] of files)
      if (signatureOf(join(copies, signature)) !== signature) copyEntry(join(root, path), copies, signature);
    const note: Note = { step, protect, files: [...files] };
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
    if (protect !== (task.protect ?? "")) return forgetGuarded(progress);
    const { files: now, root } = await this.present(protect);
    const before = new Map(files);
    const isOwn = task.sandbox === "worktree";
    const changed = files.filter(([path, signature]) => signatureOf(join(root, path)) !== signature);
    const mayAdd = step === "write test" || (step === "test" && !isOwn);
    const added = [...now.keys()].filter((path) => !before.has(path) && (!mayAdd || this.planFiles.includes(path)));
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
    if (paths.length > 0) progress.tell(`${problem}. That has been undone.`);
    // Its verdict was on other files than these.
    if (step === "test" && changed.length > 0) throw new TaskFailure(problem, { isFinal: true });
  }

  /** From git's top. Without a worktree, a change to one of these may well be a person's, and only needs approval. */
  private get planFiles(): string[] {
    const { task, steps } = this.context;
    const checkout = steps.worktree?.twins.checkout;
    const inside = (task.planFiles ?? []).map(realPath).filter((path) => checkout && isWithin(path, checkout));
    return inside.map((path) => relative(checkout ?? "", path));
  }

  /** The globs are read as those of `sources` are. Of what git ignores, only a file that is named in full counts. */
  private async matching(protect: string): Promise<{ root: string; paths: string[] }> {
    const { steps, progress } = this.context;
    if (protect === "") return { root: steps.worktree?.path ?? steps.directory, paths: [] };
    const git = await gitOfTask(steps.directory, progress);
    const [root, directory] = [realPath(git.directory), realPath(steps.directory)];
    const known = new Set(await git.list("ls-files", "--cached", "--others", "--exclude-standard", ...NOT_CODE));
    const globs = globsInText(protect);
    const named = globs.filter((glob) => !isExclusion(glob)).map((glob) => resolve(directory, unescapedPath(glob)));
    const found = filesMatching([...globs, "!**/node_modules", "!**/.venv"], directory, progress.folder);
    const paths = [
      ...found.map((path) => relative(root, resolve(directory, path))).filter((path) => known.has(path)),
      ...named.filter((path) => isWithin(path, root)).map((path) => relative(root, path)),
    ];
    return { root, paths };
  }

  private async present(protect: string): Promise<{ root: string; files: Map<string, string> }> {
    const { root, paths } = await this.matching(protect);
    const files = new Map<string, string>();
    for (const path of [...paths, ...this.planFiles]) {
      const signature = signatureOf(join(root, path));
      if (signature && !isBookkeeping(path)) files.set(path, signature);
    }
    return { root, files };
  }
}
