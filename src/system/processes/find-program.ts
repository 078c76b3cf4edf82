// Looks for a program as a shell would.

import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { splitWords } from "../../text/shell/words.ts";
import type { Environment } from "./environment.ts";

function isExecutable(path: string): boolean {
  try {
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
