// Compares and copies single files without following a link.
import { createHash } from "node:crypto";
import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";

export const statsOf = (path: string): Stats | undefined => unlessMissing(() => lstatSync(path));

export const contentOf = (path: string, stats: Stats) =>
  stats.isSymbolicLink() ? readlinkSync(path, "buffer") : readFileSync(path);

/** The same for two files that git takes for the same. Undefined for anything but a file or a link. */
export function signatureOf(path: string): string | undefined {
  const stats = statsOf(path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  const kind = stats.isFile() ? (stats.mode & 0o100 ? "program" : "file") : "link";
  return `${kind}-${createHash("sha256").update(contentOf(path, stats)).digest("hex").slice(0, 32)}`;
}

/** Leaves nothing at `name`, and only real folders on the way there. Returns its path. */
export function makeRoom(root: string, name: string): string {
  let folder = root;
  for (const part of dirname(name).split("/")) {
    folder = join(folder, part);
    if (folder !== root && statsOf(folder)?.isDirectory() === false) rmSync(folder);
  }
  mkdirSync(folder, { recursive: true });
  rmSync(join(root, name), { recursive: true, force: true });
  return join(root, name);
}

export function copyEntry(from: string, root: string, name: string): void {
  copyFileOrLink(from, makeRoom(root, name));
}

export function copyFileOrLink(from: string, to: string): void {
  if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}
