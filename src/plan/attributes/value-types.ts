// The kinds of value that an attribute can have, and how each is read.

import { DURATION_HINT, parseDuration } from "../../text/duration.ts";
import { isExclusion } from "../../text/globs.ts";
import { splitWords } from "../../text/shell/words.ts";
import { BUDGET_HINT, parseBudget } from "../../text/usage.ts";

export interface ValueType<T> {
  /** Decides the value's shape in the journal, and how an option takes it. */
  readonly kind: "text" | "count" | "duration" | "flag" | "choice";
  readonly choices?: readonly string[];
  /** Undefined for a bad value. It never gets a blank one, which is unset. */
  readonly parse: (text: string) => T | undefined;
  /** Completes "... is not". */
  readonly expected: string;
  readonly hint: string;
}

const MOST_REPEATS = 1000;
const POOL_NAME = /^[^\s,;=]+$/;

export const text: ValueType<string> = {
  kind: "text",
  parse: (value) => value,
  expected: "text",
  hint: "Put it in double quotes.",
};

/** Seconds. */
export const duration: ValueType<number> = {
  kind: "duration",
  parse: parseDuration,
  expected: "a duration",
  hint: DURATION_HINT,
};

export const count: ValueType<number> = {
  kind: "count",
  parse: (value) => (/^\s*\d+\s*$/.test(value) && Number(value) <= MOST_REPEATS ? Number(value) : undefined),
  expected: `a whole number from 0 to ${MOST_REPEATS}`,
  hint: "Give a number such as 3.",
};

export const slotCount: ValueType<number> = {
  ...count,
  parse: (value) => count.parse(value) || undefined,
  expected: `a whole number from 1 to ${MOST_REPEATS}`,
};

/** It is kept as written. */
export const pattern: ValueType<string> = {
  kind: "text",
  parse: (value) => {
    try {
      return new RegExp(value) && value;
    } catch {
      return undefined;
    }
  },
  expected: "a regular expression",
  hint: "Put a backslash before a bracket that stands for itself.",
};

export const yesOrNo: ValueType<boolean> = {
  kind: "flag",
  parse: (value) =>
    /^\s*(true|yes|on|1)\s*$/i.test(value) || (/^\s*(false|no|off|0)\s*$/i.test(value) ? false : undefined),
  expected: "true or false",
  hint: "Give true or false.",
};

export const poolName: ValueType<string> = {
  kind: "text",
  parse: (value) => (POOL_NAME.test(value.trim()) ? value.trim() : undefined),
  expected: "the name of one pool",
  hint: 'Give one word. Sizes go on the graph, as in pools="db=2".',
};

/** Text that splits as a shell splits words. It is kept as written. */
export function words(expected: string, hint: string): ValueType<string> {
  return { kind: "text", parse: (value) => (splitWords(value)?.[0] ? value : undefined), expected, hint };
}

/** It is kept as written. Exclusions alone would match nothing. */
export const globs: ValueType<string> = {
  kind: "text",
  parse: (value) => {
    const all = splitWords(value) ?? [];
    return all.every(isExclusion) || all.some((glob) => /^!?(?:~?\/|$)/.test(glob)) ? undefined : value;
  },
  expected: "a list of relative globs",
  hint: `Give paths from the task's folder with spaces between them, as in "test/** !test/tmp", and close every quote.`,
};

export function oneOf<const Choice extends string>(choices: readonly Choice[]): ValueType<Choice> {
  const parse = (value: string) => choices.find((choice) => choice.toLowerCase() === value.trim().toLowerCase());
  return {
    kind: "choice",
    choices,
    parse,
    expected: "one that tea knows",
    hint: `Give one of: ${choices.join(", ")}.`,
  };
}

/** It is kept as written. */
export const budget: ValueType<string> = {
  kind: "text",
  parse: (value) => parseBudget(value) && value.trim(),
  expected: "a budget",
  hint: BUDGET_HINT,
};

const signal = oneOf(["TERM", "INT", "QUIT", "HUP", "USR1", "USR2", "WINCH", "KILL"]);
const SIGNAL_NUMBERS: Readonly<Record<number, string>> = { 1: "HUP", 2: "INT", 3: "QUIT", 9: "KILL", 15: "TERM" };

/** Also as other tools have it: `SIGINT`, or one of the numbers that are the same on every system. */
export const signalName: typeof signal = {
  ...signal,
  parse: (value) => signal.parse(SIGNAL_NUMBERS[Number(value)] ?? value.replace(/^\s*SIG/i, "")),
};
