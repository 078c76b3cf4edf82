// Questions and answers as files in an attempt's mailbox, so that they outlast a controller. They are numbered from 1.

import { oneLine } from "../text/printable.ts";
import { Mailbox } from "./mailbox.ts";
import type { Question } from "./messages.ts";

export const APPROVAL = ["approve", "reject"] as const;

export const RETRY_OR_HANDOFF = ["retry", "handoff"] as const;

export const REPLY_OR_HANDOFF = ["reply", "handoff"] as const;

export const safeAnswer = ({ choices }: Question) => choices.at(-1) ?? "";

/** Why an answer is refused for its note. One that ends the work always takes a note, for its error or its handoff. */
export function noteFault(question: Question, choice: string, note: string | undefined): string | undefined {
  if (choice === "reply" && !note?.trim()) return "A reply needs its words as the note";
  return note && question.takesNoNote && choice !== safeAnswer(question)
    ? `Nothing would read a note with "${choice}"`
    : undefined;
}

export const withNote = (text: string, note: string | undefined) => (note ? `${text}: ${oneLine(note)}` : text);

/** Returns the answer that counts, which is the first that anyone gave. */
export function giveAnswer(
  { folder }: { folder: string },
  number: number,
  choice: string,
  note?: string,
  seen?: string,
): string | undefined {
  const mailbox = new Mailbox<"person">(folder);
  if (seen && !mailbox.has(`answer-${number}`)) mailbox.replace(`seen-${number}`, seen);
  if (note && !mailbox.has(`answer-${number}`)) mailbox.replace(`note-${number}`, { choice, text: note });
  mailbox.publish(`answer-${number}`, choice);
  return mailbox.read(`answer-${number}`);
}

/** Not the note of an answer that came second. */
export function noteOf(mailbox: Pick<Mailbox, "read">, number: number): string | undefined {
  const note = mailbox.read(`note-${number}`);
  return note?.choice === mailbox.read(`answer-${number}`) ? note?.text : undefined;
}

/** Whether the task has finished with its agent, as of the message before that number or else the last. */
export function isDeaf(mailbox: Pick<Mailbox, "read">, before = Infinity): boolean {
  let isClosed = false;
  for (let number = 1; number < before; number++) {
    const said = mailbox.read(`say-${number}`);
    if (!said) break;
    if ("isClosed" in said) isClosed = said.isClosed;
  }
  return isClosed;
}

/** False when nobody would read it. */
export function sayTo({ folder }: { folder: string }, text: string): boolean {
  const mailbox = new Mailbox<"person">(folder);
  return !isDeaf(mailbox, mailbox.post("say", { text }));
}

/** What a command that gives the first choice needs at its end. */
export const noteWords = ({ choices }: Pick<Question, "choices">) => (choices[0] === "reply" ? " --note TEXT" : "");
