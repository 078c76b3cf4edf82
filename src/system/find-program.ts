// Looks for a program as a shell would.

import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { splitWords } from "../text/shell-words.ts";

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name: string): string | undefined {
  const folders = name.includes("/") ? ["."] : (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

let bashOrSh: string | undefined;

export function defaultShell(): string {
  bashOrSh ??= findProgram("bash") ?? "/bin/sh";
  return bashOrSh;
}

/** The program that gets a script's file, from a `shell` setting. */
export function shellWords(setting: string | undefined): string[] {
  return (setting && splitWords(setting)) || [defaultShell()];
}
