// Questions and answers as files in an attempt's mailbox, so that they outlast a controller. They are numbered from 1.

import { Mailbox } from "./mailbox.ts";
import type { Question } from "./messages.ts";

export const APPROVAL = ["approve", "reject"] as const;

export const RETRY_OR_HANDOFF = ["retry", "handoff"] as const;

export const safeAnswer = ({ choices }: Question) => choices.at(-1) ?? "";

/** Returns the answer that counts, which is the first that anyone gave. */
export function giveAnswer(
  { folder }: { folder: string },
  number: number,
  choice: string,
  note?: string,
): string | undefined {
  const mailbox = new Mailbox<"person">(folder);
  if (note && !mailbox.has(`answer-${number}`)) mailbox.replace(`note-${number}`, { choice, text: note });
  mailbox.publish(`answer-${number}`, choice);
  return mailbox.read(`answer-${number}`);
}

/** Not the note of an answer that came second. */
export function noteOf(mailbox: Mailbox<"guest">, number: number): string | undefined {
  const note = mailbox.read(`note-${number}`);
  return note?.choice === mailbox.read(`answer-${number}`) ? note?.text : undefined;
}

/** False when the task had finished with its agent first, so that nobody would read it. */
export function sayTo({ folder }: { folder: string }, text: string): boolean {
  const mailbox = new Mailbox<"person">(folder);
  for (let number = mailbox.post("say", { text }) - 1; number > 0; number--) {
    const earlier = mailbox.read(`say-${number}`);
    if (earlier && "isClosed" in earlier) return !earlier.isClosed;
  }
  return true;
}
