// The branches that a run's tasks merge into. With `into`, that is a branch of the run's own, and the run works in a
// worktree of it. The worktree outlasts the run, as what nodes have built in a checkout does.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Work } from "../../plan/attributes/table.ts";
import { bindPlaceholders, fillPlaceholders, type Input } from "../../plan/placeholders/placeholders.ts";
import { jobsOf, type Plan, runsTask } from "../../plan/plan.ts";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { realPath } from "../../system/files/paths.ts";
import { replaceFile } from "../../system/files/replace-file.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { strictShellWords } from "../../system/processes/find-program.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { linkFromSandbox, newWorktreeFolder } from "../places.ts";
import { digest, say, TaskFailure } from "../task.ts";
import { addWorktree, relink, removeFolder, removeWorktree } from "./folder.ts";
import { branchAt, checkVersion, Git, patiently } from "./git.ts";
import { pythonPathFor, repointModules, variablesFor } from "./leads-back.ts";
import { startOf } from "./once.ts";

export interface OwnBranch {
  readonly branch: string;
  /** The top of its worktree. */
  readonly worktree: string;
  /** The folder in that which matches the one where the run started. */
  readonly directory: string;
  /** When that was checked out, in milliseconds since the epoch. A newer file in it has been written by a run. */
  readonly since?: number | undefined;
}

interface Branches {
  /** By repository. */
  readonly branches?: [string, string][] | undefined;
  readonly into?: OwnBranch | undefined;
}

interface Wish {
  readonly plan: Plan;
  readonly input: Input;
  readonly into?: string | undefined;
  readonly base?: string | undefined;
}

/** A file of this name and a run's id says that the run needs the branch checked out. */
const USER = "run-";
const NO_NODE = { id: "", label: "" };

/** For the controller, which has no task to fail. */
function asTeaError(error: unknown): never {
  if (!(error instanceof TaskFailure)) throw error;
  throw new TeaError(`Cannot prepare the run's own branch: ${error.message}`, {
    hint: [error.details.more, error.details.remedy].filter(Boolean).join("\n"),
  });
}

const recordOf = (gitFolder: string, branch: string, name: string) => join(gitFolder, "tea/into", digest(branch), name);

async function repositoryAt(cwd: string, environment: Environment) {
  const here = new Git(cwd, { environment });
  await checkVersion(here);
  const [root, common = ""] = (await here.ask("rev-parse", "--show-toplevel", "--git-common-dir"))?.split("\n") ?? [];
  if (!root)
    throw new TeaError(`into needs a git repository, and ${cwd} is not in one`, { hint: "Run git init and commit." });
  return { repository: here.within(root), gitFolder: resolve(cwd, common), prefix: relative(root, realPath(cwd)) };
}

export async function createBranch(repository: Git, branch: string, base: string): Promise<void> {
  const commit = await repository.ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${base}^{commit}`);
  if (!commit) throw new TeaError(`The branch ${branch} cannot start at ${base}, which is no commit`);
  await patiently(() => repository.run(["branch", "--no-track", branch, commit]));
}

async function requireFree(repository: Git, branch: string, own?: string): Promise<void> {
  const holder = await repository.checkoutOf(branch);
  if (holder && holder !== own)
    throw new TeaError(`The run's own branch ${branch} is checked out in ${holder}`, {
      hint: "Switch to another branch there, or leave into out to merge into that checkout.",
    });
}

/** `start` is undefined where the branch must be there. */
async function openBranch(
  cwd: string,
  branch: string,
  start: Pick<Wish, "base"> | undefined,
  environment: Environment,
) {
  const { repository, gitFolder, prefix } = await repositoryAt(cwd, environment);
  if ((await repository.ask("check-ref-format", "--branch", branch)) !== branch)
    throw new TeaError(`into: "${branch}" cannot be the name of a branch`);
  return new OwnerLock(join(gitFolder, "tea/worktrees")).hold(async (): Promise<OwnBranch> => {
    if (!(await repository.hasBranch(branch))) {
      if (!start)
        throw new TeaError(`The run's branch ${branch} has been renamed or deleted`, {
          hint: "Bring it back, or start anew.",
        });
      await createBranch(repository, branch, start.base ?? (await startOf(repository, branch)));
      // What is in its worktree was made for an earlier branch of this name.
      rmSync(recordOf(gitFolder, branch, "whole"), { force: true });
    }
    const record = recordOf(gitFolder, branch, "worktree");
    let worktree = unlessMissing(() => readFileSync(record, "utf8"));
    const isWhole = worktree && existsSync(recordOf(gitFolder, branch, "whole")) && relink(worktree, gitFolder);
    if (worktree && !isWhole) removeWorktree(worktree, gitFolder);
    if (!worktree || !isWhole) {
      await requireFree(repository, branch);
      removeFolder(dirname(record));
      mkdirSync(dirname(record), { recursive: true });
      worktree = newWorktreeFolder(repository.directory, `into-${branch.replace(/\W+/g, "-").slice(0, 30)}`);
      replaceFile(record, worktree);
      await addWorktree(repository, gitFolder, worktree, branch);
      replaceFile(recordOf(gitFolder, branch, "whole"), "");
    }
    linkFromSandbox(cwd, "worktrees", `into-${branch.replaceAll("/", "-")}`, worktree);
    mkdirSync(join(worktree, prefix), { recursive: true });
    const since = statSync(recordOf(gitFolder, branch, "whole")).mtimeMs;
    return { branch, worktree, directory: join(worktree, prefix), since };
  });
}

/** `earlier` is for a run that goes on, which keeps its branch. Throws when a node cannot have its worktree. */
export async function branchesOf(
  wish: Wish,
  cwd: string,
  environment: Environment,
  earlier?: Branches,
): Promise<Branches> {
  const { plan, input, base } = wish;
  const text = plan.defaults?.into?.trim();
  const written = text === undefined ? undefined : fillPlaceholders(text, { input }, NO_NODE);
  if (written?.fault && !wish.into && !earlier) throw new TeaError(`into: ${written.fault}`);
  if (earlier && written && !earlier.into)
    throw new TeaError("The plan has gained into since this run began", { hint: "Take it out, or start a new run." });
  const name = earlier ? earlier.into?.branch : (wish.into ?? written?.script);
  if (name === undefined && base !== undefined)
    throw new TeaError("--base needs a branch of the run's own", { hint: "Give --into BRANCH too." });
  const into =
    name === undefined
      ? undefined
      : await openBranch(cwd, name, earlier ? undefined : { base }, environment).catch(asTeaError);
  const branches = new Map(into ? [[into.worktree, into.branch]] : earlier?.branches);
  const sandboxed = jobsOf(plan).filter(({ work }) => runsTask(work) && work.sandbox === "worktree");
  for (const folder of new Set(sandboxed.map(({ work }) => resolve(into?.directory ?? cwd, work.cwd ?? "."))))
    branches.set(...(await branchAt(folder, [...(earlier?.branches ?? []), ...branches], environment)));
  return { branches: branches.size > 0 ? [...branches] : undefined, into };
}

const checkoutOf = ({ worktree, directory }: OwnBranch, cwd: string) =>
  realPath(resolve(realPath(cwd), relative(directory, worktree)));

/** What is different for a node there. One with a worktree of its own finds that out for itself. */
export function variablesOn(
  into: OwnBranch,
  cwd: string,
  environment: Environment,
  { sandbox }: Work,
): Record<string, string> {
  if (sandbox === "worktree") return { TEA_BRANCH: into.branch };
  const twins = { checkout: checkoutOf(into, cwd), worktree: into.worktree };
  const moved = variablesFor(twins.worktree, twins.checkout, environment);
  const { PYTHONPATH } = pythonPathFor(twins, relative(into.worktree, into.directory), { ...environment, ...moved });
  const all = { ...moved, ...(PYTHONPATH && { PYTHONPATH }), TEA_BRANCH: into.branch, TEA_CHECKOUT: twins.checkout };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

/** Checks it out, and runs the graph's `copy` and `setup`: once for each run, unless they did not finish or have been changed. */
export async function prepareBranch(
  into: OwnBranch | undefined,
  { plan: { defaults }, input }: Wish,
  { run_id, cwd }: { run_id: string; cwd: string },
  environment: Environment,
): Promise<void> {
  if (!into) return;
  const { copy, setup } = defaults ?? {};
  const { repository, gitFolder } = await repositoryAt(cwd, environment);
  const take = async () => {
    await requireFree(repository, into.branch, into.worktree);
    await patiently(() => repository.within(into.worktree).run(["switch", "--quiet", into.branch]));
    replaceFile(recordOf(gitFolder, into.branch, `${USER}${run_id}`), "");
  };
  await new OwnerLock(join(gitFolder, "tea/worktrees")).hold(take).catch(asTeaError);
  const [record, given] = [recordOf(gitFolder, into.branch, "prepared"), digest(run_id, copy, setup)];
  if (unlessMissing(() => readFileSync(record, "utf8")) === given) return;
  say(`The run works on the branch ${into.branch}, in ${into.worktree}`);
  const twins = { checkout: checkoutOf(into, cwd), worktree: into.worktree };
  const prepare = async () => {
    // Every run loads this file, and few need execa.
    const [{ runChild }, { copyFiles }] = await Promise.all([
      import("../../system/processes/child.ts"),
      import("./prepare.ts"),
    ]);
    if (copy !== undefined) await copyFiles(copy, cwd, twins);
    const { script, variables, fault } = bindPlaceholders(setup ?? "", { input, shell: undefined });
    if (fault) throw new TaskFailure(`setup: ${fault}`);
    const moved = variablesFor(twins.worktree, twins.checkout, environment);
    const env = { ...environment, ...moved, ...variables, TEA_CHECKOUT: twins.checkout, TEA_BRANCH: into.branch };
    if (setup !== undefined) {
      const child = { tag: `setup-${run_id}`, cwd: into.directory, env: { ...env, PWD: into.directory }, input: "" };
      const words = [...strictShellWords(undefined, environment), "-c", script];
      const ending = await runChild(words, { ...child, onOutput: (chunk) => process.stderr.write(chunk) });
      if (ending.kind !== "exited" || ending.code !== EXIT.success)
        throw new TaskFailure(`its setup failed${"code" in ending ? ` with exit code ${ending.code}` : ""}`);
    }
    for (const folder of [into.worktree, into.directory]) repointModules(join(folder, "node_modules"), twins);
    const { failure } = pythonPathFor(twins, relative(into.worktree, into.directory), env);
    if (failure) throw failure;
  };
  await prepare().catch(asTeaError);
  replaceFile(record, given);
}

/** git lets only one worktree have a branch, and the user will want to switch to it. */
export async function leaveBranch(into: OwnBranch | undefined, runId: string, environment: Environment): Promise<void> {
  const git = into && new Git(into.worktree, { environment });
  const common = await git?.ask("rev-parse", "--git-common-dir");
  if (!into || !git || !common) return;
  const gitFolder = resolve(into.worktree, common);
  await new OwnerLock(join(gitFolder, "tea/worktrees")).hold(async () => {
    rmSync(recordOf(gitFolder, into.branch, `${USER}${runId}`), { force: true });
    const names = unlessMissing(() => readdirSync(recordOf(gitFolder, into.branch, ""))) ?? [];
    if (!names.some((name) => name.startsWith(USER))) await git.ask("switch", "--quiet", "--detach");
  });
}
