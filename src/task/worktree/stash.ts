// All worktrees share one stash. A step that stashes nothing and then pops takes the user's own.

import type { TaskProgress } from "../progress.ts";
import { say, TaskFailure } from "../task.ts";
import { type Git, patiently } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/** Each is a commit, when it was stored, and its message. Those that tasks made are left out. */
async function entriesOf(git: Git): Promise<string[]> {
  const lines =
    (await git.ask("stash", "list", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"))?.split("\n") ?? [];
  return lines.filter((line) => line !== "" && !/^\w+ \S+ (?:WIP on|On) tea\//.test(line));
}

export async function noteStash(worktree: Worktree, progress: TaskProgress): Promise<void> {
  const stash = await entriesOf(worktree.repository);
  if (stash.length > 0 || progress.record.stash) progress.save({ stash });
}

/** Puts back what has gone from the stash since it was noted, and takes it out of the worktree. */
export async function restoreStash(worktree: Worktree, progress: TaskProgress): Promise<void> {
  const { repository, git } = worktree;
  const { stash = [] } = progress.record;
  const present = stash.length > 0 ? await entriesOf(repository) : [];
  const mixed: string[] = [];
  for (const entry of stash.filter((each, index) => index === 0 || !present.includes(each)).reverse()) {
    // `git stash apply` takes the first, and leaves it there.
    const isGone = !present.includes(entry);
    const [commit, message] = [entry.split(" ")[0] ?? "", entry.split(" ").slice(2).join(" ")];
    // Another task may have missed it first.
    const isBack = present.some((each) => each.startsWith(commit));
    // A third parent has the untracked files.
    const diffOf = (...words: string[]) => git.ask("diff-tree", "-r", "--no-commit-id", ...words);
    const both = async (...format: string[]) =>
      [await diffOf(...format, `${commit}^1`, commit), await diffOf(...format, "--root", `${commit}^3`)].filter(
        Boolean,
      );
    const patch = `${(await both("-p", "--binary", "--unified=1")).join("\n\n")}\n\n`;
    const unapply = (where: Git, ...more: string[]) =>
      where.run(["apply", "--reverse", "--whitespace=nowarn", ...more], patch).then(
        () => true,
        () => false,
      );
    const paths = new Set((await both("--name-only", "-z")).flatMap((names) => names?.split("\0") ?? []));
    const touched = (await git.changedPaths(await worktree.base(), await worktree.filesNow())).filter((path) =>
      paths.has(path),
    );
    const wasHere = touched.length > 0 && (await unapply(git));
    // Then it was the user who popped it.
    if (!wasHere && (!isGone || (await unapply(repository, "--check")))) continue;
    if (!isBack) await patiently(() => repository.run(["stash", "store", "--quiet", "--message", message, commit]));
    if (wasHere)
      progress.tell(
        `A step took the user's stash "${message}". It is in the stash, and has been taken out of the work.`,
      );
    else if (!isBack)
      say(`The stash "${message}" went while a step ran, and has been put back. If you dropped it, drop it again.`);
    if (!wasHere) mixed.push(...touched);
  }
  if (stash.length > 0) progress.save({ stash: undefined });
  if (mixed.length > 0)
    throw new TaskFailure(`Your stash may have been mixed into the work, in ${mixed.join(", ")}`, {
      isPermanent: true,
      remedy: "Look at those files in its worktree, and then go on.",
    });
}
