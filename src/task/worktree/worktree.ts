// A task's own git worktree and branch, and the moves that bring its work back.
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { OwnerLock } from "../../system/owner-lock.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { shellQuote } from "../../text/shell-words.ts";
import { type Progress, sandboxFolder } from "../progress.ts";
import { type Task, TaskFailure } from "../task.ts";
import { branchAt, Git } from "./git.ts";

/** For a machine on which git has no identity. */
const STAND_IN = {
  GIT_AUTHOR_NAME: "tea",
  GIT_AUTHOR_EMAIL: "tea@localhost",
  GIT_COMMITTER_NAME: "tea",
  GIT_COMMITTER_EMAIL: "tea@localhost",
};

export class Worktree {
  /** One task merges at a time. */
  readonly mergeLock: OwnerLock;
  /** git cannot list worktrees while another git is adding one. */
  private readonly listLock: OwnerLock;

  private constructor(
    private readonly repository: Git,
    private readonly own: Git,
    gitFolder: string,
    readonly branch: string,
    readonly target: string,
  ) {
    this.mergeLock = new OwnerLock(join(gitFolder, "tea/merge"));
    this.listLock = new OwnerLock(join(gitFolder, "tea/worktrees"));
  }

  static async of({ home, branches }: Task, { key, record }: Progress): Promise<Worktree> {
    const here = new Git(process.cwd());
    const known = record.target
      ? [[(await here.ask("rev-parse", "--show-toplevel")) ?? "", record.target] as const]
      : branches;
    const [root, target] = await branchAt(here.directory, known);
    const gitFolder = resolve(await here.run(["rev-parse", "--git-common-dir"]));
    const env = (await here.ask("var", "GIT_COMMITTER_IDENT")) ? {} : STAND_IN;
    const path = join(sandboxFolder(home, "worktrees"), key);
    // Should the worktree be broken, git must not climb out of it and commit in the user's checkout.
    const own = new Git(path, { env: { ...env, GIT_CEILING_DIRECTORIES: resolve(path, "..") } });
    return new Worktree(new Git(root), own, gitFolder, `tea/${key}`, target);
  }

  get path(): string {
    return this.own.directory;
  }

  /** Returns the directory in it that matches the present one. */
  async open(progress: Progress, signal: AbortSignal): Promise<string> {
    if (!progress.record.target || !existsSync(join(this.path, ".git"))) {
      await this.listLock.hold(() => this.create(), signal);
      progress.startOver();
      progress.save({ target: this.target });
    }
    const directory = resolve(this.path, await new Git(process.cwd()).run(["rev-parse", "--show-prefix"]));
    mkdirSync(directory, { recursive: true });
    return directory;
  }

  tip(): Promise<string> {
    return this.repository.run(["rev-parse", `refs/heads/${this.target}`]);
  }

  /** Where its work parts from the target's. */
  async base(): Promise<string> {
    return this.own.run(["merge-base", "HEAD", await this.tip()]);
  }

  /** True when a hook changed what was committed. */
  async commit(message: string): Promise<boolean> {
    const hasMarks = (file: string) =>
      /^<{7} /m.test(unlessMissing(() => readFileSync(join(this.path, file), "utf8")) ?? "");
    const unresolved = (await this.conflicts()).filter(hasMarks);
    if (unresolved.length > 0) throw this.conflict(unresolved);
    await this.own.run(["add", "--all"]);
    const isMerging = await this.own.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD");
    const isUnchanged = (await this.own.ask("diff", "--cached", "--quiet")) !== undefined;
    await this.checkInnerRepositories();
    if (isUnchanged && !isMerging) return false;
    const staged = await this.own.run(["write-tree"]);
    await this.own.run(["commit", "--quiet", "--file=-"], message);
    return staged !== (await this.own.run(["rev-parse", "HEAD^{tree}"]));
  }

  isIn(commit: string): Promise<boolean> {
    return this.own.isAncestor("HEAD", commit);
  }

  has(commit: string): Promise<boolean> {
    return this.own.isAncestor(commit, "HEAD");
  }

  /** Merges in the worktree, where a conflict harms nobody. */
  async catchUp(tip: string, message: string): Promise<void> {
    const { own } = this;
    const work = await own.run(["rev-parse", "HEAD"]);
    try {
      await own.run(["merge", "--no-ff", "--no-edit", "--no-squash", "--commit", tip]);
    } catch (error) {
      const files = await this.conflicts();
      await own.ask("merge", "--abort");
      throw files.length > 0 ? this.conflict(files) : error;
    }
    // With the target as the first parent, its history reads as if the merge had been made there.
    const merge = await own.run(["commit-tree", "HEAD^{tree}", "-p", tip, "-p", work], message);
    await own.run(["reset", "--soft", merge]);
  }

  /** Moves the target forward, which git refuses where it would touch an uncommitted change. */
  async deliver(): Promise<void> {
    const commit = await this.own.run(["rev-parse", "HEAD"]);
    const ref = `refs/heads/${this.target}`;
    await this.listLock.hold(async () => {
      const listed = (await this.repository.run(["worktree", "list", "--porcelain"]))
        .split("\n\n")
        .map((block) => block.split("\n"));
      const checkout = listed.find((lines) => lines.includes(`branch ${ref}`))?.[0]?.slice("worktree ".length);
      if (checkout)
        await new Git(checkout).run([
          "merge",
          "--ff-only",
          "--no-squash",
          "--no-autostash",
          "--no-overwrite-ignore",
          commit,
        ]);
      else await this.repository.run(["fetch", "--quiet", ".", `${commit}:${ref}`]);
    });
  }

  remove(): Promise<void> {
    return this.listLock.hold(async () => {
      await this.discardFiles();
      await this.repository.ask("branch", "-D", this.branch);
    });
  }

  private async discardFiles(): Promise<void> {
    rmSync(this.path, { recursive: true, force: true });
    await this.repository.ask("worktree", "remove", "--force", "--force", this.path);
  }

  private async create(): Promise<void> {
    await this.discardFiles();
    // A branch that an earlier try left may hold commits.
    const isKept = await this.repository.ask("rev-parse", "--verify", "--quiet", `refs/heads/${this.branch}`);
    await this.repository.run([
      "worktree",
      "add",
      "--quiet",
      ...(isKept ? [this.path, this.branch] : ["-b", this.branch, this.path, await this.tip()]),
    ]);
  }

  /** A commit holds only a pointer to such a repository, so what is in it alone would go with the worktree. */
  private async checkInnerRepositories(): Promise<void> {
    for (const entry of (await this.own.run(["ls-files", "-z", "--stage"])).split("\0")) {
      const name = /^160000 \S+ \d\t(.*)$/s.exec(entry)?.[1];
      if (name === undefined || !existsSync(join(this.path, name, ".git"))) continue;
      const inner = new Git(join(this.path, name));
      const isPushed = await inner.ask("for-each-ref", "--contains", "HEAD", "refs/remotes", "refs/tags");
      if (isPushed && (await inner.ask("remote")) && (await inner.ask("status", "--porcelain")) === "") continue;
      const more = "Commit and push it there, or make it an ordinary folder.";
      throw new TaskFailure(`The repository ${name} inside the worktree has work that a merge would lose`, {
        isFinal: true,
        more,
      });
    }
  }

  /** Keeps what is in it on a branch of another name, which it returns. */
  async setAside(): Promise<string> {
    const name = `${this.branch}-set-aside-${Date.now()}`;
    if (existsSync(join(this.path, ".git"))) {
      await this.own.run(["add", "--all"]);
      await this.checkInnerRepositories();
      await this.own.run(["commit", "--quiet", "--no-verify", "--allow-empty", "--message=Set aside"]);
      await this.own.run(["branch", name]);
    } else await this.repository.ask("branch", name, this.branch);
    await this.remove();
    return name;
  }

  private async conflicts(): Promise<string[]> {
    return (await this.own.run(["diff", "--name-only", "-z", "--diff-filter=U"])).split("\0").filter(Boolean);
  }

  private conflict(files: readonly string[]): TaskFailure {
    const more = `In conflict:\n${files.join("\n")}\n\nIn the worktree, run: git merge ${shellQuote(this.target)}\nResolve the conflicts there, then go on.`;
    return new TaskFailure(`Its changes conflict with ${this.target}`, { isFinal: true, more });
  }
}
