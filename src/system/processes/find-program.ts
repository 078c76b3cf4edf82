// Looks for a program as a shell would.

import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { splitWords } from "../../text/shell/words.ts";
import type { Environment } from "./environment.ts";

function isExecutable(path: string): boolean {
  try {
    // Most folders of PATH lack it, and an exception costs more than the look.
    if (!existsSync(path)) return false;
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name: string, { PATH = "" }: Environment = process.env): string | undefined {
  const folders = name.includes("/") ? ["."] : PATH.split(delimiter);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

const defaultShells = new WeakMap<Environment, string>();

/** The program that gets a script's file, from a `shell` setting. */
export function shellWords(setting: string | undefined, environment: Environment = process.env): string[] {
  const given = setting && splitWords(setting);
  if (given) return given;
  const shell = defaultShells.get(environment) ?? findProgram("bash", environment) ?? "/bin/sh";
  defaultShells.set(environment, shell);
  return [shell];
}

/** The same for work whose result counts. By default a line that fails ends it, also on the left of a pipe. */
export function strictShellWords(setting: string | undefined, environment: Environment = process.env): string[] {
  const words = shellWords(setting, environment);
  if (setting) return words;
  return words[0] === "/bin/sh" ? [...words, "-e"] : [...words, "-eo", "pipefail"];
}

/** Under `pipefail`, `make-list | head` ends with this code, although nothing is wrong with either. */
export function closedPipeRemedy(code: number | null): string | undefined {
  return code === 141
    ? "141 means that a program wrote to a pipe whose reader had ended, as before head or grep -q. Write { PROGRAM || true; } | head, or read from a file."
    : undefined;
}

// How to start the tea that is running, whether or not it is on PATH.

export function thisTea(): string[] {
  return [process.execPath, join(__dirname, "tea.cjs")];
}
