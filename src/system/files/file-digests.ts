// The content of the files that globs match. A file whose metadata is as it was is not read again.

import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { filesMatching } from "./glob.ts";
import { createIgnoredFolder } from "./paths.ts";
import { digestOf, fileNameFor, readSealed, replaceFile, sealed } from "./replace-file.ts";

/** Some file systems keep times to two seconds. A file so young could change again, and keep its times. */
const RACY_MS = 2100;
const EXECUTABLE = 0o100;
/** After this long, signals, requests and other nodes get their turn. */
const SLICE_MS = 20;

/** Paths with the digests of their content, sorted. */
export type Files = readonly (readonly [path: string, digest: string])[];
/** No program can put ctime back, as `touch -r` and `cp -p` do with mtime. The digest is empty if it was not read. */
export type Seen = readonly [path: string, digest: string, size: number, mtime: number, ctime: number, inode: number];

const isAsSeen = (seen: Seen | undefined, { size, mtimeMs, ctimeMs, ino }: Stats): seen is Seen =>
  seen !== undefined && seen[2] === size && seen[3] === mtimeMs && seen[4] === ctimeMs && seen[5] === ino;

export const filesOf = (seen: readonly Seen[]): Files => seen.map(([path, digest]) => [path, digest]);
export const digestOfFiles = (seen: readonly (Seen | Files[number])[]) =>
  digestOf(seen.map((file) => `${file[0]}\0${file[1]}`).join("\0"));
/** It differs once any of the files has been written to, even with what it held before. */
export const stampsOf = (seen: readonly Seen[]) => digestOf(seen.map((file) => file.with(1, "")).join("\0"));
export const areRead = (seen: readonly Seen[]) => seen.every(([, digest]) => digest !== "");

/** In words, with the first file that differs. */
export function differenceOf(before: Files, now: Files): string | undefined {
  const left = new Map(before);
  const changes = now.flatMap(([path, digest]) => {
    const earlier = left.get(path);
    left.delete(path);
    return earlier === digest ? [] : `${path} ${earlier === undefined ? "is new" : "changed"}`;
  });
  const all = [...changes, ...[...left.keys()].map((path) => `${path} is gone`)];
  return all.length > 1 ? `${all[0]} (and ${all.length - 1} more)` : all[0];
}

let chunk: Buffer | undefined;
let sliceEnd = 0;

async function giveWay(): Promise<void> {
  await nextTurn();
  sliceEnd = performance.now() + SLICE_MS;
}

async function digestOfFile(path: string, { mode }: Stats, stop: AbortSignal | undefined): Promise<string> {
  chunk ??= Buffer.allocUnsafe(1 << 20);
  const hash = createHash("sha256");
  const descriptor = openSync(path, "r");
  try {
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk)) {
      hash.update(chunk.subarray(0, size));
      if (performance.now() < sliceEnd) continue;
      await giveWay();
      if (stop?.aborted) return "";
    }
  } finally {
    closeSync(descriptor);
  }
  return hash.digest("base64url").slice(0, 24) + (mode & EXECUTABLE ? "*" : "");
}

/** Once `stop` has aborted, no further file is read. Rejects for a file or folder that cannot be read. */
export async function scanFiles(
  globs: readonly string[],
  folder: string,
  { stateFolder, isReadOnly, stop }: { stateFolder: string; isReadOnly?: boolean; stop?: AbortSignal | undefined },
): Promise<Seen[]> {
  if (globs.length === 0) return [];
  const [cacheFolder, key] = [join(stateFolder, "cache/files"), JSON.stringify([folder, globs])];
  const cacheFile = join(cacheFolder, fileNameFor(key));
  const known = new Map(readSealed<Seen[]>(cacheFile, key)?.map((file) => [file[0], file]));
  const settledBefore = Date.now() - RACY_MS;
  const isSettled = ([, digest, , mtime, ctime]: Seen) => digest !== "" && Math.max(mtime, ctime) < settledBefore;
  const doubts: string[] = [];
  const paths = filesMatching(globs, folder, stateFolder, (reason) => doubts.push(reason));
  if (doubts.length > 0) throw new Error(doubts[0]);
  const files: Seen[] = [];
  for (const path of paths) {
    if (files.length % 256 === 0 && performance.now() > sliceEnd) await giveWay();
    // `resolve` would take as long as the look at the file. Upwards it is needed, since `folder` may be a link.
    const absolute = path.startsWith("../") ? resolve(folder, path) : `${folder}/${path}`;
    const [stats, earlier] = [statSync(absolute), known.get(path)];
    // Reading a pipe would never end.
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    if (isAsSeen(earlier, stats)) files.push(earlier);
    else {
      const digest = stop?.aborted ? "" : await digestOfFile(absolute, stats, stop);
      files.push([path, digest, stats.size, stats.mtimeMs, stats.ctimeMs, stats.ino]);
    }
  }
  if (isReadOnly || !files.some((file) => known.get(file[0]) !== file && isSettled(file))) return files;
  try {
    // Never the state folder itself: that would bring back a project folder that was renamed.
    if (statSync(stateFolder)) createIgnoredFolder(cacheFolder);
    replaceFile(cacheFile, sealed(key, files.filter(isSettled)));
  } catch {
    // It only costs time.
  }
  return files;
}
