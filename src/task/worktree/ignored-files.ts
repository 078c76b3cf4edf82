// Files that a step wrote and git ignores. They are never merged, so a test must pass without them.

import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../../system/files/replace-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { someOf } from "../../text/printable.ts";
import { say } from "../announce.ts";
import { makeRoom, statsOf } from "./files.ts";
import { makeWritable, removeFolder } from "./folder.ts";
import type { Worktree } from "./worktree.ts";

/** Installed packages and caches follow from what is committed, and take long to make again. */
const DERIVED =
  /(?:^|\/)(?:node_modules|\.?venv|__pycache__|\.(?:pytest|mypy|ruff)_cache|\.tea|\.sandbox|\.DS_Store)(?:\/|$)/;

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

  constructor(private readonly worktree: Worktree) {}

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

  /** Before the worktree is removed. */
  async keep(): Promise<void> {
    const paths = (await this.list()).filter((path) => !this.madeByTest.has(path));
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
      .filter((path) => !DERIVED.test(path) && !overlay.hasAdded(path) && !isHook(path));
  }
}
