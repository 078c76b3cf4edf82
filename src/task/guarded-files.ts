// Keeps steps from changing, deleting or adding files: those that `protect` names, the tests that `tdd` has written and,
// in a worktree, the run's plan.

import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { wordsIn } from "../plan/attributes/word-lists.ts";
import { filesMatching } from "../system/files/glob.ts";
import { isWithin, realPath } from "../system/files/paths.ts";
import { unlessMissing } from "../system/system-error.ts";
import { isExclusion, unescapeGlob, withoutBraces } from "../text/globs.ts";
import { shorten } from "../text/printable.ts";
import { shellQuote } from "../text/shell/words.ts";
import { gitOfTask, isBookkeeping, NOT_CODE } from "./changes.ts";
import { forgetGuarded, GUARDED_NOTE } from "./progress.ts";
import type { TaskContext } from "./steps.ts";
import { digest, say, TaskFailure } from "./task.ts";
import { copyEntry, makeRoom, signatureOf } from "./worktree/folder.ts";
import { linesIn } from "./written-tests.ts";

interface Note {
  readonly step: string;
  readonly protect: string;
  /** Each path, from git's top, with its signature, under which a copy of it is kept. */
  readonly files: readonly (readonly [string, string])[];
  /** Those of them that only `tdd` protects. */
  readonly tests?: readonly string[];
}

export class GuardedFiles {
  constructor(private readonly context: TaskContext) {}

  /** Between steps a person may change them, or a merge. */
  async during<T>(step: string, work: () => Promise<T>): Promise<T> {
    const { task, progress } = this.context;
    const { protect = "" } = task;
    // The test itself, and the step that writes it, are not held to the tests.
    const hasTests = step !== "test" && step !== "write test" && !!progress.record.protected?.length;
    if (protect === "" && this.planFiles.length === 0 && !hasTests) return work();
    const { files, root } = await this.present(protect);
    const isIdle = protect !== "" && [...files.keys()].every((path) => this.planFiles.includes(path));
    if (isIdle && step === "implement") say(`No file matches protect yet: ${protect}`);
    const tests = hasTests ? [...this.testsIn(root).keys()].filter((path) => !files.has(path)) : [];
    for (const path of tests) {
      const signature = signatureOf(join(root, path));
      if (signature) files.set(path, signature);
    }
    const copies = progress.path("guarded");
    for (const [path, signature] of files)
      if (signatureOf(join(copies, signature)) !== signature) copyEntry(join(root, path), copies, signature);
    const note: Note = { step, protect, files: [...files], tests };
    writeFileAtomic.sync(progress.path(GUARDED_NOTE), JSON.stringify(note));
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
    const text = unlessMissing(() => readFileSync(progress.path(GUARDED_NOTE), "utf8"));
    const note: Note | undefined = await this.withOlderNote(text ? JSON.parse(text) : undefined);
    if (!note) return;
    const { step, protect, tests = [] } = note;
    const { files: now, root } = await this.present(protect);
    const isWaived = protect !== (task.protect ?? "");
    const files = note.files.filter(([path]) => !isWaived || tests.includes(path) || this.planFiles.includes(path));
    const [before, written, isOwn] = [new Map(files), this.testsIn(root), task.sandbox === "worktree"];
    const copyOf = (signature: string) => join(progress.path("guarded"), signature);
    const linesOf = (path: string) => (tests.includes(path) ? written.get(path) : undefined);
    const changed = files.filter(([path, signature]) => {
      if (signatureOf(join(root, path)) === signature) return false;
      const [had, has] = linesOf(path) ? [linesIn(copyOf(signature)), linesIn(join(root, path))] : [];
      return linesOf(path)?.some((line) => had?.has(line) && !has?.has(line)) ?? true;
    });
    const mayAdd = isWaived || step === "write test" || (step === "test" && !isOwn);
    const added = [...now.keys()].filter((path) => !before.has(path) && (!mayAdd || this.planFiles.includes(path)));
    const paths = [...changed.map(([path]) => path), ...added];
    const what = paths.every((path) => tests.includes(path)) ? "the test in" : "what is protected:";
    const problem = `The step "${step}" changed ${what} ${shorten(paths.join(", "), 300)}`;
    // Without a worktree, the change may be somebody else's. In a file that is only partly a test, there is other work.
    if (paths.length > 0 && (!isOwn || paths.some(linesOf))) {
      const copies = changed.map(([path, signature]) => `${shellQuote(path)} was: ${shellQuote(copyOf(signature))}`);
      const more = [...copies, "Undo that and go on, or start the task over."].join("\n");
      throw new TaskFailure(problem, { isPermanent: true, handsOff: true, more });
    }
    for (const path of added) makeRoom(root, path);
    for (const [path, signature] of changed) copyEntry(copyOf(signature), root, path);
    forgetGuarded(progress);
    if (paths.length > 0) {
      progress.tell(`${problem}. That has been undone.`);
      progress.notice(`${problem}. That was undone.`);
    }
    // Its verdict was on other files than these.
    if (step === "test" && changed.length > 0) throw new TaskFailure(problem, { isPermanent: true });
  }

  /** Earlier releases noted the tests of `tdd` apart, with copies under the names of their paths. */
  private async withOlderNote(note: Note | undefined): Promise<Note | undefined> {
    const { task, progress, steps } = this.context;
    const { unchecked: step, protected: written = [] } = progress.record;
    if (step === undefined) return note;
    const { protect = task.protect ?? "", files: others } = note ?? {};
    const { root, files: now } = await this.present(protect);
    const tests = written.flatMap(({ path }): [string, string][] => {
      const copy = progress.path(`protected-${digest(path)}`);
      const signature = signatureOf(copy);
      if (signature) copyEntry(copy, progress.path("guarded"), signature);
      return signature ? [[relative(root, resolve(realPath(steps.directory), path)), signature]] : [];
    });
    return { step, protect, files: [...new Map([...(others ?? now), ...tests])], tests: tests.map(([path]) => path) };
  }

  /** By their paths from `root`, with the lines that must stay where the rest may change. */
  private testsIn(root: string): Map<string, readonly string[] | undefined> {
    const { progress, steps } = this.context;
    const from = realPath(steps.directory);
    return new Map(progress.record.protected?.map(({ path, lines }) => [relative(root, resolve(from, path)), lines]));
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
    if (protect === "") return { root: realPath(steps.worktree?.path ?? steps.directory), paths: [] };
    const git = await gitOfTask(steps.directory, progress);
    const [root, directory] = [realPath(git.directory), realPath(steps.directory)];
    const known = new Set(await git.list("ls-files", "--cached", "--others", "--exclude-standard", ...NOT_CODE));
    const globs = wordsIn(protect) ?? [];
    const named = globs
      .filter((glob) => !isExclusion(glob))
      .flatMap(withoutBraces)
      .map((glob) => resolve(directory, unescapeGlob(glob)));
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
