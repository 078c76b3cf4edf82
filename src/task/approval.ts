// Asks a person to approve a task's work: for `merge=ask`, a manual strategy, or a change to what judges the work.

import { APPROVAL, withNote } from "../mailbox/questions.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { oneLine, shorten, someOf } from "../text/printable.ts";
import type { TaskContext } from "./healing.ts";
import { canBeTold, headlineOf, type Task, TaskFailure } from "./task.ts";

export const titleOf = (task: Task) => `"${shorten(headlineOf(task) ?? oneLine(task.name), 60)}"`;

export const checksTestChanges = (task: Task) => hasAgent(task) && task.test_changes !== "allow";

/**
 * Resolves with whether it was approved. A note is kept for `workInNotes`, and a rejection that nothing could work in
 * is thrown. `changed` are the tests, settings or plans whose change is to be approved, and `trouble` is a reviewer's word against it.
 */
export async function askForApproval(
  { task, steps }: TaskContext,
  text: string,
  changed: readonly string[],
  trouble?: string,
) {
  const files = someOf(changed.map(oneLine), 10);
  const question = [
    trouble?.replace(/(?<![.!?…])$/, "."),
    changed.length > 0 && `The work rests on changes to ${files}.`,
    text,
  ]
    .filter(Boolean)
    .join(" ");
  const { choice, wasAsked, note } = await steps.put({ text: question, choices: APPROVAL, isGate: false }, {});
  if (choice === "approve" || (note && canBeTold(task))) return choice === "approve";
  if (trouble && !wasAsked)
    throw new TaskFailure(trouble, {
      isFinal: true,
      handsOff: true,
      remedy: "Mend it in its worktree and go on, or go on with --ask wait to decide.",
    });
  if (wasAsked || changed.length === 0)
    throw new TaskFailure(wasAsked ? withNote("Rejected", note) : "Rejected, with nobody to ask", { isFinal: true });
  throw new TaskFailure(`The work rests on changes to ${files}, and nobody is there to approve them`, {
    isFinal: true,
    handsOff: true,
    remedy: "Undo them, or go on with --ask wait to approve them. For tests, test_changes=allow does that too.",
  });
}
