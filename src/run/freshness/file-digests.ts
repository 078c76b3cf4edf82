// The content of the files that globs match. A file whose metadata is as it was is not read again.

import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { CacheFolder, digestOf } from "./cache-folder.ts";
import { filesMatching } from "./node-globs.ts";

/** Some file systems keep times to two seconds. A file so young could change again, and keep its times. */
const RACY_MS = 2100;
const EXECUTABLE = 0o100;

/** Paths with the digests of their content, sorted. */
export type Files = readonly (readonly [path: string, digest: string])[];
/** No program can put ctime back, as `touch -r` and `cp -p` do with mtime. */
type Known = readonly [path: string, digest: string, size: number, mtime: number, ctime: number, inode: number];

const isAsKnown = (known: Known | undefined, { size, mtimeMs, ctimeMs, ino }: Stats): known is Known =>
  known !== undefined && known[2] === size && known[3] === mtimeMs && known[4] === ctimeMs && known[5] === ino;

let chunk: Buffer | undefined;

function digestOfFile(path: string): string {
  chunk ??= Buffer.allocUnsafe(1 << 20);
  const hash = createHash("sha256");
  const descriptor = openSync(path, "r");
  try {
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk))
      hash.update(chunk.subarray(0, size));
  } finally {
    closeSync(descriptor);
  }
  return hash.digest("base64url").slice(0, 24);
}

export const digestOfFiles = (files: Files) => digestOf(files.map((file) => file.join("\0")).join("\0"));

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

export class FileDigests {
  private readonly cache: CacheFolder<Known[]>;
  private readonly scans = new Map<string, Files>();

  constructor(
    private readonly stateFolder: string,
    isReadOnly: boolean,
  ) {
    this.cache = new CacheFolder(stateFolder, "files", isReadOnly);
  }

  /** Until this is called, nodes with the same globs share one look at the files. */
  forget(): void {
    this.scans.clear();
  }

  /** Throws for a file or folder that cannot be read. */
  of(globs: readonly string[], folder: string): Files {
    if (globs.length === 0) return [];
    const key = JSON.stringify([folder, globs]);
    const files = this.scans.get(key) ?? this.scan(key, globs, folder);
    this.scans.set(key, files);
    return files;
  }

  private scan(key: string, globs: readonly string[], folder: string): Files {
    const known = new Map<string, Known>();
    for (const entry of this.cache.read(key) ?? []) known.set(entry[0], entry);
    const settledBefore = Date.now() - RACY_MS;
    const settled: Known[] = [];
    let hasLearnt = false;
    const doubts: string[] = [];
    const paths = filesMatching(globs, folder, this.stateFolder, (reason) => doubts.push(reason));
    if (doubts.length > 0) throw new Error(doubts[0]);
    const files = paths.map((path) => {
      // `resolve` would take as long as the look at the file. Upwards it is needed, since `folder` may be a link.
      const absolute = path.startsWith("../") ? resolve(folder, path) : `${folder}/${path}`;
      const stats = statSync(absolute);
      // Reading a pipe would never end.
      if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
      const earlier = known.get(path);
      if (isAsKnown(earlier, stats)) {
        settled.push(earlier);
        return [path, earlier[1]] as const;
      }
      const digest = digestOfFile(absolute) + (stats.mode & EXECUTABLE ? "*" : "");
      if (Math.max(stats.mtimeMs, stats.ctimeMs) < settledBefore) {
        settled.push([path, digest, stats.size, stats.mtimeMs, stats.ctimeMs, stats.ino]);
        hasLearnt = true;
      }
      return [path, digest] as const;
    });
    if (hasLearnt) this.cache.write(key, settled);
    return files;
  }
}
