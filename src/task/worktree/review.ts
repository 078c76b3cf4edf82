// Whether a candidate may go on. An approval is for the very files that were there when it was given.

import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { shellQuote } from "../../text/shell/words.ts";
import { say } from "../announce.ts";
import { askForApproval, checksTestChanges, titleOf } from "../approval.ts";
import type { TaskContext } from "../healing.ts";
import { type TestChange, testChangesBetween } from "../older-tests.ts";
import { verify, workInNotes } from "../strategies.ts";
import { digest } from "../task.ts";
import { makeRoom, signatureOf } from "./files.ts";
import type { Worktree } from "./worktree.ts";

async function passesWithout(changes: readonly TestChange[], { steps, progress }: TaskContext, worktree: Worktree) {
  const { git, commits, path: root } = worktree;
  const base = await commits.base();
  progress.save({ beforeCatchUp: await commits.head() });
  try {
    for (const { path, isNew, content } of changes) {
      if (content !== undefined) writeFileSync(makeRoom(root, path), content);
      else if (isNew) makeRoom(root, path);
      else await git.run(["restore", `--source=${base}`, "--ignore-skip-worktree-bits", "--", `:(literal)${path}`]);
    }
    return await steps.test("test with the older tests");
  } finally {
    await commits.leaveTrial();
    // That failure is not the work's, so no fix is to see it.
    progress.save({ failure: undefined });
  }
}

/** The changed tests and settings, if the candidate passes only with them. `key` tells them from other such changes. */
async function restsOn(context: TaskContext, worktree: Worktree): Promise<{ paths: string[]; key?: string }> {
  const { task, progress, steps } = context;
  if (task.test === undefined || !checksTestChanges(task)) return { paths: [] };
  const prefix = relative(worktree.path, steps.directory);
  const changes = await testChangesBetween(worktree.git, await worktree.base(), "HEAD", task.test, prefix);
  const paths = changes.map(({ path }) => path);
  const key = digest(paths.map((path) => [path, signatureOf(join(worktree.path, path))]));
  const isClear = paths.length === 0 || key === progress.record.testChanges;
  return isClear || (await passesWithout(changes, context, worktree)) ? { paths: [] } : { paths, key };
}

/** False when the files may have changed since they were committed, so that the merge begins again. */
export async function isApproved(context: TaskContext, worktree: Worktree): Promise<boolean> {
  const { task, progress, steps } = context;
  const { approved, testChanges } = progress.record;
  if (await workInNotes(context)) return false;
  const shown = await worktree.commits.treeOf();
  if (shown === approved) return true;
  const { paths, key = testChanges } = await restsOn(context, worktree);
  if (task.merge !== "ask" && paths.length === 0) return true;
  steps.enter("review");
  const base = await worktree.base();
  say(await worktree.git.run(["diff-tree", "--stat", "-M", base, shown]));
  const where = steps.link
    ? `tea diff ${shellQuote(task.name)}`
    : `git diff ${base.slice(0, 12)} ${shellQuote(worktree.branch)}`;
  const deed = task.merge === "never" ? `Accept ${titleOf(task)}` : `Merge ${titleOf(task)} into ${worktree.target}`;
  if (!(await askForApproval(context, `${deed}? See: ${where}`, paths))) return false;
  progress.save({ approved: await worktree.commits.stage(), testChanges: key });
  if (await workInNotes(context)) return false;
  if (progress.record.approved === shown) return true;
  // The reviewer has edited something.
  await verify(context);
  return false;
}
