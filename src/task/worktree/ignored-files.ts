// Files that a step wrote and git ignores. They are never merged, so a test must pass without them.

import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../../system/files/replace-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { someOf } from "../../text/printable.ts";
import { say } from "../task.ts";
import type { Commits } from "./commits.ts";
import { copyEntry, makeRoom, makeWritable, removeFolder, statsOf } from "./folder.ts";
import type { Git } from "./git.ts";

const CACHES =
  /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|node_modules\/\.(?:cache|tmp|vite[^/]*)|\.tea|\.sandbox|\.DS_Store)(?:\/|$)/;
/** They are large, and can be installed again. */
const PACKAGES = /(?:^|\/)(?:node_modules|\.?venv)$/;

/** Adds `path` and all that is below it to `found`, each with when it was last written. */
function gather(root: string, path: string, found: Map<string, number>): void {
  const stats = CACHES.test(path) ? undefined : statsOf(join(root, path));
  if (!stats) return;
  // pnpm and uv link one file into many installs, and each link counts as a change of it.
  found.set(path, stats.isDirectory() ? 0 : stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs);
  if (stats.isDirectory()) for (const name of readdirSync(join(root, path))) gather(root, `${path}/${name}`, found);
}

function move(from: string, to: string): void {
  const stats = statsOf(from);
  const mode = stats?.isDirectory() ? stats.mode : 0;
  // A folder has to be writable to get another parent.
  if (mode) chmodSync(from, mode | 0o200);
  renameSync(from, to);
  if (mode) chmodSync(to, mode);
}

interface Place {
  readonly path: string;
  readonly git: Git;
  readonly commits: Commits;
  readonly hooksFolder: string | undefined;
}

export class IgnoredFiles {
  private readonly madeByTest = new Set<string>();

  constructor(
    private readonly worktree: Place,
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
    replaceFile(this.stampFile, JSON.stringify([...this.inOverlay().keys()]));
  }

  /** What steps have written, added or deleted among the files of `copy` and `setup`. */
  changedInOverlay(): string[] {
    const time = statsOf(this.stampFile)?.mtimeMs;
    if (!time) return [];
    const [before, now] = [new Set<string>(JSON.parse(readFileSync(this.stampFile, "utf8"))), this.inOverlay()];
    return [...new Set([...now.keys(), ...before])].filter(
      (path) => !before.has(path) || (now.get(path) ?? Infinity) > time,
    );
  }

  /** Makes room for `copy` and `setup` to run again. What steps had written there is kept. */
  clearOverlay(written: readonly string[]): void {
    const { path: root, commits } = this.worktree;
    const [kept, files] = [`${root}-replaced`, written.filter((path) => this.isFile(path))];
    if (files.length > 0) {
      mkdirSync(kept, { recursive: true, mode: 0o700 });
      for (const path of files) copyEntry(join(root, path), kept, path);
      say(`A step wrote ${someOf(files, 10)}, which is not committed. It is kept in ${kept}`);
    }
    for (const path of commits.overlay.addedPaths) removeFolder(join(root, path));
  }

  /** Before the worktree is removed. */
  async keep(): Promise<void> {
    const written = this.changedInOverlay().filter((path) => this.isFile(path));
    const all = [...(await this.list()).filter((path) => !this.madeByTest.has(path)), ...written];
    const [packages, paths] = [all.filter((path) => PACKAGES.test(path)), all.filter((path) => !PACKAGES.test(path))];
    if (packages.length > 0) say(`The packages in ${someOf(packages, 10)} are removed with the worktree.`);
    if (paths.length === 0) return;
    this.moveAside(paths);
    // The user is the one to delete it.
    makeWritable(this.aside);
    say(`git ignores ${someOf(paths, 10)}, so that is not committed. It is kept in ${this.aside}`);
  }

  private isFile(path: string): boolean {
    const stats = statsOf(join(this.worktree.path, path));
    return !!stats && (stats.isFile() || stats.isSymbolicLink());
  }

  private inOverlay(): Map<string, number> {
    const found = new Map<string, number>();
    for (const path of this.worktree.commits.overlay.addedPaths) gather(this.worktree.path, path, found);
    return found;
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
