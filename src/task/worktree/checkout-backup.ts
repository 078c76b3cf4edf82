// Saves the part of a checkout that a merge will write, and puts it back when git gives up half way.
// It keeps copies, since writing the old files anew would need the very filter that may have failed.
import { mkdirSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { contentOf, copyFileOrLink, statsOf } from "./files.ts";
import { type Git, patiently } from "./git.ts";

const LARGEST_COMPARED = 2 ** 28;

export interface SavedPath {
  readonly path: string;
  /** Its mode and object in the index before the merge, and after it. Undefined where it has no entry. */
  readonly before: string | undefined;
  readonly after: string | undefined;
  /** Undefined when there was no file. */
  readonly stamp: string | undefined;
}

function fileAt(path: string): Stats | undefined {
  const stats = statsOf(path);
  return stats?.isDirectory() ? undefined : stats;
}

const stampOf = (stats: Stats | undefined) => stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.mode}`;

function copy(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileOrLink(from, to);
}

/** From the lines of `ls-files --stage` or `ls-tree`, each path's mode and object. */
function entries(lines: readonly string[]): Map<string, string> {
  return new Map(
    lines.map((line) => {
      const [, mode, object, path = ""] = /^(\d+) (?:blob |commit )?(\w+)[^\t]*\t(.*)$/s.exec(line) ?? [];
      return [path, `${mode} ${object}`];
    }),
  );
}

function removeEmptyFolders(root: string, path: string): void {
  try {
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) rmdirSync(join(root, folder));
  } catch {
    // This one has something else in it.
  }
}

export class CheckoutBackup {
  /** `source` is the worktree, which has the new files. */
  constructor(
    private readonly checkout: Git,
    private readonly source: string,
    private readonly copies: string,
  ) {}

  async save(from: string, to: string): Promise<SavedPath[]> {
    const { checkout } = this;
    const before = entries(await checkout.list("ls-files", "--stage"));
    const after = entries(await checkout.list("ls-tree", "-r", to));
    return (await checkout.changedPaths(from, to)).map((path, number) => {
      const stamp = stampOf(fileAt(join(checkout.directory, path)));
      if (stamp) copy(join(checkout.directory, path), join(this.copies, String(number)));
      return { path, before: before.get(path), after: after.get(path), stamp };
    });
  }

  /** Undoes only what git did. What somebody has edited since stays as it is. */
  async restore(all: readonly SavedPath[], spared?: ReadonlySet<string>): Promise<void> {
    const saved = all.filter(({ path }) => !spared?.has(path));
    const root = this.checkout.directory;
    for (const each of saved) {
      const stats = fileAt(join(root, each.path));
      if (!stats || stampOf(stats) === each.stamp || !(await this.isFromMerge(each, stats))) continue;
      rmSync(join(root, each.path));
      removeEmptyFolders(root, each.path);
    }
    for (const [number, { path, stamp }] of all.entries())
      if (stamp && !spared?.has(path) && !statsOf(join(root, path)))
        copy(join(this.copies, String(number)), join(root, path));
    const now = entries(await this.checkout.list("ls-files", "--stage"));
    const lines = saved
      .filter(({ path, before, after }) => before !== after && now.get(path) === after)
      .map(({ path, before, after = "" }) => `${before ?? after.replace(/^\d+/, "0")}\t${path}\0`);
    if (lines.length > 0)
      await patiently(() => this.checkout.run(["update-index", "--replace", "-z", "--index-info"], lines.join("")));
  }

  /** True for the new file, and for the start of it. */
  private async isFromMerge({ path, after }: SavedPath, stats: Stats): Promise<boolean> {
    if (!after) return false;
    const original = fileAt(join(this.source, path));
    if (original && stats.size <= original.size && original.size <= LARGEST_COMPARED) {
      const start = contentOf(join(this.source, path), original).subarray(0, stats.size);
      if (start.equals(contentOf(join(this.checkout.directory, path), stats))) return true;
    }
    return after.endsWith(` ${await this.checkout.ask("hash-object", "--", path)}`);
  }
}
