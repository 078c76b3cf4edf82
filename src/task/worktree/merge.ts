// Takes a task's candidate through its test, its approval and the queue. Only a tree that has passed its test is merged.

import { extname } from "node:path";
import { promptDigest } from "../../plan/attributes/prompt-file.ts";
import { oneLine, shorten } from "../../text/printable.ts";
import { GuardedFiles } from "../guarded-files.ts";
import { heal } from "../healing.ts";
import type { TaskContext } from "../steps.ts";
import { verify } from "../strategies.ts";
import { canBeTold, digestOfWork, headlineOf, say, TaskFailure } from "../task.ts";
import { type Git, patiently } from "./git.ts";
import { newMergeKey, trailersFor } from "./once.ts";
import { MergeQueue } from "./queue.ts";
import { isApproved } from "./review.ts";
import type { Worktree } from "./worktree.ts";

const MOST_MOVES = 20;
const MOST_TEXTS = 100;
/** Each other task that merges first can bring a new one. */
const MOST_CONFLICTS = 20;

/** False when the target has moved on. */
async function deliver({ task, steps, progress }: TaskContext, worktree: Worktree, from: string): Promise<boolean> {
  const to = await worktree.commits.head();
  if ((await worktree.tip()) !== from) return false;
  progress.save({ merge: { from, to, work: digestOfWork(task) } });
  await steps.checkStop();
  try {
    return from === to || (await patiently(() => worktree.deliver(from, to), steps.signal));
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    if ((await worktree.tip()) !== from) return false;
    throw new TaskFailure(`Its changes cannot be merged into ${worktree.target} as that is checked out`, error.details);
  }
}

const isConflict = (error: unknown) => error instanceof TaskFailure && error.details.conflictsWith !== undefined;

/** False when the test fails on the merged tree, which the worktree then shows. Throws a conflict with the target. */
async function goThrough(queue: MergeQueue, context: TaskContext, worktree: Worktree, message: string) {
  const { task, steps, progress } = context;
  const { commits, repository } = worktree;
  const head = await commits.head();
  const mergeKey = newMergeKey();
  if (task.mark) {
    progress.save({ mergeKey });
    steps.tellFacts();
  }
  const trailers = [...(task.mark ? trailersFor(task.mark, mergeKey, steps.directory) : []), ...(task.trailers ?? [])];
  if (head === progress.record.base && trailers.length === 0) {
    progress.save({ merge: { from: head, to: head, work: digestOfWork(task) } });
    return true;
  }
  for (let moves = 0; moves < MOST_MOVES; await commits.leaveTrial()) {
    await queue.join();
    const ahead = await queue.commitAhead();
    const onto = ahead ?? (await worktree.tip());
    const isMerged = () => repository.isAncestor(onto, `refs/heads/${worktree.target}`);
    // What goes wrong on top of another task counts only once that one has been merged. Nobody waits for that.
    const standsToBlame = async () => {
      queue.leave();
      await queue.untilSettled(onto);
      return isMerged();
    };
    await steps.checkStop();
    try {
      await commits.tryOn(onto, message, undefined, trailers);
    } catch (error) {
      if (!isConflict(error) || (await standsToBlame())) throw error;
      continue;
    }
    queue.offer(await commits.head());
    const test = (moot?: AbortSignal) => passes(context, worktree, "test the merged tree", moot);
    const hasPassed = await (ahead ? queue.whileBehind(onto, isMerged, test) : test());
    if (hasPassed === false && (await standsToBlame())) return false;
    const isFirst = hasPassed && (await queue.becomesFirstBehind(onto));
    if (isFirst && (await worktree.delivery.exclusively(() => deliver(context, worktree, onto), steps.signal)))
      return true;
    queue.offer(undefined);
    if (ahead) say("What was ahead of it in the queue has changed.");
    else moves++;
  }
  throw new TaskFailure(`${worktree.target} keeps moving`);
}

/** Whether the tree of HEAD passes. What the test itself writes is no part of that. */
async function passes({ task, steps }: TaskContext, worktree: Worktree, step: string, moot?: AbortSignal) {
  if (task.test === undefined || worktree.passed.has(await worktree.commits.treeOf())) return true;
  const hasPassed = await steps.test(step, moot);
  await worktree.commits.resetTo("HEAD");
  return hasPassed;
}

/** `own` is the task's prompt file, whose kind others may be of too. */
export async function textsRewritten(git: Git, { from, to }: { from: string; to: string }, own: string | undefined) {
  const changed = await git.list("diff-tree", "-r", "--name-only", "--diff-filter=M", from, to);
  const texts = changed.filter(
    (path) => /\.(?:md|markdown|txt|rst)$/i.test(path) || (own && extname(path) === extname(own)),
  );
  const pairs: [string, string][] = [];
  const digestAt = async (commit: string, path: string) =>
    promptDigest((await git.ask("cat-file", "blob", `${commit}:${path}`)) ?? "");
  for (const path of texts.slice(0, MOST_TEXTS)) pairs.push([await digestAt(from, path), await digestAt(to, path)]);
  return pairs.length > 0 ? pairs : undefined;
}

/** Leaves the work on a branch that is named after its commit, so that no later try moves it. */
async function keepBranch({ task, progress }: TaskContext, worktree: Worktree): Promise<void> {
  const to = await worktree.commits.head();
  const branch = `${worktree.branch}-${to.slice(0, 7)}`;
  const ref = `refs/heads/${branch}`;
  if (!(await worktree.git.isAncestor(to, ref))) await patiently(() => worktree.git.run(["branch", branch, to]));
  progress.save({ kept: { branch, from: await worktree.base(), to, work: digestOfWork(task) } });
  say(`Nothing was merged. The work is on the branch ${branch}`);
}

export async function mergeBack(context: TaskContext, worktree: Worktree): Promise<void> {
  const { task, steps } = context;
  const usual = shorten([oneLine(task.name), headlineOf(task)].filter(Boolean).join(": "), 72);
  const message = task.message?.trim() || usual;
  const queue = new MergeQueue(worktree.gitFolder, worktree.target, steps.signal);
  for (let conflicts = 0; ; ) {
    steps.enter(task.review === undefined ? "merge" : "commit");
    await worktree.commits.commit(message);
    // A hook, or the test itself, may have changed a file since the test began.
    if (!(await passes(context, worktree, "test what was committed"))) {
      await heal(context);
      continue;
    }
    if (!(await isApproved(context, worktree))) continue;
    if (task.merge === "never") return keepBranch(context, worktree);
    if (steps.current !== "merge") steps.enter("merge");
    try {
      if (await goThrough(queue, context, worktree, message).finally(() => queue.leave())) break;
    } catch (error) {
      await worktree.commits.leaveTrial();
      if (!isConflict(error) || !canBeTold(task) || ++conflicts > MOST_CONFLICTS) throw error;
      await resolveConflict(context, worktree, message);
      await verify(context);
      continue;
    }
    await worktree.commits.adoptTrial();
    say(`The changes pass alone, but not together with what is on ${worktree.target} now.`);
    await heal(context);
  }
  say(`Merged into ${worktree.target}.`);
}

// Gives a merge conflict to the task's agent, before a person hears of it.

const request = (target: string, files: readonly string[]) =>
  [
    `The branch ${target} has moved on. It is being merged into your work, and these files have a merge conflict:`,
    files.map((file) => `- ${file}`).join("\n"),
    "Resolve each so that the purpose of both sides is kept, and leave no conflict marks. " +
      "For a file without marks, such as one that a side deleted, say what stays with git add or git rm. " +
      "Do not abort the merge. You need not commit.",
  ].join("\n\n");

/** Throws the conflict if it stays. It has no place in the queue, since other tasks would wait for this agent. */
async function resolveConflict(context: TaskContext, worktree: Worktree, message: string): Promise<void> {
  const tell = (files: readonly string[]) => context.steps.tell("resolve conflict", request(worktree.target, files));
  const resolver = async (files: readonly string[]) =>
    (await new GuardedFiles(context).during("resolve conflict", () => tell(files))) === 0;
  await worktree.commits.tryOn(await worktree.tip(), message, resolver);
  await worktree.commits.adoptTrial();
}
