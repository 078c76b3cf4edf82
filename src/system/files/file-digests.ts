// The content of the files that globs match. A file whose metadata is as it was is not read again.

import { createHash, hash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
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
type Seen = readonly [path: string, digest: string, size: number, mtime: number, ctime: number, inode: number];
/** The numbers of a `Seen`. */
const COLUMNS = 4;

export const digestOfFiles = (files: readonly (Seen | Files[number])[]) =>
  digestOf(files.map((file) => `${file[0]}\0${file[1]}`).join("\0"));

/** The files that were found. Most scans find all as it was, and then nobody needs more of them than one digest. */
export class Scan {
  private known: readonly Seen[] | undefined;

  constructor(
    readonly paths: readonly string[],
    private readonly read: () => readonly Seen[],
    readonly digest = digestOfFiles(read()),
  ) {}

  static of(seen: readonly Seen[]): Scan {
    return new Scan(
      seen.map(([path]) => path),
      () => seen,
    );
  }

  private get seen(): readonly Seen[] {
    this.known ??= this.read();
    return this.known;
  }

  get files(): Files {
    return this.seen.map(([path, digest]) => [path, digest]);
  }

  /** It differs once any of the files has been written to, even with what it held before. */
  get stamps(): string {
    return digestOf(this.seen.map((file) => file.with(1, "")).join("\0"));
  }

  /** False where a stop left no time to read them. */
  get isRead(): boolean {
    return this.seen.every(([, digest]) => digest !== "");
  }

  /** Those that were changed at that time or later, in milliseconds since the epoch. */
  changedSince(time: number): string[] {
    return this.seen.flatMap(([path, , , , ctime]) => (ctime >= time ? path : []));
  }

  without({ paths }: Scan): Scan {
    const others = new Set(paths);
    return this.paths.some((path) => others.has(path))
      ? Scan.of(this.seen.filter(([path]) => !others.has(path)))
      : this;
  }
}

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

async function digestOfFile(path: string, stop: AbortSignal | undefined): Promise<string> {
  chunk ??= Buffer.allocUnsafe(1 << 20);
  const content = createHash("sha256");
  const descriptor = openSync(path, "r");
  try {
    const { mode } = fstatSync(descriptor);
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk)) {
      content.update(chunk.subarray(0, size));
      if (performance.now() < sliceEnd) continue;
      await giveWay();
      if (stop?.aborted) return "";
    }
    return content.digest("base64url").slice(0, 24) + (mode & EXECUTABLE ? "*" : "");
  } finally {
    closeSync(descriptor);
  }
}

// `resolve` would take as long as the look at the file. Upwards it is needed, since `folder` may be a link.
const pathIn = (folder: string, path: string) => (path.startsWith("../") ? resolve(folder, path) : `${folder}/${path}`);

async function metadataOf(paths: readonly string[], folder: string): Promise<Float64Array> {
  const table = new Float64Array(paths.length * COLUMNS);
  let at = 0;
  for (const path of paths) {
    if (at % 1024 === 0 && performance.now() > sliceEnd) await giveWay();
    const stats = statSync(pathIn(folder, path));
    // Reading a pipe would never end.
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    table[at++] = stats.size;
    table[at++] = stats.mtimeMs;
    table[at++] = stats.ctimeMs;
    table[at++] = stats.ino;
  }
  return table;
}

/** `whole` is a digest of all names and metadata, if every file had settled. `settled` is JSON, and is parsed on demand. */
interface Cached {
  readonly whole?: string | undefined;
  readonly digest?: string;
  readonly settled?: string;
}

/** Once `stop` has aborted, no further file is read. Rejects for a file or folder that cannot be read. */
export async function scanFiles(
  globs: readonly string[],
  folder: string,
  { stateFolder, isReadOnly, stop }: { stateFolder: string; isReadOnly?: boolean; stop?: AbortSignal | undefined },
): Promise<Scan> {
  if (globs.length === 0) return Scan.of([]);
  const settledBefore = Date.now() - RACY_MS;
  const paths = filesMatching(globs, folder, stateFolder, (reason) => {
    throw new Error(reason);
  });
  const table = await metadataOf(paths, folder);
  const whole = digestOf(paths.join("\0") + hash("sha256", table));
  const key = JSON.stringify([folder, globs]);
  const cacheFile = `${stateFolder}/cache/files/${fileNameFor(key)}`;
  const cached = readSealed<Cached>(cacheFile, key) ?? {};
  const readCached = (): Seen[] => JSON.parse(cached.settled ?? "[]");
  if (cached.whole === whole) return new Scan(paths, readCached, cached.digest);

  const known = new Map(readCached().map((file) => [file[0], file]));
  const seen: Seen[] = [];
  for (const [index, path] of paths.entries()) {
    const [size = 0, mtime = 0, ctime = 0, inode = 0] = table.subarray(index * COLUMNS);
    const earlier = known.get(path);
    if (earlier?.[2] === size && earlier[3] === mtime && earlier[4] === ctime && earlier[5] === inode)
      seen.push(earlier);
    else
      seen.push([path, stop?.aborted ? "" : await digestOfFile(pathIn(folder, path), stop), size, mtime, ctime, inode]);
  }
  const scan = Scan.of(seen);
  const settled = seen.filter(([, digest, , mtime, ctime]) => digest !== "" && Math.max(mtime, ctime) < settledBefore);
  const isWhole = settled.length === seen.length && seen.length > 0;
  if (isReadOnly || !(isWhole || settled.some((file) => known.get(file[0]) !== file))) return scan;
  try {
    // Never the state folder itself: that would bring back a project folder that was renamed.
    if (statSync(stateFolder)) createIgnoredFolder(dirname(cacheFile));
    const fresh: Cached = { whole: isWhole ? whole : undefined, digest: scan.digest, settled: JSON.stringify(settled) };
    replaceFile(cacheFile, sealed(key, fresh));
  } catch {
    // It only costs time.
  }
  return scan;
}
