// What `copy` and `setup` have laid over a worktree. The steps see it, and no commit does.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { unlessMissing } from "../../system/system-error.ts";
import { copyEntry, makeRoom, signatureOf, statsOf } from "./folder.ts";
import type { Git } from "./git.ts";

interface Listing {
  /** Files that git does not track, and whole folders that it ignores. */
  readonly added: readonly string[];
  /** Tracked files, with their mode and object before. `before/` and `after/` have copies of them. */
  readonly edited: readonly { readonly path: string; readonly entry: string }[];
}

const withoutSlash = (path: string) => path.replace(/\/$/, "");
const nulSeparated = (lines: readonly string[]) => lines.map((line) => `${line}\0`).join("");

/** git passes over a file that is outside a sparse checkout, or is assumed unchanged. A test reads it all the same. */
async function unhide(git: Git): Promise<void> {
  const isThere = (line: string) => statsOf(join(git.directory, line.slice(line.indexOf("\t") + 1)));
  const entries = await git.list("ls-files", "-v", "--stage");
  const hidden = entries.filter((line) => line.startsWith("h") || (/^s/i.test(line) && isThere(line)));
  // An entry that is written anew has no flags, and no times by which its file could pass for unchanged.
  if (hidden.length > 0)
    await git.run(["update-index", "-z", "--index-info"], nulSeparated(hidden.map((line) => line.slice(2))));
}

export class Overlay {
  private readonly folder: string;
  private readonly added: ReadonlySet<string>;
  private readonly edited: Listing["edited"];

  /** `git` is at the worktree's top. */
  constructor(
    private readonly git: Git,
    progressFolder: string,
  ) {
    this.folder = join(progressFolder, "overlay");
    const saved = unlessMissing(() => readFileSync(join(this.folder, "listing.json"), "utf8"));
    const listing: Listing = saved ? JSON.parse(saved) : { added: [], edited: [] };
    this.added = new Set(listing.added);
    this.edited = listing.edited;
  }

  get isEmpty(): boolean {
    return this.added.size + this.edited.length === 0;
  }

  forget(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Takes all in which the files differ from `tree` for the overlay. Returns what git would have committed of it. */
  async learn(tree: string, { onlyKnown = false } = {}): Promise<string[]> {
    const { git, folder } = this;
    await git.run(["read-tree", "--reset", tree]);
    const lines = await git.status();
    const pathsWith = (state: RegExp) =>
      lines
        .flatMap((line) => (state.test(line) ? withoutSlash(line.slice(3)) : []))
        .filter((path) => !onlyKnown || this.touches(path));
    const paths = new Set(pathsWith(/^.[MDT]/));
    const edited = (await git.list("ls-files", "--stage")).flatMap((line) => {
      const [, entry = "", path = ""] = /^(\d+ \w+) \d\t(.*)$/s.exec(line) ?? [];
      return paths.has(path) ? { path, entry } : [];
    });
    this.forget();
    await git.run(["checkout-index", `--prefix=${folder}/before/`, "-z", "--stdin"], nulSeparated([...paths]));
    for (const path of paths)
      if (signatureOf(join(git.directory, path))) copyEntry(join(git.directory, path), join(folder, "after"), path);
    const listing: Listing = { added: pathsWith(/^[?!]/), edited };
    writeFileAtomic.sync(makeRoom(folder, "listing.json"), JSON.stringify(listing));
    return [...paths, ...pathsWith(/^\?/)];
  }

  get addedPaths(): string[] {
    return [...this.added];
  }

  hasAdded(path: string): boolean {
    return path !== "." && (this.added.has(path) || this.hasAdded(dirname(path)));
  }

  touches(path: string): boolean {
    return this.hasAdded(path) || this.edited.some((each) => each.path === path);
  }

  /** The new files that are neither ignored nor the overlay's. */
  async otherNewFiles(): Promise<string[]> {
    const untracked = await this.git.list("ls-files", "--others", "--exclude-standard");
    return untracked.map(withoutSlash).filter((path) => !this.hasAdded(path));
  }

  /** `git add --all`, but it does not even read the overlay's files, which may be many. */
  async addTheRest(): Promise<void> {
    const git = this.git.withSetting("core.sparseCheckout=false");
    await unhide(git);
    await git.run(["add", this.isEmpty ? "--all" : "--update"]);
    if (this.isEmpty) return;
    await git.run(
      ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
      nulSeparated(await this.otherNewFiles()),
    );
  }

  async unstageAdded(base: string): Promise<void> {
    const staged = await this.git.list("diff-index", "--cached", "--name-only", "--diff-filter=A", base);
    const paths = staged.filter((path) => this.hasAdded(path));
    await this.git.run(["update-index", "--force-remove", "-z", "--stdin"], nulSeparated(paths));
  }

  /** Takes it out of the index, whoever put it there. Returns the files in which a step's edits cannot be told from it. */
  async unstage(base: string): Promise<string[]> {
    const { git } = this;
    if (this.isEmpty) return [];
    await this.unstageAdded(base);
    const entries: string[] = [];
    const mixed: string[] = [];
    for (const { path, entry } of this.edited) {
      if (this.isAs("after", path)) {
        entries.push(`${entry}\t${path}`);
        continue;
      }
      const isApart = await this.shifted(path, "after", "before", async (file) => {
        const mode = signatureOf(file)?.startsWith("program") ? "100755" : "100644";
        entries.push(`${mode} ${await git.run(["hash-object", "-w", `--path=${path}`, "--", file])}\t${path}`);
      });
      if (!isApart && !this.isAs("before", path)) mixed.push(path);
    }
    await git.run(["update-index", "--replace", "-z", "--index-info"], nulSeparated(entries));
    return mixed;
  }

  /** Before a merge of `tip`, which git would refuse over such files. All other work must be committed. */
  async lift(tip: string): Promise<void> {
    const { git } = this;
    if (this.isEmpty) return;
    const tracked = new Set(await git.list("ls-files"));
    const edited = this.edited.map(({ path }) => path).filter((path) => tracked.has(path));
    await git.run(["checkout-index", "--force", "--index", "-z", "--stdin"], nulSeparated(edited));
    for (const path of await git.list("diff-tree", "-r", "--name-only", "--diff-filter=A", "HEAD", tip))
      if (this.hasAdded(path)) makeRoom(git.directory, path);
  }

  /** After `lift` or a reset. Where the target has changed the same lines, its version stays. */
  async layAgain(): Promise<void> {
    const root = this.git.directory;
    for (const { path } of this.edited) {
      const after = join(this.folder, "after", path);
      if (!this.isAs("before", path))
        await this.shifted(path, "before", "after", async (file) =>
          writeFileSync(join(root, path), readFileSync(file)),
        );
      else if (statsOf(after)) copyEntry(after, root, path);
      else rmSync(join(root, path), { force: true });
    }
  }

  private isAs(side: "before" | "after", path: string): boolean {
    return signatureOf(join(this.git.directory, path)) === signatureOf(join(this.folder, side, path));
  }

  /** Gives `use` a copy of the file with the change between two sides made in it. False when that conflicts. */
  private async shifted(
    path: string,
    from: string,
    to: string,
    use: (file: string) => Promise<void>,
  ): Promise<boolean> {
    const [now, sides] = [join(this.git.directory, path), [from, to].map((side) => join(this.folder, side, path))];
    if (![now, ...sides].every((file) => statsOf(file)?.isFile())) return false;
    const scratch = mkdtempSync(join(tmpdir(), "tea-overlay-"));
    try {
      copyEntry(now, scratch, "file");
      const isClean = (await this.git.ask("merge-file", "--quiet", join(scratch, "file"), ...sides)) !== undefined;
      if (isClean) await use(join(scratch, "file"));
      return isClean;
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
}
