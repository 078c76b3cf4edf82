// Tells a keypress from text that was meant for another window. Words such as "sync" and "pwd" hold keys that act.

/** How long a key that acts must stand alone. */
const ALONE_MS = 300;
/** The silence after which text is over. */
const TEXT_ENDS_MS = 1000;

export class TypingGuard {
  private textUntil = 0;
  private held: NodeJS.Timeout | undefined;

  /** Whether a character that comes now is part of some text. */
  get isInText(): boolean {
    return this.held !== undefined || Date.now() < this.textUntil;
  }

  noticeText(): void {
    this.drop();
    this.textUntil = Date.now() + TEXT_ENDS_MS;
  }

  /** Acts in a moment, unless text follows. */
  whenAlone(act: () => void): void {
    this.held = setTimeout(() => {
      this.held = undefined;
      act();
    }, ALONE_MS);
  }

  drop(): void {
    clearTimeout(this.held);
    this.held = undefined;
  }
}
