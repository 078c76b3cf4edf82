// A task's changes as a patch: made from its files while they are there, and kept in the mailbox for afterwards.

import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Mailbox } from "../mailbox/mailbox.ts";
import type { Receipt, Workplace } from "../mailbox/messages.ts";
import { digestOf } from "../system/files/replace-file.ts";
import { unlessMissing } from "../system/system-error.ts";
import { scratchGit, snapshotWith, writeDiff } from "./changes.ts";
import { readProgress } from "./progress.ts";
import type { TaskContext } from "./steps.ts";
import { baseOf } from "./worktree/commits.ts";
import { Git } from "./worktree/git.ts";
import { Overlay } from "./worktree/overlay.ts";
import type { Worktree } from "./worktree/worktree.ts";

/** It only reads the task's files and index, so the task may be running. */
async function writePresentDiff({ directory, folder, since }: Workplace, file: string): Promise<void> {
  // Beside the patch, so that a task which is killed leaves nothing outside its run's folder.
  const scratch = mkdtempSync(`${file}-`);
  try {
    const git = await scratchGit(directory, join(folder, "git"), join(scratch, "index"));
    if ("tree" in since) return await writeDiff(git, since.tree, (await snapshotWith(git)).tree, file);
    const base = await baseOf(git, since.target, readProgress(folder));
    const overlay = new Overlay(git, folder);
    await overlay.addTheRest();
    await overlay.unstage(base);
    await writeDiff(git, base, await git.run(["write-tree"]), file);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function presentDiff(place: Workplace): Promise<Buffer | undefined> {
  if (!existsSync(place.directory) || !existsSync(place.folder)) return undefined;
  const file = join(mkdtempSync(join(tmpdir(), "tea-diff-")), "patch");
  return writePresentDiff(place, file)
    .then(() => readFileSync(file))
    .catch(() => undefined)
    .finally(() => rmSync(dirname(file), { recursive: true }));
}

/** Of every task that has run in an attempt. Undefined when none has left anything to go by. */
export async function diffIn(mailbox: Mailbox): Promise<Buffer | undefined> {
  const patches: Buffer[] = [];
  for (let number = 1; ; number++) {
    const place = mailbox.read(`workplace-${number}`);
    if (!place) return patches.length > 0 ? Buffer.concat(patches) : undefined;
    const kept = (kind: "diff" | "failed-diff") => unlessMissing(() => readFileSync(mailbox.path(`${kind}-${number}`)));
    // After a failure, what changes in a worktree is still the task's work. In a shared folder it is not.
    const present = kept("diff") || ("tree" in place.since && kept("failed-diff")) || (await presentDiff(place));
    // The task may have ended meanwhile, and removed the files from under git.
    const patch = kept("diff") ?? present ?? kept("failed-diff");
    if (patch) patches.push(patch);
  }
}

/** Names a task's changes, so that an approval can say which it is for. */
export const candidateOf = (patch: Buffer | undefined) => digestOf(patch?.toString("latin1") ?? "");

/** As `git diff --stat` prints it. In a repository, git would leave out what is not below the present folder. */
export const statOf = (patch: Buffer) =>
  new Git("/", { settings: ["core.quotePath=false"] }).run(
    ["apply", "--stat", "--whitespace=nowarn"],
    patch.toString(),
  );

/** The task's side. Nothing here may fail the task. */
export class DiffKeeper {
  private posted: { readonly place: Workplace; readonly number: number } | undefined;

  constructor(private readonly context: TaskContext) {}

  begin(worktree: Worktree | undefined): void {
    const { steps, progress } = this.context;
    const tree = progress.record.snapshot;
    const since = worktree ? { target: worktree.target } : tree && { tree };
    if (!since || !steps.link?.record) return;
    const place = { directory: worktree?.path ?? steps.directory, folder: progress.folder, since };
    this.posted = { place, number: steps.link.record.post("workplace", place) };
  }

  async keepResult({ merge, kept }: Receipt, worktree: Worktree | undefined): Promise<void> {
    const range = merge ?? kept;
    if (!worktree || !range) return this.keep("diff", writePresentDiff);
    // An earlier try made the merge.
    if (!this.posted) this.begin(worktree);
    return this.keep("diff", (_, file) => writeDiff(worktree.repository, range.from, range.to, file));
  }

  keepFailure(): Promise<void> {
    return this.keep("failed-diff", writePresentDiff);
  }

  private async keep(kind: "diff" | "failed-diff", write: typeof writePresentDiff): Promise<void> {
    const { link } = this.context.steps;
    if (!link || !this.posted) return;
    const file = link.mailbox.path(`${kind}-${this.posted.number}`);
    await write(this.posted.place, `${file}.draft`)
      .then(() => renameSync(`${file}.draft`, file))
      .catch(() => undefined);
  }
}
