// Asks a person to approve a task's work: for `merge=ask`, a manual strategy, or a change to what judges the work.

import { APPROVAL, withNote } from "../mailbox/questions.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { oneLine, shorten, someOf } from "../text/printable.ts";
import { candidateOf, diffIn } from "./diff.ts";
import type { TaskContext } from "./steps.ts";
import { canBeTold, headlineOf, type Task, TaskFailure } from "./task.ts";

export const titleOf = (task: Task) => `"${shorten(headlineOf(task) ?? oneLine(task.name), 60)}"`;

export const checksTestChanges = (task: Task) => hasAgent(task) && task.test_changes !== "allow";

interface Approving {
  /** A reviewer's word against the work. */
  readonly trouble?: string | undefined;
  /** Fixes the files that are approved. */
  readonly stage?: () => Promise<void>;
}

/**
 * An approval from the page names the changes that were on its screen. The task may get its slot long after that, so it
 * looks itself, and asks again about anything else.
 */
async function answerAbout({ task, steps }: TaskContext, question: string, stage: Approving["stage"]) {
  const mailbox = task.sandbox === "worktree" ? steps.link?.record : undefined;
  const candidate = async () => candidateOf(mailbox && (await diffIn(mailbox)));
  for (let text = question; ; text = `Its files have changed since they were approved. ${question}`) {
    mailbox?.replace("candidate", await candidate());
    const answer = await steps.put({ text, choices: APPROVAL, isGate: false }, {});
    if (answer.choice !== "approve") return answer;
    await stage?.();
    if (!mailbox || answer.seen === undefined || answer.seen === (await candidate())) return answer;
  }
}

/**
 * Resolves with whether it was approved. A note is kept for `workInNotes`, and a rejection that nothing could work in
 * is thrown. `changed` are the tests, settings or plans whose change is to be approved.
 */
export async function askForApproval(
  context: TaskContext,
  text: string,
  changed: readonly string[],
  { trouble, stage }: Approving = {},
) {
  const files = someOf(changed.map(oneLine), 10);
  const question = [
    trouble?.replace(/(?<![.!?…])$/, "."),
    changed.length > 0 && `The work rests on changes to ${files}.`,
    text,
  ]
    .filter(Boolean)
    .join(" ");
  const { choice, wasAsked, note } = await answerAbout(context, question, stage);
  if (choice === "approve" || (note && canBeTold(context.task))) return choice === "approve";
  if (trouble && !wasAsked)
    throw new TaskFailure(trouble, {
      isPermanent: true,
      handsOff: true,
      remedy: "Mend it in its worktree and go on, or go on with --ask wait to decide.",
    });
  if (wasAsked || changed.length === 0)
    throw new TaskFailure(wasAsked ? withNote("Rejected", note) : "Rejected, with nobody to ask", {
      isPermanent: true,
    });
  throw new TaskFailure(`The work rests on changes to ${files}, and nobody is there to approve them`, {
    isPermanent: true,
    handsOff: true,
    remedy: "Undo them, or go on with --ask wait to approve them. For tests, test_changes=allow does that too.",
  });
}
