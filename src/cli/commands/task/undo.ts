// tea undo

import { resolve } from "node:path";
import { FIRST_KEYS } from "../../../mailbox/messages.ts";
import { addedVariables } from "../../../plan/dotenv.ts";
import { writtenId } from "../../../plan/foreach/instances.ts";
import { loadPlan, withBacklogsNow } from "../../../plan/load-plan.ts";
import { bindPlaceholders, fillPlaceholders, type Input } from "../../../plan/placeholders/placeholders.ts";
import { jobsOf } from "../../../plan/plan.ts";
import { inputOf } from "../../../run/model/lists.ts";
import { contextOf } from "../../../run/store/context.ts";
import { findRunFolder, loadRun } from "../../../run/store/find-run.ts";
import { runTask } from "../../../task/run-task.ts";
import { branchAt, Git } from "../../../task/worktree/git.ts";
import { type Merge, Merges, startOf, undoTrailer } from "../../../task/worktree/once.ts";
import { createBranch } from "../../../task/worktree/run-branch.ts";
import { EXIT, orFault, TeaError } from "../../../text/diagnostic.ts";
import { printable, someOf } from "../../../text/printable.ts";
import { shellQuote } from "../../../text/shell/words.ts";
import { printLines } from "../../../view/style.ts";
import { namedOrDefault } from "../../arguments/operands.ts";

interface Flags {
  withDependents?: boolean;
  plan?: string;
  run?: string;
  into?: string;
}

/** A fresh clone has no run, and needs none. */
function placeOf(flags: Flags): { file: string; directory: string; input: Input; into: string | undefined } {
  const read = () => loadRun(findRunFolder(contextOf(), flags.run)).state;
  const latest = flags.plan ? undefined : flags.run === undefined ? orFault(read) : read();
  if (latest && !(latest instanceof TeaError) && latest.start.plan_file) {
    const { start, options } = latest;
    return {
      file: start.plan_file ?? "",
      directory: start.cwd,
      input: inputOf(options),
      into: flags.into ?? options.into?.branch,
    };
  }
  const { file, directory = resolve(".") } = namedOrDefault(flags.plan);
  return { file: resolve(file), directory, input: {}, into: flags.into };
}

const idsOf = (merges: readonly Merge[]) => someOf([...new Set(merges.map(({ id }) => id))], 10);

/** The latest first. */
function mergesToUndo(merges: Merges, name: string, branch: string, { withDependents }: Flags): Merge[] {
  const { live } = merges;
  const fits = ({ id }: Merge) =>
    [id, id.replace(/\[.*/, ""), /\[(.*)\]$/.exec(id)?.[1]].some((each) => each?.toLowerCase() === name.toLowerCase());
  const named = live.filter(fits);
  if (named.length === 0)
    throw new TeaError(`The branch ${branch} has no merge of "${name}" to undo`, {
      hint: live.length > 0 ? `It has: ${idsOf(live)}` : "Only a task with once can be undone.",
    });
  const all = merges.withDependents(named);
  const resting = all.filter((merge) => !fits(merge));
  if (resting.length > 0 && !withDependents)
    throw new TeaError(`Merged tasks rest on "${name}": ${idsOf(resting)}`, {
      hint: "Add --with-dependents to undo them too.",
    });
  const squashed = all.find(({ isSquashed }) => isSquashed);
  if (squashed)
    throw new TeaError(`"${squashed.id}" shares the commit ${squashed.commit.slice(0, 12)} with other tasks`, {
      hint: `Take its work out by hand, in a commit that ends with the line: ${undoTrailer(squashed)}`,
    });
  return all;
}

export async function undo(name: string, flags: Flags): Promise<number> {
  const { file, directory, into, ...place } = placeOf(flags);
  const { plan } = await loadPlan(file, { input: place.input, directory, into, missingWork: "warn" });
  const input = { ...plan.defaults?.input, ...place.input };
  const own =
    into ??
    (plan.defaults?.into && fillPlaceholders(plan.defaults.into.trim(), { input }, { id: "", label: "" }).script);
  const git = new Git(directory);
  if (own && !(await git.hasBranch(own))) await createBranch(git, own, await startOf(git, own));
  const [repository, present] = await branchAt(
    directory,
    own ? [[await git.run(["rev-parse", "--show-toplevel"]), own]] : [],
  );
  const merges = mergesToUndo(await Merges.on(new Git(repository), `refs/heads/${present}`), name, present, flags);
  const { id = name, subject } = merges.at(-1) ?? {};
  const job =
    jobsOf(plan).find((each) => each.id === id) ?? jobsOf(plan).find((each) => id.startsWith(`${writtenId(each)}[`));
  if (!job)
    throw new TeaError(`${file} has no node for "${id}", so tea does not know its test`, {
      hint: "Name its plan with --plan.",
    });
  const { shell, copy, cwd = "." } = job.work;
  const scope = { input: { ...input, item: /\[(.*)\]$/.exec(id)?.[1] ?? "" }, shell };
  const [test, setup] = [job.work.test, job.work.setup].map((text) =>
    text === undefined ? undefined : bindPlaceholders(text, scope),
  );
  const { env, dotenv } = addedVariables(
    process.env,
    job,
    { cwd: directory, plan_file: file },
    (text) => fillPlaceholders(text, scope, job).script,
  );
  Object.assign(process.env, {
    ...dotenv,
    ...process.env,
    ...env,
    ...test?.variables,
    ...setup?.variables,
    TEA_NODE: id,
  });
  process.chdir(resolve(directory, cwd));
  const hashes = merges.map(({ commit }) => commit);
  const code = await runTask(
    {
      ...FIRST_KEYS,
      ...(test && { test: test.script }),
      ...(setup && { setup: setup.script }),
      ...(copy && { copy }),
      name: `undo ${id}`,
      home: directory,
      identity: JSON.stringify(["undo", hashes]),
      shell,
      sandbox: "worktree",
      branches: [[repository, present]],
      command: `git revert --no-commit ${hashes.join(" ")} && git revert --quit`,
      message: `Revert "${subject}"\n\nThis takes back ${idsOf(merges)}.`,
      trailers: merges.map(undoTrailer),
      resume: ["tea", ...process.argv.slice(2)].map(shellQuote).join(" "),
    },
    { link: undefined, askMode: "never", restart: false },
  );
  if (code !== EXIT.success) return code;
  const open = new Set(withBacklogsNow(plan, { input, directory }).nodes.map((node) => node.id));
  const closed = job.work.backlog === undefined ? [] : merges.filter((merge) => !open.has(merge.id));
  const next =
    closed.length > 0
      ? `The backlog in your checkout does not have ${idsOf(closed)} as open. Until it does, runs go on without that work.`
      : "The next run does that work again.";
  printLines(process.stdout, [printable(`Undid ${idsOf(merges)} on ${present}. ${next}`)]);
  return code;
}
