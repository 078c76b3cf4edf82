// The attributes that mean something to tea, and how each value is read.

import { DURATION_HINT, parseDuration } from "../../text/duration.ts";
import { nearName } from "../../text/near-name.ts";
import { splitWords } from "../../text/shell-words.ts";
import { EXECUTORS, type Work } from "../plan.ts";
import { GRAPHVIZ_ATTRIBUTES } from "./graphviz.ts";
import { POOL_NAME } from "./pools.ts";
import { SANDBOXES, STRATEGIES } from "./task-settings.ts";

export interface Parser<T> {
  /** Undefined for a bad value. It never gets a blank one, which is unset. */
  readonly parse: (text: string) => T | undefined;
  /** Completes "... is not". */
  readonly expected: string;
  readonly hint: string;
}

export type Settings = Work & { readonly label?: string | undefined };

const text: Parser<string> = { parse: (value) => value, expected: "text", hint: "Put it in double quotes." };
const duration: Parser<number> = { parse: parseDuration, expected: "a duration", hint: DURATION_HINT };
const commandLine: Parser<string> = {
  parse: (value) => (splitWords(value)?.[0] ? value : undefined),
  expected: "a program with its arguments",
  hint: 'Name a program and close every quote, as in shell="bash -e".',
};

const MOST_REPEATS = 1000;
const count: Parser<number> = {
  parse: (value) => (/^\s*\d+\s*$/.test(value) && Number(value) <= MOST_REPEATS ? Number(value) : undefined),
  expected: `a whole number from 0 to ${MOST_REPEATS}`,
  hint: "Give a number such as 3.",
};
const yesOrNo: Parser<boolean> = {
  parse: (value) =>
    /^\s*(true|yes|on|1)\s*$/i.test(value) || (/^\s*(false|no|off|0)\s*$/i.test(value) ? false : undefined),
  expected: "true or false",
  hint: "Give true or false.",
};
const poolName: Parser<string> = {
  parse: (value) => (POOL_NAME.test(value.trim()) ? value.trim() : undefined),
  expected: "the name of one pool",
  hint: 'Give one word. Sizes go on the graph, as in pools="db=2".',
};

function oneOf<Choice extends string>(choices: readonly Choice[]): Parser<Choice> {
  const parse = (value: string) => choices.find((choice) => choice === value.trim().toLowerCase());
  return { parse, expected: "one that tea knows", hint: `Give one of: ${choices.join(", ")}.` };
}

/** A field added to `Work` needs its line here. */
const PARSERS: { readonly [Name in keyof Settings]-?: Parser<NonNullable<Settings[Name]>> } = {
  command: text,
  label: text,
  timeout: duration,
  cwd: text,
  shell: commandLine,
  retries: count,
  retry_delay: duration,
  pool: poolName,
  estimate: duration,
  when: text,
  allow_failure: yesOrNo,
  always: yesOrNo,
  approve: text,
  strategy: oneOf(STRATEGIES),
  test: text,
  write_test: text,
  fix: text,
  max_fixes: count,
  agent: text,
  prompt: text,
  sandbox: oneOf(SANDBOXES),
  executor: oneOf(EXECUTORS),
  slurm: { ...commandLine, expected: "a list of options", hint: 'Close every quote, as in slurm="-c 4 --mem=8G".' },
};

const TASK = ["strategy", "test", "write_test", "fix", "max_fixes", "agent", "prompt", "sandbox"];

/** Any of these gives a node something to do. */
export const WORK: readonly string[] = ["command", "approve", ...TASK];

export const NODE_ATTRIBUTES: ReadonlySet<string> = new Set(Object.keys(PARSERS));

export const GRAPH_ATTRIBUTES: ReadonlySet<string> = new Set(["pools"]);

/** Likely slips that spelling alone would miss, or would take for another name. */
const SHORT_FORMS = new Map([
  ["cmd", "command"],
  ["retry", "retries"],
]);

export function parserOf(name: string): Parser<unknown> | undefined {
  return Object.hasOwn(PARSERS, name) ? PARSERS[name as keyof Settings] : undefined;
}

/** The one of `names` that `name` is a near miss of. */
export function meantAttribute(name: string, names: ReadonlySet<string>): string | undefined {
  if (names.has(name) || GRAPHVIZ_ATTRIBUTES.has(name)) return undefined;
  const longForm = SHORT_FORMS.get(name.toLowerCase());
  return longForm !== undefined && names.has(longForm) ? longForm : nearName(name, names);
}
