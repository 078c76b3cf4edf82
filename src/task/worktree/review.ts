// The gate of `merge=ask`. An approval is for the very files that were there when it was given.
import { ask } from "../../mailbox/ask.ts";
import { APPROVAL } from "../../mailbox/questions.ts";
import { oneLine, shorten } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { say } from "../announce.ts";
import type { TaskContext } from "../healing.ts";
import { anotherRound, verify } from "../strategies.ts";
import { canBeTold, headlineOf, TaskFailure } from "../task.ts";
import type { Worktree } from "./worktree.ts";

/** False when the files may have changed since they were committed, so that the merge begins again. */
export async function isApproved(context: TaskContext, worktree: Worktree): Promise<boolean> {
  const { task, progress, steps, askMode } = context;
  const { objection, approved } = progress.record;
  if (objection !== undefined) {
    await anotherRound(context, objection);
    progress.save({ objection: undefined });
    return false;
  }
  const shown = await worktree.commits.stage();
  if (shown === approved) return true;
  steps.enter("review");
  say(await worktree.git.run(["diff-tree", "--stat", "-M", await worktree.base(), shown]));
  const where = steps.link
    ? `tea diff ${shellQuote(task.name)}`
    : `git diff ${shellQuote(`${worktree.target}...${worktree.branch}`)}`;
  const text = `Merge "${shorten(headlineOf(task) ?? oneLine(task.name), 60)}" into ${worktree.target}? See: ${where}`;
  const { choice, wasAsked, note } = await ask(
    { text, choices: APPROVAL, isGate: false },
    { link: steps.link, mode: askMode, signal: steps.signal },
  );
  if (choice !== "approve") {
    if (!note || !canBeTold(task))
      throw new TaskFailure(wasAsked ? "Rejected" : "Rejected, with nobody to ask", { isFinal: true });
    progress.save({ objection: note });
    return false;
  }
  progress.save({ approved: await worktree.commits.stage() });
  if (progress.record.approved === shown) return true;
  // The reviewer has edited something.
  await verify(context);
  return false;
}
