// A task's own git worktree and branch, from making them to removing them.

import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { isWithin, realPath } from "../../system/files/paths.ts";
import { CHILD_GRACE_SECONDS } from "../../system/processes/child.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { stopTree } from "../../system/processes/process-tree.ts";
import { someOf } from "../../text/printable.ts";
import { gitOfTask } from "../changes.ts";
import { keptInSandbox, linkFromSandbox, newWorktreeFolder, unlinkFromSandbox } from "../places.ts";
import { forgetGuarded, type TaskProgress } from "../progress.ts";
import { say, type Task } from "../task.ts";
import { Commits } from "./commits.ts";
import { Delivery } from "./delivery.ts";
import { addWorktree, copyEntry, makeRoom, recordsOf, relink, removeWorktree, signatureOf } from "./folder.ts";
import { branchAt, Git, patiently } from "./git.ts";
import { IgnoredFiles } from "./ignored-files.ts";
import { pythonPathFor, repointModules, type Twins, variablesFor } from "./leads-back.ts";
import { Overlay } from "./overlay.ts";
import { deleteBranch, unlockBranch } from "./task-branch.ts";

/** For a machine on which git has no identity. */
const STAND_IN = {
  GIT_AUTHOR_NAME: "tea",
  GIT_AUTHOR_EMAIL: "tea@localhost",
  GIT_COMMITTER_NAME: "tea",
  GIT_COMMITTER_EMAIL: "tea@localhost",
};

interface Origin {
  readonly home: string;
  readonly checkout: string;
  readonly ownBranch: string | undefined;
  readonly target: string;
  readonly gitFolder: string;
  readonly identity: Record<string, string>;
  /** The checkout's hooks, where a relative `core.hooksPath` would mean another folder in a worktree. */
  readonly hooks: string | undefined;
  /** That of the task's processes. */
  readonly tag: string;
}

export class Worktree {
  readonly branch: string;
  readonly target: string;
  readonly delivery: Delivery;
  readonly gitFolder: string;
  /** The top of the user's own. `repository` is the worktree of the run's branch instead, if it has one. */
  readonly checkout: string;
  /** The trees on which the test has passed in this try. */
  readonly passed = new Set<string>();
  readonly ignored: IgnoredFiles;
  /** git cannot list worktrees while another git is adding one. */
  private readonly listLock: OwnerLock;

  private constructor(
    readonly repository: Git,
    private readonly progress: TaskProgress,
    private readonly origin: Origin,
  ) {
    this.branch = `tea/${progress.key}`;
    this.target = origin.target;
    this.checkout = origin.checkout;
    this.gitFolder = origin.gitFolder;
    this.ignored = new IgnoredFiles(this, progress.path("overlay-stamp"));
    this.delivery = new Delivery(origin.gitFolder);
    this.listLock = new OwnerLock(join(origin.gitFolder, "tea/worktrees"));
  }

  static async of(
    { home, branches, receipt, ownBranch }: Pick<Task, "home" | "branches" | "receipt" | "ownBranch">,
    progress: TaskProgress,
    tag: string,
  ): Promise<Worktree> {
    const here = new Git(process.cwd());
    const noted = progress.record.target ?? receipt?.merge?.target;
    const known = noted ? [[(await here.ask("rev-parse", "--show-toplevel")) ?? "", noted] as const] : branches;
    const [root, target] = await branchAt(here.directory, known);
    const repository = new Git(root);
    const gitFolder = resolve(root, await repository.run(["rev-parse", "--git-common-dir"]));
    const identity = (await here.ask("var", "GIT_COMMITTER_IDENT")) ? {} : STAND_IN;
    const isOnOwnBranch = ownBranch !== undefined && root === ownBranch;
    const checkout = isOnOwnBranch ? await new Git(home).run(["rev-parse", "--show-toplevel"]) : root;
    const hooksPath = await here.ask("config", "--path", "core.hooksPath");
    const hooks = hooksPath && !isAbsolute(hooksPath) ? resolve(checkout, hooksPath) : undefined;
    return new Worktree(repository, progress, { home, checkout, ownBranch, target, gitFolder, identity, hooks, tag });
  }

  get path(): string {
    const { key, record } = this.progress;
    // The first release made its worktrees there, and did not note it.
    return record.worktree ?? join(this.origin.home, ".sandbox/worktrees", key);
  }

  get git(): Git {
    const { identity, hooks } = this.origin;
    // Should the worktree be broken, git must not climb out of it and commit in a repository above.
    const env = { ...identity, GIT_CEILING_DIRECTORIES: dirname(this.path) };
    // Else a merge or a reset would take away what a step has written outside a sparse checkout.
    const settings = ["core.sparseCheckout=false", ...(hooks && existsSync(hooks) ? [`core.hooksPath=${hooks}`] : [])];
    return new Git(this.path, { env, settings });
  }

  get commits(): Commits {
    return new Commits(this.git, this.target, this.progress, this.origin.tag);
  }

  /** Its folder of hooks, from its top, where that is in the checkout. */
  get hooksFolder(): string | undefined {
    return this.origin.hooks && relative(this.checkout, this.origin.hooks);
  }

  get twins(): Twins {
    return { checkout: realPath(this.checkout), worktree: realPath(this.path) };
  }

  /** The inherited ones, with this worktree's folders in place of the checkout's. */
  get searchPaths(): Environment {
    return variablesFor(this.path, this.checkout);
  }

  /** Call it before each step, since a step may install something. Returns what to change in the environment. */
  leadHere(directory: string): Environment {
    const { twins } = this;
    const own = [this.path, directory].map((folder) => join(folder, "node_modules"));
    const laid = this.commits.overlay.addedPaths.filter((path) => basename(path) === "node_modules");
    for (const folder of new Set([...own, ...laid.map((path) => join(this.path, path))])) repointModules(folder, twins);
    const variables = this.searchPaths;
    const { PYTHONPATH, failure } = pythonPathFor(twins, relative(this.path, directory), {
      ...process.env,
      ...variables,
    });
    if (failure) throw failure;
    return { ...variables, ...(PYTHONPATH && { PYTHONPATH }) };
  }

  /** Returns the directory in it that matches the present one. */
  async open(signal: AbortSignal): Promise<string> {
    const { progress } = this;
    if (!progress.record.target || !this.isUsable()) {
      progress.save({ target: undefined, beforeCatchUp: undefined, beforeSetup: undefined, prepared: undefined });
      progress.save({ base: progress.record.trial?.onto ?? progress.record.base, trial: undefined });
      this.commits.overlay.forget();
      forgetGuarded(progress);
      if (progress.record.isPutAway && !(await this.hasBranch())) progress.save({ isPutAway: undefined });
      await this.listLock.hold(() => this.create(), signal);
      await this.copyIgnoredHooks();
      if (!progress.record.isPutAway) progress.startOver();
      progress.save({ target: this.target, isPutAway: undefined });
    }
    this.ignored.putBack();
    await this.commits.settleTrial();
    progress.save({ base: await this.base() });
    linkFromSandbox(this.origin.home, "worktrees", progress.key, this.path);
    const directory = resolve(this.path, await new Git(process.cwd()).run(["rev-parse", "--show-prefix"]));
    mkdirSync(directory, { recursive: true });
    return directory;
  }

  /** Removes the locks that a git left in it when it was killed. */
  unlock(): void {
    const records = this.isUsable() && recordsOf(this.path);
    if (records) for (const name of ["index.lock", "HEAD.lock"]) rmSync(join(records, name), { force: true });
  }

  tip(): Promise<string> {
    return this.repository.run(["rev-parse", `refs/heads/${this.target}`]);
  }

  base(): Promise<string> {
    return this.commits.base();
  }

  /** The tree that a commit would have now. The worktree's index stays as the steps have left it. */
  async filesNow(): Promise<string> {
    const git = await gitOfTask(this.path, this.progress, { isPatient: true });
    const overlay = new Overlay(git, this.progress.folder);
    await overlay.addTheRest();
    if (!overlay.isEmpty) await overlay.unstage(await this.base());
    return git.run(["write-tree"]);
  }

  /** Whether the target has ever had that merge, whatever has become of it since. */
  async hasMerged(merge: { from: string; to: string }): Promise<boolean> {
    const tips = await this.repository.ask("reflog", "--format=%H", `refs/heads/${this.target}`, "--");
    return tips?.includes(merge.to) || this.repository.holdsMerge(this.target, merge);
  }

  async hasMoreThan(commit: string): Promise<boolean> {
    return this.isUsable() && (await this.git.changedPaths(commit, await this.commits.stage())).length > 0;
  }

  /** Moves the target forward. Only within `delivery.exclusively`. False when a person got in between. */
  async deliver(from: string, to: string): Promise<boolean> {
    const { repository, target, path: source } = this;
    const checkout = await this.listLock.hold(() => repository.checkoutOf(target));
    if (checkout && checkout === this.origin.ownBranch) await makeWayFor(new Git(checkout), from, to);
    if (checkout) return this.delivery.fastForward(checkout, { target, from, to, source, tag: this.origin.tag });
    const ref = `refs/heads/${target}`;
    return this.listLock.hold(async () => {
      // It refuses a branch that is being rebased. It cannot be told which commit the branch must still be at, though.
      await repository.run(["fetch", "--dry-run", "--no-tags", "--no-recurse-submodules", ".", `${to}:${ref}`]);
      await repository.run(["update-ref", "-m", "tea: merge", ref, to, from]);
      return true;
    });
  }

  async remove(): Promise<void> {
    await stopTree({ tag: this.progress.tag }, { seconds: CHILD_GRACE_SECONDS });
    await this.listLock.hold(async () => {
      this.discardFiles();
      await deleteBranch(this.repository, this.gitFolder, this.branch);
    });
  }

  /** Keeps what is in it on a branch of another name, which it returns. */
  async setAside(): Promise<string> {
    const name = `${this.branch}-set-aside-${Date.now()}`;
    if (this.isUsable()) {
      await this.commits.settleTrial();
      await this.commits.keepAsItIs("Set aside");
      await this.git.run(["branch", name]);
    } else await this.repository.ask("branch", name, this.branch);
    await this.remove();
    return name;
  }

  /** Keeps what is in it on its own branch, and removes only the folder. */
  async putAway(): Promise<void> {
    await stopTree({ tag: this.progress.tag }, { seconds: CHILD_GRACE_SECONDS });
    if (this.isUsable()) {
      this.unlock();
      await unlockBranch(this.gitFolder, this.branch);
      this.ignored.putBack();
      await this.commits.settleTrial();
      await this.commits.keepAsItIs("Unfinished work");
      await this.ignored.keep();
      this.progress.save({ isPutAway: true });
    }
    await this.listLock.hold(async () => this.discardFiles());
  }

  hasBranch(): Promise<boolean> {
    return this.repository.hasBranch(this.branch);
  }

  /** Both kinds of worktree are usable again after the project has been renamed. */
  private isUsable(): boolean {
    return this.isPlaced() && relink(this.path, this.origin.gitFolder);
  }

  private isPlaced(): boolean {
    return !!(this.progress.record.worktree ?? keptInSandbox(this.origin.home, "worktrees", this.progress.key));
  }

  private discardFiles(): void {
    unlinkFromSandbox(this.origin.home, "worktrees", this.progress.key);
    relink(this.path, this.origin.gitFolder);
    removeWorktree(this.path, this.origin.gitFolder);
  }

  private async create(): Promise<void> {
    const { repository, progress, branch } = this;
    this.discardFiles();
    // A try whose progress has been deleted left this one.
    const earlier = await repository.checkoutOf(branch);
    if (earlier && basename(earlier).startsWith(progress.key)) removeWorktree(earlier, this.origin.gitFolder);
    progress.save({ worktree: newWorktreeFolder(this.checkout, progress.key) });
    // A branch that an earlier try left may hold commits.
    if (!(await this.hasBranch())) {
      progress.save({ base: await this.tip(), offered: undefined });
      await patiently(() => repository.run(["branch", "--no-track", branch, progress.record.base ?? ""]));
    }
    await addWorktree(repository.stoppedWith(this.origin.tag), this.gitFolder, this.path, branch);
  }

  /** As husky has them. Without a copy, the commits that a step makes itself would pass no hook. */
  private async copyIgnoredHooks(): Promise<void> {
    const { hooks } = this.origin;
    const root = this.checkout;
    if (!hooks || !existsSync(hooks) || !isWithin(hooks, root)) return;
    const name = relative(root, hooks);
    if (existsSync(join(this.path, name)) || name.startsWith(".git/")) return;
    cpSync(hooks, join(this.path, name), { recursive: true });
    // What the worktree does not ignore would be committed.
    await this.git.run(["clean", "--quiet", "--force", "-d", "--", `:(literal)${name}`]);
  }
}

// In the worktree of a run's own branch, what nodes and the setup have left must not block a merge. Nobody is there to
// clear it away, and it is not the user's own work.

/** Puts aside the uncommitted files that a move from one commit to the other would write. */
async function makeWayFor(git: Git, from: string, to: string): Promise<void> {
  const namesIn = (...filter: string[]) => git.list("diff-tree", "-r", "--name-only", ...filter, from, to);
  const [changed, added] = [new Set(await namesIn()), await namesIn("--diff-filter=A")];
  const edited = (await git.list("diff", "--name-only", "--no-renames", from)).filter((path) => changed.has(path));
  const paths = [...new Set([...edited, ...added.filter((path) => signatureOf(join(git.directory, path)))])];
  if (paths.length === 0) return;
  const copies = `${git.directory}-replaced/${to.slice(0, 12)}`;
  for (const path of paths) {
    if (signatureOf(join(git.directory, path))) copyEntry(join(git.directory, path), copies, path);
    if (added.includes(path)) makeRoom(git.directory, path);
  }
  const restore = [
    "restore",
    "--staged",
    "--worktree",
    `--source=${from}`,
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  if (edited.length > 0) await patiently(() => git.run(restore, edited.map((path) => `:(literal)${path}\0`).join("")));
  say(`The merge replaces what was not committed in ${someOf(paths, 5)}. Copies are in ${copies}`);
}
