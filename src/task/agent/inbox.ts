// What people say to a task's agent: with `tea say`, or as the note of an answer.
import type { Mailbox } from "../../mailbox/mailbox.ts";
import type { NodeLink } from "../../mailbox/node-link.ts";
import { noteOf } from "../../mailbox/questions.ts";
import { watchFolder } from "../../system/files/folder-watch.ts";
import type { TaskProgress } from "../progress.ts";
import { say } from "../task.ts";

const POLL_MS = 500;

export class Inbox {
  /** Gives a message to the turn that is under way. False when that cannot take it. */
  private toTurn: ((text: string) => boolean) | undefined;
  /** How many of the waiting messages the present turn has got. */
  private given = 0;
  private next = 1;
  private isClosed = false;
  private readonly mailbox: Mailbox<"guest"> | undefined;
  private readonly stopWatching: (() => void) | undefined;

  constructor(
    private readonly progress: TaskProgress,
    link: NodeLink | undefined,
  ) {
    this.mailbox = link?.isGuest === false ? link.mailbox : undefined;
    if (!this.mailbox) return;
    // The check of the branch may have asked first.
    for (const number of [1, 2])
      if (this.mailbox.read(`question-${number}`)?.isGate) this.add(noteOf(this.mailbox, number));
    this.stopWatching = watchFolder(this.mailbox.folder, POLL_MS, () => this.collect());
  }

  private get waiting(): string[] {
    return this.progress.record.messages ?? [];
  }

  add(text: string | undefined): void {
    if (!text) return;
    this.progress.save({ messages: [...this.waiting, text] });
    if (this.given === this.waiting.length - 1 && this.toTurn?.(text)) {
      this.given++;
      say(`You said: ${text}`);
    }
  }

  hasWaiting(): boolean {
    this.collect();
    return this.waiting.length > 0;
  }

  /** The messages for a turn that starts now. They stay until `turnEnded` says that it was finished. */
  forTurn(): string[] {
    this.collect();
    this.given = this.waiting.length;
    for (const text of this.waiting) say(`You said: ${text}`);
    return this.waiting;
  }

  forwardTo(toTurn: (text: string) => boolean): void {
    this.toTurn = toTurn;
  }

  turnEnded({ isFinished }: { isFinished: boolean }): void {
    if (isFinished && this.given > 0) this.progress.save({ messages: this.waiting.slice(this.given) });
    [this.toTurn, this.given] = [undefined, 0];
  }

  /** Returns whether it was closed. */
  open(): boolean {
    const wasClosed = this.isClosed;
    if (wasClosed) this.mark(false);
    return wasClosed;
  }

  /**
   * False when a message waits, and then it stays open. The mark takes its turn among the messages.
   * Else one that came at this moment would be accepted, and never read.
   */
  close(): boolean {
    if (this.hasWaiting()) return false;
    this.mark(true);
    if (this.hasWaiting()) this.mark(false);
    return this.isClosed;
  }

  stop(): void {
    this.stopWatching?.();
  }

  private mark(isClosed: boolean): void {
    this.mailbox?.post("say", { isClosed });
    this.collect();
    this.isClosed = isClosed;
  }

  private collect(): void {
    for (let said = this.mailbox?.read(`say-${this.next}`); said; said = this.mailbox?.read(`say-${this.next}`)) {
      this.next++;
      if ("isClosed" in said) this.isClosed = said.isClosed;
      else if (!this.isClosed) this.add(said.text);
    }
  }
}
