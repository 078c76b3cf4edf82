// Files that a step wrote and git ignores. They are never merged, so a test must pass without them.

import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../../system/files/replace-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { someOf } from "../../text/printable.ts";
import { say } from "../announce.ts";
import { copyEntry, makeRoom, statsOf } from "./files.ts";
import { makeWritable, removeFolder } from "./folder.ts";
import type { Worktree } from "./worktree.ts";

const CACHES =
  /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|node_modules\/\.(?:cache|tmp|vite[^/]*)|\.tea|\.sandbox|\.DS_Store)(?:\/|$)/;
/** They are large, and can be installed again. */
const PACKAGES = /(?:^|\/)(?:node_modules|\.?venv)$/;

/** The files and links at `path` that have been written after that time. */
function writtenSince(root: string, path: string, time: number): string[] {
  const stats = CACHES.test(path) ? undefined : statsOf(join(root, path));
  if (stats?.isDirectory())
    return readdirSync(join(root, path)).flatMap((name) => writtenSince(root, `${path}/${name}`, time));
  // pnpm and uv link one file into many installs, and each link counts as a change of it.
  return stats && (stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs) > time ? [path] : [];
}

function move(from: string, to: string): void {
  const stats = statsOf(from);
  const mode = stats?.isDirectory() ? stats.mode : 0;
  // A folder has to be writable to get another parent.
  if (mode) chmodSync(from, mode | 0o200);
  renameSync(from, to);
  if (mode) chmodSync(to, mode);
}

export class IgnoredFiles {
  private readonly madeByTest = new Set<string>();

  constructor(
    private readonly worktree: Worktree,
    /** Its time is the last at which the overlay held only what `copy`, `setup` and the test had made. */
    private readonly stampFile: string,
  ) {}

  /** Beside the worktree, so that a move costs nothing. */
  private get aside(): string {
    return `${this.worktree.path}-ignored`;
  }

  private get listFile(): string {
    return `${this.aside}.json`;
  }

  /** Runs a test without them. Also returns those that the test has not made itself. */
  async without<T>(test: () => Promise<T>): Promise<[result: T, missed: string[]]> {
    const paths = await this.list();
    if (paths.length > 0) replaceFile(this.listFile, JSON.stringify(paths));
    this.moveAside(paths);
    try {
      const result = await test();
      for (const path of await this.list()) this.madeByTest.add(path);
      return [result, paths.filter((path) => !this.madeByTest.has(path))];
    } finally {
      this.putBack();
    }
  }

  /** A try begins with this, as one may be killed. What the test has made anew stays. */
  putBack(): void {
    const list = unlessMissing(() => readFileSync(this.listFile, "utf8"));
    if (list === undefined) return;
    for (const path of JSON.parse(list) as string[]) {
      const [from, to] = [join(this.aside, path), join(this.worktree.path, path)];
      if (!statsOf(from) || statsOf(to)) continue;
      mkdirSync(dirname(to), { recursive: true });
      move(from, to);
    }
    removeFolder(this.aside);
    rmSync(this.listFile);
  }

  vouchForOverlay(): void {
    replaceFile(this.stampFile, "");
  }

  /** What steps have written among the files of `copy` and `setup`. */
  writtenInOverlay(): string[] {
    const { path: root, commits } = this.worktree;
    const time = statsOf(this.stampFile)?.mtimeMs;
    return time ? commits.overlay.addedPaths.flatMap((path) => writtenSince(root, path, time)) : [];
  }

  /** Makes room for `copy` and `setup` to run again. What steps had written there is kept. */
  clearOverlay(written: readonly string[]): void {
    const { path: root, commits } = this.worktree;
    const kept = `${root}-replaced`;
    mkdirSync(kept, { recursive: true, mode: 0o700 });
    for (const path of written) if (statsOf(join(root, path))) copyEntry(join(root, path), kept, path);
    say(`A step wrote ${someOf(written, 10)}, which is not committed. It is kept in ${kept}`);
    for (const path of commits.overlay.addedPaths) removeFolder(join(root, path));
  }

  /** Before the worktree is removed. */
  async keep(): Promise<void> {
    const all = [...(await this.list()).filter((path) => !this.madeByTest.has(path)), ...this.writtenInOverlay()];
    const [packages, paths] = [all.filter((path) => PACKAGES.test(path)), all.filter((path) => !PACKAGES.test(path))];
    if (packages.length > 0) say(`The packages in ${someOf(packages, 10)} are removed with the worktree.`);
    if (paths.length === 0) return;
    this.moveAside(paths);
    // The user is the one to delete it.
    makeWritable(this.aside);
    say(`git ignores ${someOf(paths, 10)}, so that is not committed. It is kept in ${this.aside}`);
  }

  private moveAside(paths: readonly string[]): void {
    if (paths.length > 0) mkdirSync(this.aside, { recursive: true, mode: 0o700 });
    for (const path of paths) move(join(this.worktree.path, path), makeRoom(this.aside, path));
  }

  private async list(): Promise<string[]> {
    const { git, commits, hooksFolder } = this.worktree;
    const { overlay } = commits;
    const isHook = (path: string) => hooksFolder !== undefined && `${path}/`.startsWith(`${hooksFolder}/`);
    return (await git.status())
      .flatMap((line) => (line.startsWith("!! ") ? line.slice(3).replace(/\/$/, "") : []))
      .filter((path) => !CACHES.test(path) && !overlay.hasAdded(path) && !isHook(path));
  }
}
