// Lists folders for one search. The search library passes over what it cannot list, which would be a wrong skip.

import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { oneLine } from "../../text/printable.ts";
import { reasonOf } from "../system-error.ts";
import { foldersUpFrom } from "./paths.ts";

type Entry = Pick<Dirent, "name" | "isFile" | "isDirectory" | "isSymbolicLink">;

const LINE_BREAK = /[\n\r\u2028\u2029]/;
/** What Node puts for bytes that are not UTF-8. It cannot open such a name again. */
const NOT_UTF8 = "\uFFFD";

/** Leaving these out here is much cheaper than matching each file against a list to ignore. */
const isOwnName = (name: string) => name === ".git" || name === ".tea";

function isAbsent(error: unknown, path: string): boolean {
  const { code = "" } = error as NodeJS.ErrnoException;
  return ["ENOENT", "ENOTDIR", "ELOOP"].includes(code) && !path.includes(NOT_UTF8);
}

export type FolderReader = (path: string) => Entry[];

/** All that is in `path`, by their paths from `start`. */
export function filesBelow(path: string, start: string, read: FolderReader, found: string[] = []): string[] {
  const from = relative(start, path);
  for (const entry of read(path)) {
    if (entry.isDirectory()) filesBelow(`${path}/${entry.name}`, start, read, found);
    else if (entry.isFile()) found.push(from ? `${from}/${entry.name}` : entry.name);
  }
  return found;
}

/** In place of `readdirSync`. `onDoubt` is told of whatever may hide a file, by its path from `start`. */
export function folderReader(start: string, onDoubt: (reason: string) => void): FolderReader {
  const listed = new Set<string>();
  const doubt = (path: string, why: string) => onDoubt(`${oneLine(relative(start, path) || ".")} ${why}`);
  const failed = (path: string, error: unknown): Entry[] => {
    if (!isAbsent(error, path)) doubt(path, `cannot be read (${reasonOf(error)})`);
    return [];
  };
  // The library compares paths as text, and so takes a link from `core` to `core-utils` for a circle.
  const follow = (folder: string, name: string): Entry[] => {
    const path = join(folder, name);
    try {
      const isFolder = statSync(path).isDirectory();
      const target = isFolder && realpathSync(path);
      if (target && foldersUpFrom(folder).some((each) => listed.has(each) && realpathSync(each) === target)) return [];
      return [{ name, isFile: () => !isFolder, isDirectory: () => isFolder, isSymbolicLink: () => false }];
    } catch (error) {
      return failed(path, error);
    }
  };
  return (path) => {
    const folder = resolve(path);
    listed.add(folder);
    try {
      const entries: Entry[] = [];
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (isOwnName(entry.name)) continue;
        if (entry.isSymbolicLink()) entries.push(...follow(folder, entry.name));
        else entries.push(entry);
      }
      // No wildcard matches a line break at the start of a name, and `**` does not cross one.
      for (const entry of entries.filter(({ name }) => LINE_BREAK.test(name)))
        if (entry.isDirectory() || LINE_BREAK.test(entry.name.charAt(0)))
          doubt(join(folder, entry.name), "has a line break in its name");
      return entries;
    } catch (error) {
      return failed(folder, error);
    }
  };
}
