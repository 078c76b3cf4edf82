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
