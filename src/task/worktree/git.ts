// Runs git, and finds the repository and branch that a worktree is cut from.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Environment } from "../../system/environment.ts";
import { TAGS_VARIABLE, tagsWith } from "../../system/process-tree.ts";
import { runTool } from "../../system/tool.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { TaskFailure } from "../task.ts";

export class Git {
  constructor(
    readonly directory: string,
    private readonly options: {
      /** Added to the environment. */
      readonly env?: Record<string, string>;
      readonly environment?: Environment | undefined;
      readonly timeout?: number;
    } = {},
  ) {}

  /** Its output. Throws with git's own words. */
  async run(words: readonly string[], input = ""): Promise<string> {
    // Its own tag gives it a head start on a stop: half a merge would leave a checkout in disorder.
    const { env, environment = process.env, timeout } = this.options;
    const { isOk, stdout, complaint } = await runTool("git", words, {
      timeout,
      cwd: this.directory,
      environment: { ...environment, ...env, [TAGS_VARIABLE]: tagsWith("git", environment) },
      input,
    });
    if (!isOk) throw new TaskFailure(`git ${words[0]} failed`, { more: `${stdout}\n${complaint}`.trim() });
    return stdout;
  }

  /** Undefined when it fails. */
  ask(...words: string[]): Promise<string | undefined> {
    return this.run(words).catch(() => undefined);
  }

  async isAncestor(earlier: string, later: string): Promise<boolean> {
    return (await this.ask("merge-base", "--is-ancestor", earlier, later)) !== undefined;
  }
}

/** `directory` need not exist yet. `known` has branches that were noted earlier, which win. */
export async function branchAt(
  directory: string,
  known: readonly (readonly [string, string])[] = [],
  environment?: Environment,
): Promise<[repository: string, branch: string]> {
  if (!existsSync(directory)) return branchAt(dirname(directory), known, environment);
  const git = new Git(directory, { environment });
  const refuse = (problem: string, hint: string) => new TeaError(`A worktree needs ${problem}`, { hint });
  const repository = await git.ask("rev-parse", "--show-toplevel");
  if (!repository)
    throw refuse(`a git repository, and ${directory} is not in one`, "Run git init and commit, or drop the sandbox.");
  const branch = new Map(known).get(repository) ?? (await git.ask("branch", "--show-current"));
  if (!branch) throw refuse(`a branch to merge into, and ${repository} is on none`, "Check one out with git switch.");
  if (!(await git.ask("rev-parse", "--verify", `refs/heads/${branch}`)))
    throw refuse(`a commit to start from, and the branch ${branch} has none`, "Make one first.");
  return [repository, branch];
}
