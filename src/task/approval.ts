// Asks a person to approve a task's work: for `merge=ask`, a manual strategy, or a change to what judges the work.

import { ask } from "../mailbox/ask.ts";
import { APPROVAL } from "../mailbox/questions.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { oneLine, shorten, someOf } from "../text/printable.ts";
import type { TaskContext } from "./healing.ts";
import { canBeTold, headlineOf, type Task, TaskFailure } from "./task.ts";

export const titleOf = (task: Task) => `"${shorten(headlineOf(task) ?? oneLine(task.name), 60)}"`;

export const checksTestChanges = (task: Task) => hasAgent(task) && task.test_changes !== "allow";

/**
 * Resolves with whether it was approved, and with the note that came with the answer. A rejection that nothing could work
 * in is thrown. `changed` are the tests, settings or plans whose change is to be approved.
 */
export async function askForApproval({ task, steps, askMode }: TaskContext, text: string, changed: readonly string[]) {
  const files = someOf(changed.map(oneLine), 10);
  const { choice, wasAsked, note } = await ask(
    {
      text: changed.length > 0 ? `The work rests on changes to ${files}. ${text}` : text,
      choices: APPROVAL,
      isGate: false,
    },
    { link: steps.link, mode: askMode, signal: steps.signal },
  );
  if (choice === "approve" || (note && canBeTold(task))) return { isApproved: choice === "approve", note };
  if (wasAsked || changed.length === 0)
    throw new TaskFailure(wasAsked ? "Rejected" : "Rejected, with nobody to ask", { isFinal: true });
  throw new TaskFailure(`The work rests on changes to ${files}, and nobody is there to approve them`, {
    isFinal: true,
    handsOff: true,
    remedy: "Undo them, or go on with --ask wait to approve them. For tests, test_changes=allow does that too.",
  });
}
