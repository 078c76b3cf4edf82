// Looks for a program as a shell would.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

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

export function defaultShell(): string {
  return findProgram("bash") ?? "/bin/sh";
}
