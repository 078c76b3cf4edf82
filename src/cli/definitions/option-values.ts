// Reads the values of options. Commander names the option in the error.
import { InvalidArgumentError } from "commander";
import { DURATION_HINT, parseDuration } from "../../text/duration.ts";
import { splitWords } from "../../text/shell/words.ts";
import { type ExitCondition, parseExitCondition } from "../../workflow/final-state.ts";

export function countFrom(least: number): (text: string) => number {
  return (text) => {
    const count = Number(text);
    if (/^\s*\d+\s*$/.test(text) && count >= least && Number.isSafeInteger(count)) return count;
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  };
}

export function duration(text: string): number {
  const seconds = parseDuration(text);
  if (seconds === undefined) throw new InvalidArgumentError(DURATION_HINT);
  return seconds;
}

export function interval(text: string): number {
  const seconds = duration(text);
  if (seconds < 0.001) throw new InvalidArgumentError("Give 1ms or more.");
  return seconds;
}

export function nonEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function exitConditions(text: string, earlier: ExitCondition[] = []): ExitCondition[] {
  const condition = parseExitCondition(text);
  if (!condition) throw new InvalidArgumentError("Invalid format, expected key=value");
  return [...earlier, condition];
}

export function commandWords(text: string): string[] {
  const words = splitWords(text);
  if (!words?.[0]) throw new InvalidArgumentError("Name a program, and close every quote.");
  return words;
}

export function socketName(text: string): string {
  if (!/^[^/\p{C}]+$/u.test(text)) throw new InvalidArgumentError("Give a name, as for tmux -L, and not a path.");
  return text;
}

export function assignments(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ""] = /^\s*([^=]*[^=\s])\s*=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError("Give a name and its value, as in target=staging.");
  return { ...earlier, [key]: value };
}

export function portNumber(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a whole number up to 65535.");
}
