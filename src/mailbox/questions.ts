// Questions and answers as files in an attempt's mailbox, so that they outlast a controller. They are numbered from 1.
import type { Mailbox } from "./mailbox.ts";

export interface Question {
  readonly text: string;
  /** The last one is the safe one, which ends the work. */
  readonly choices: readonly string[];
  /** It is asked before the node's command starts. */
  readonly isGate: boolean;
}

export const APPROVAL = ["approve", "reject"] as const;

export const safeAnswer = ({ choices }: Question) => choices.at(-1) ?? "";

export class Questions {
  constructor(private readonly mailbox: Mailbox) {}

  /** Returns its number. */
  post({ text, choices, isGate }: Question): number {
    let number = 1;
    while (!this.mailbox.publish(`question-${number}`, [isGate ? "gate" : "task", choices.join(" "), text].join("\n")))
      number++;
    return number;
  }

  question(number: number): (Question & { readonly askedAt: number }) | undefined {
    const [kind, choices, ...lines] = this.mailbox.read(`question-${number}`)?.split("\n") ?? [];
    if (choices === undefined) return undefined;
    const askedAt = this.mailbox.writtenAt(`question-${number}`) ?? Date.now();
    return { text: lines.join("\n"), choices: choices.split(" "), isGate: kind === "gate", askedAt };
  }

  /** False when another answer was first. */
  give(number: number, choice: string): boolean {
    return this.mailbox.publish(`answer-${number}`, choice);
  }

  answer(number: number): string | undefined {
    return this.mailbox.read(`answer-${number}`);
  }

  /** Tells the node that it has a slot again. */
  release(number: number): void {
    this.mailbox.write(`go-${number}`, "");
  }

  isReleased(number: number): boolean {
    return this.mailbox.has(`go-${number}`);
  }
}
