// Runs git, and finds the repository and branch that a worktree is cut from.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { type Environment, without } from "../../system/processes/environment.ts";
import { TAGS_VARIABLE, tagsWith } from "../../system/processes/process-tree.ts";
import { runTool } from "../../system/processes/tool.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { TaskFailure } from "../task.ts";

/** The first with `git merge --no-autostash`. */
const OLDEST = { major: 2, minor: 27 };
const LOCK_PATIENCE_MS = 10_000;
const LOCK_POLL_MS = 200;
/** Only the name of the file is the same in every language. Of a reftable, git may not give that. */
const LOCK_FILE = /\b(?:index|HEAD|config|packed-refs|refs\/\S+|tables\.list)\.lock\b|cannot lock references/;

/** What git sets for a hook or an alias, and what else would point it at other files. Identity and settings stay. */
export const REDIRECTS_GIT =
  /^GIT_(?:DIR|COMMON_DIR|(?:IMPLICIT_)?WORK_TREE|INDEX_FILE|(?:INTERNAL_SUPER_)?PREFIX|NAMESPACE|CONFIG|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|(?:GRAFT|SHALLOW)_FILE|REFLOG_ACTION|EXTERNAL_DIFF|DIFF_OPTS|\w+_PATHSPECS)$/;

interface GitOptions {
  /** Added to the environment. */
  readonly env?: Record<string, string>;
  readonly environment?: Environment | undefined;
  readonly timeout?: number;
  /** Each is `name=value`. */
  readonly settings?: readonly string[];
  /** The work whose stop also ends this git. */
  readonly tag?: string;
}

/** Tries again while another git, such as an editor's, holds a lock. */
export async function patiently<T>(action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const deadline = performance.now() + LOCK_PATIENCE_MS;
  for (;;) {
    try {
      return await action();
    } catch (error) {
      const isLocked = error instanceof TaskFailure && LOCK_FILE.test(error.details.more ?? "");
      if (!isLocked || performance.now() > deadline) throw error;
    }
    await pause(LOCK_POLL_MS);
    signal?.throwIfAborted();
  }
}

/** How soon after it was begun a git has taken its first locks. */
export const LOCKED_WITHIN_MS = 5000;

/** It had no chance to clear up. */
export class GitKilled extends TaskFailure {}

export class Git {
  constructor(
    readonly directory: string,
    private readonly options: GitOptions = {},
  ) {}

  /** For a command that runs the user's hooks or filters, which may take any time. */
  stoppedWith(tag: string): Git {
    return new Git(this.directory, { ...this.options, tag });
  }

  withSetting(setting: string): Git {
    return new Git(this.directory, { ...this.options, settings: [...(this.options.settings ?? []), setting] });
  }

  within(directory: string): Git {
    return new Git(directory, this.options);
  }

  /** Its output. Throws with git's own words. */
  async run(words: readonly string[], input = ""): Promise<string> {
    const { env, environment = process.env, timeout, settings = [], tag = "git" } = this.options;
    const { isOk, signal, stdout, complaint } = await runTool(
      "git",
      [...settings.flatMap((each) => ["-c", each]), ...words],
      {
        timeout,
        cwd: this.directory,
        // With a tag of its own, it is stopped only after the task has heard of the stop.
        environment: { ...without(environment, REDIRECTS_GIT), ...env, [TAGS_VARIABLE]: tagsWith(tag, environment) },
        input,
      },
    );
    const Failure = signal ? GitKilled : TaskFailure;
    if (!isOk) throw new Failure(`git ${words[0]} failed`, { more: `${stdout}\n${complaint}`.trim() });
    return stdout;
  }

  /** Undefined when it fails. */
  ask(...words: string[]): Promise<string | undefined> {
    return this.run(words).catch(() => undefined);
  }

  /** The entries that a command prints with `-z`. */
  async list(command: string, ...words: string[]): Promise<string[]> {
    return (await this.run([command, "-z", ...words])).split("\0").filter(Boolean);
  }

  /** The paths that differ between two trees, whatever the user's settings hide. */
  changedPaths(from: string, to: string): Promise<string[]> {
    return this.list("diff-tree", "-r", "--name-only", "--ignore-submodules=none", from, to);
  }

  /** Each changed, new or ignored path after its two letters of state. A folder that is ignored whole is one entry. */
  status(): Promise<string[]> {
    const options = ["--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules"];
    return this.list("status", "--porcelain", ...options);
  }

  async hasBranch(name: string): Promise<boolean> {
    return (await this.ask("rev-parse", "--verify", "--quiet", `refs/heads/${name}`)) !== undefined;
  }

  async isAncestor(earlier: string, later: string): Promise<boolean> {
    return (await this.ask("merge-base", "--is-ancestor", earlier, later)) !== undefined;
  }

  /** Whether the branch has this merge now. It may never have been made, or have been reset or reverted since. */
  async holdsMerge(branch: string, { from, to }: { from: string; to: string }): Promise<boolean> {
    const tip = `refs/heads/${branch}`;
    // Unlike a test of ancestry, this knows the commits again after a rebase.
    const missing = await this.ask("cherry", tip, to, from);
    if (missing === undefined) return false;
    const merged = await this.changedPaths(from, to);
    // An amend or a squash leaves the files, and no commit that git knows again.
    const since = /^\+/m.test(missing) && new Set(await this.changedPaths(to, tip));
    if (since) return merged.length > 0 && !merged.some((path) => since.has(path));
    const changed = new Set(await this.changedPaths(from, tip));
    return merged.length === 0 || merged.some((path) => changed.has(path));
  }

  async isOn(branch: string): Promise<boolean> {
    return (await this.ask("symbolic-ref", "--quiet", "HEAD")) === `refs/heads/${branch}`;
  }

  mergeHead(): Promise<string | undefined> {
    return this.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD");
  }

  /** The checkout or worktree that is on this branch. */
  async checkoutOf(branch: string): Promise<string | undefined> {
    // The list names the git folder in place of a checkout that was made with --separate-git-dir.
    if (await this.isOn(branch)) return this.directory;
    const blocks = (await this.run(["worktree", "list", "--porcelain"])).split("\n\n").map((each) => each.split("\n"));
    return blocks.find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]?.slice("worktree ".length);
  }
}

const refuse = (problem: string, hint: string) => new TeaError(`A worktree needs ${problem}`, { hint });

export async function checkVersion(git: Git): Promise<void> {
  const [version, major, minor] = /(\d+)\.(\d+)\S*/.exec((await git.ask("version")) ?? "") ?? [];
  if ((Number(major) - OLDEST.major || Number(minor) - OLDEST.minor) >= 0) return;
  const found = version ? `this is ${version}` : "none can be run";
  throw refuse(`git ${OLDEST.major}.${OLDEST.minor} or later, and ${found}`, "Install it, or drop the sandbox.");
}

/** `directory` need not exist yet. `known` has branches that were noted earlier, which win. */
export async function branchAt(
  directory: string,
  known: readonly (readonly [string, string])[] = [],
  environment?: Environment,
): Promise<[repository: string, branch: string]> {
  if (!existsSync(directory)) return branchAt(dirname(directory), known, environment);
  const git = new Git(directory, { environment });
  await checkVersion(git);
  const repository = await git.ask("rev-parse", "--show-toplevel");
  if (!repository)
    throw refuse(`a git repository, and ${directory} is not in one`, "Run git init and commit, or drop the sandbox.");
  const branch = new Map(known).get(repository) ?? (await git.ask("branch", "--show-current"));
  if (!branch) throw refuse(`a branch to merge into, and ${repository} is on none`, "Check one out with git switch.");
  if (await git.ask("rev-parse", "--verify", `refs/heads/${branch}`)) return [repository, branch];
  if (new Map(known).has(repository))
    throw refuse(
      `the branch ${branch}, on which the work began`,
      "It has been renamed or deleted. Bring it back, or start anew.",
    );
  throw refuse(`a commit to start from, and the branch ${branch} has none`, "Make one first.");
}

/** Whether a task's work is still where it was delivered: on its own `branch`, or else on that of the run. */
export async function holdsWork(
  directory: string,
  known: Parameters<typeof branchAt>[1],
  work: { from: string; to: string; branch?: string | undefined },
  environment: Environment,
): Promise<boolean> {
  const [repository, branch] = await branchAt(directory, known, environment);
  return new Git(repository, { environment }).holdsMerge(work.branch ?? branch, work);
}
