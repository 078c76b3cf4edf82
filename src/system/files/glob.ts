// Finds the files that globs match.

import { relative, resolve } from "node:path";
import { escapePath, type GlobOptions, globSync } from "tinyglobby";
import { isExclusion } from "../../text/pathspecs.ts";
import { foldersUpFrom, isWithin } from "./paths.ts";

const RANGE = /(?<!\\)\{(\d{1,4})\.\.(\d{1,4})\}/g;
const INNERMOST_CHOICE = /^(.*)(?<!\\)\{([^{}]*,[^{}]*)(?<!\\)\}(.*)$/s;
/** A choice that begins at the root, or one in a glob that goes upwards. */
const MAY_LEAVE = /(?:^|[/{,!])\.\.(?:[/},]|$)|^!?\{(?:[^{}]*,)?\//;

/** In a choice, picomatch takes `**` for at least one folder. */
const STARS_IN_A_CHOICE = /\{[^}]*\*\*|\*\*[^{]*\}/;
const PLAIN_PARENTHESES = /(?<![?*+@!\\])\(([^()|]*)\)/g;

/** As in `app/(shop)`, which picomatch would read as a group that matches `app/shop`. */
export const withPlainParentheses = (glob: string) => glob.replace(PLAIN_PARENTHESES, "\\($1\\)");

/** As in bash: up or down, and with the zeros that either end has. */
export function numbersFrom(from: string, to: string): string[] {
  const width = [from, to].some((end) => /^0\d/.test(end)) ? Math.max(from.length, to.length) : 0;
  const distance = Number(to) - Number(from);
  return Array.from({ length: Math.abs(distance) + 1 }, (_, step) =>
    `${Number(from) + step * Math.sign(distance)}`.padStart(width, "0"),
  );
}

/** picomatch reads `{1..10}` as a class of single characters. */
function numbersOf(_range: string, from: string, to: string): string {
  const numbers = numbersFrom(from, to);
  return numbers.length > 1 ? `{${numbers.join(",")}}` : numbers.join("");
}

/** One glob for each choice, where tinyglobby would miss files. It never searches outside the folder for a choice. */
export function withChoicesApart(glob: string): string[] {
  const [, start, choices, end] =
    ((MAY_LEAVE.test(glob) || STARS_IN_A_CHOICE.test(glob)) && INNERMOST_CHOICE.exec(glob)) || [];
  return choices === undefined
    ? [glob]
    : choices.split(",").flatMap((each) => withChoicesApart(`${start}${each}${end}`));
}

/** It searches from the highest folder that a glob reaches. Else tinyglobby takes `../**` for all but `folder` itself. */
export function globFrom(folder: string, written: readonly string[], options: GlobOptions): string[] {
  const globs = written.flatMap(withChoicesApart).map((glob) => glob.replace(RANGE, numbersOf));
  const whole = globs.map((glob) => {
    const sign = isExclusion(glob) && !glob.startsWith("!(") ? "!" : "";
    return { sign, path: resolve(escapePath(folder), glob.slice(sign.length)) };
  });
  const root = foldersUpFrom(folder).find((each) => whole.every(({ path }) => isWithin(path, escapePath(each))));
  if (root === undefined || root === folder) return globSync(globs, { ...options, cwd: folder });
  const fromRoot = whole.map(({ sign, path }) => sign + (relative(escapePath(root), path) || "."));
  const found = globSync(fromRoot, { ...options, cwd: root });
  return options.absolute ? found : found.map((path) => relative(folder, resolve(root, path)) || ".");
}
