// Gives a merge conflict to the task's agent, before a person hears of it.

import { GuardedFiles } from "../guarded-files.ts";
import type { TaskContext } from "../steps.ts";
import type { Worktree } from "./worktree.ts";

const request = (target: string, files: readonly string[]) =>
  [
    `The branch ${target} has moved on. It is being merged into your work, and these files have a merge conflict:`,
    files.map((file) => `- ${file}`).join("\n"),
    "Resolve each so that the purpose of both sides is kept, and leave no conflict marks. " +
      "For a file without marks, such as one that a side deleted, say what stays with git add or git rm. " +
      "Do not abort the merge. You need not commit.",
  ].join("\n\n");

/** Throws the conflict if it stays. It has no place in the queue, since other tasks would wait for this agent. */
export async function resolveConflict(context: TaskContext, worktree: Worktree, message: string): Promise<void> {
  const tell = (files: readonly string[]) => context.steps.tell("resolve conflict", request(worktree.target, files));
  const resolver = async (files: readonly string[]) =>
    (await new GuardedFiles(context).during("resolve conflict", () => tell(files))) === 0;
  await worktree.commits.tryOn(await worktree.tip(), message, resolver);
  await worktree.commits.adoptTrial();
}
