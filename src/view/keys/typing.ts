// Turns what a terminal sends into keys, and tells a key from a typed word or a paste.

// Splits what a terminal sends into keys. A character stands for itself, and any other key has a longer name.

const ONE_KEY = /\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]|./gsu;

const NAMES: Record<string, string> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\x1b[Z": "backtab",
  "\x1b": "escape",
  "\x7f": "backspace",
  "\b": "backspace",
  "\x15": "clear",
  "\x1b[A": "up",
  "\x1b[B": "down",
  "\x1b[C": "right",
  "\x1b[D": "left",
};

export function keysIn(text: string): string[] {
  return (text.match(ONE_KEY) ?? []).map(
    (sent) => NAMES[sent.replace("\x1bO", "\x1b[")] ?? (/^\p{Cc}/u.test(sent) ? "unknown" : sent),
  );
}

export const isCharacter = (key: string) => [...key].length === 1;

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
