// Questions and answers as files in an attempt's mailbox, so that they outlast a controller. They are numbered from 1.

import { Mailbox } from "./mailbox.ts";
import type { Question } from "./messages.ts";

export const APPROVAL = ["approve", "reject"] as const;

export const safeAnswer = ({ choices }: Question) => choices.at(-1) ?? "";

/** Returns the answer that counts, which is the first that anyone gave. */
export function giveAnswer({ folder }: { folder: string }, number: number, choice: string): string | undefined {
  const mailbox = new Mailbox<"person">(folder);
  mailbox.publish(`answer-${number}`, choice);
  return mailbox.read(`answer-${number}`);
}
