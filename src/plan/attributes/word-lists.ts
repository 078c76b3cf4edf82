// Values that are split as a shell splits words, and may hold placeholders.

import { PLACEHOLDER } from "../../text/shell/slots.ts";
import { splitWords } from "../../text/shell/words.ts";
import type { ValueType } from "./value-types.ts";

/** A placeholder stays in its word, spaces and all. It is filled in afterwards, so its value is never split. */
export function wordsIn(text: string): string[] | undefined {
  const held = text.match(PLACEHOLDER) ?? [];
  // No plan holds a NUL.
  const words = splitWords(text.replace(PLACEHOLDER, "\0"));
  return words?.map((word) => word.replaceAll("\0", () => held.shift() ?? ""));
}

/** Undefined unless every word is `name=value`. */
export function assignmentsIn(text: string): [name: string, value: string][] | undefined {
  const words = wordsIn(text);
  if (!words?.every((word) => word.indexOf("=") > 0)) return undefined;
  return words.map((word) => [word.slice(0, word.indexOf("=")), word.slice(word.indexOf("=") + 1)]);
}

/** The scripts around a command keep their own state in `tea_` names, and a stop finds processes by a tag. */
export const isTeasVariable = (name: string) =>
  /^(tea_|TEA_(RUN_ID|NODE|LABEL|ATTEMPT|OUTPUT|MAILBOX|ASK|STATE_DIR|MASKS|PROCESS_TAGS)$)/.test(name);

/** It is kept as written. */
export const variables: ValueType<string> = {
  kind: "text",
  parse: (value) =>
    assignmentsIn(value)?.every(([name]) => /^[A-Za-z_]\w*$/.test(name) && !isTeasVariable(name)) ? value : undefined,
  expected: "a list of NAME=value words",
  hint: `Write it as env="PORT=3000 TITLE='two words'". A name has letters, digits and _, and is not one that tea sets.`,
};

/** It is kept as written. No shell reads it, so `~` would be the name of a folder. */
export const fileGlobs: ValueType<string> = {
  kind: "text",
  parse(value) {
    const globs = wordsIn(value) ?? [];
    return globs.every((glob) => glob.startsWith("!")) || globs.some((glob) => /^!?(?:~\/|$)/.test(glob))
      ? undefined
      : value;
  },
  expected: "a list of globs",
  hint: `Give paths from the node's folder with spaces between them, as in "src/** !src/tmp", and close every quote.`,
};

/** It is kept as written. */
export const variableNames: ValueType<string> = {
  kind: "text",
  parse: (value) => (splitWords(value)?.every((name) => /^[A-Za-z_]\w*$/.test(name)) ? value : undefined),
  expected: "a list of variables' names",
  hint: 'Give names with spaces between them, as in sources_env="CC NODE_ENV".',
};
