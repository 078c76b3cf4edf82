// What `tea task` is told in a node's window, and what a node that comes after a merge must find.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { BranchCheck, Receipt, TaskKeys } from "../../mailbox/messages.ts";
import { isWrittenSince, readPromptFile } from "../../plan/attributes/prompt-file.ts";
import { ATTRIBUTES, TASK_SETTINGS, type TaskSettings, type Work } from "../../plan/attributes/table.ts";
import { withPresetFilled } from "../../plan/attributes/task-settings.ts";
import { variableSources } from "../../plan/dotenv.ts";
import { ancestorsOf, dependentsOf, oncePerPlan, reachableFrom } from "../../plan/graph.ts";
import { isOnlyAGate, jobsOf } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { isWithin, realPath } from "../../system/files/paths.ts";
import type { Task } from "../../task/task.ts";
import { orFault } from "../../text/diagnostic.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { shortId } from "../model/commands.ts";
import { type NodeState, planFilesOf, type RunState, workFolderOf } from "../model/state.ts";
import { isOnce, onceMarkOf } from "../results/once.ts";
import type { RunFolder } from "../store/run-folder.ts";
import type { NodeTexts } from "./node-texts.ts";

const afterMerges = oncePerPlan((nodes) => {
  const merging = jobsOf({ nodes }).filter(({ work }) => work.sandbox === "worktree" && work.merge !== "never");
  return reachableFrom(
    merging.map(({ id }) => id),
    dependentsOf({ nodes }),
  );
});

/** Undefined unless an ancestor has merged something into the repository in which the node works. */
export function branchCheckOf(
  state: RunState,
  { job }: NodeState,
  cwd: string,
  folder: RunFolder,
): BranchCheck | undefined {
  const { branches = [], into } = state.options;
  if (branches.length === 0 || isTeardown(job) || isOnlyAGate(job.work) || !afterMerges(state.plan).has(job.id))
    return undefined;
  const repositoryOf = (path: string) =>
    branches
      .filter(([top]) => isWithin(realPath(path), top))
      .sort()
      .at(-1);
  const [repository, branch = ""] = repositoryOf(cwd) ?? [];
  const merges = [...ancestorsOf(state.plan, [job])].flatMap((node) => {
    const { job: { work } = job, progress, attempts = [], result } = state.nodes.get(node) ?? {};
    if (progress?.status !== "succeeded" || work.sandbox !== "worktree" || work.merge === "never") return [];
    const merge = result?.evidence?.merge ?? folder.mailbox(attempts.at(-1)?.window ?? "").read("receipt")?.merge;
    return merge && repositoryOf(resolve(workFolderOf(state), work.cwd ?? "."))?.[0] === repository
      ? { ...merge, node }
      : [];
  });
  const hasWorktree = job.work.sandbox === "worktree";
  return repository && merges.length > 0
    ? { repository, branch, merges, hasWorktree, isOwn: repository === into?.worktree }
    : undefined;
}

/** A stop or a crash can come between the end of a task and its exit code. Without this, it would be merged twice. */
function unrecordedReceipt({ attempts }: NodeState, folder: RunFolder): Receipt | undefined {
  const sinceLastResult = attempts.slice(attempts.findLastIndex(({ ended }) => ended?.exit_code === 0) + 1);
  return sinceLastResult.map(({ window }) => folder.mailbox(window).read("receipt")).findLast(Boolean);
}

/** On a run's own branch, a node before this one may have written its `prompt_file`. */
function promptNow(state: RunState, work: Work, texts: NodeTexts): string | undefined {
  if (!state.options.into || work.prompt_file === undefined) return work.prompt;
  const name = texts.plain(work.prompt_file.trim());
  const path = resolve(workFolderOf(state), work.cwd ?? ".", name);
  // An earlier run may have written it, by a node that is up to date now. A later edit in the checkout wins over that.
  const edited = statSync(resolve(state.start.cwd, work.cwd ?? ".", name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const since = Math.min(Date.parse(state.start.timestamp), Math.max(edited, state.options.into.since ?? Infinity));
  if (work.prompt !== name && !isWrittenSince(path, since)) return work.prompt;
  const prompt = orFault(() => readPromptFile(path));
  if (typeof prompt === "string") return prompt;
  texts.fault ??= `Its prompt_file cannot be used. ${prompt.message}`;
  return undefined;
}

/** `workflow` takes the place of the node's command. */
export function taskOf(
  state: RunState,
  node: NodeState,
  texts: NodeTexts,
  workflow: readonly string[] | undefined,
  folder: RunFolder,
): Omit<Task, keyof TaskKeys> {
  const { start, options, limits } = state;
  const { id } = node.job;
  const named = withPresetFilled(node.job.work, (text) => texts.plain(text));
  const work = { ...named, prompt: promptNow(state, named, texts) };
  const story = node.job.instance?.story;
  const filled = (name: keyof TaskSettings) => {
    const [value, kind] = [work[name], ATTRIBUTES[name].text];
    if (name === "command" && workflow) return workflow.map(shellQuote).join(" ");
    return kind && typeof value === "string" ? texts[kind](value) : value;
  };
  return {
    ...Object.fromEntries(TASK_SETTINGS.map((name) => [name, filled(name)])),
    ...(story && { prompt: [filled("prompt"), story.text].filter(Boolean).join("\n\n"), title: story.title }),
    ...(work.sandbox !== "worktree" && { review: undefined }),
    mark: isOnce(node.job) ? onceMarkOf(state, node.job) : undefined,
    isMergedBefore: node.attempts.at(-1)?.basis.over !== undefined,
    shell: work.shell,
    args: texts.args,
    stopSeconds: work.stop_timeout,
    name: id,
    home: start.cwd,
    identity: JSON.stringify([start.run_id, id]),
    // Only the run of a requirement has a name.
    mustChange: start.name !== undefined,
    receipt: unrecordedReceipt(node, folder),
    branches: options.branches,
    ownBranch: options.into?.worktree,
    planFiles: [...planFilesOf(state), ...(story?.isShared ? [resolve(start.cwd, work.cwd ?? ".", story.file)] : [])],
    added: variableSources(node.job, start, (text) => texts.plain(text)),
    limits: Object.fromEntries(limits),
    resume: `cd ${shellQuote(start.cwd)} && tea resume --run ${shortId(start.run_id)}`,
  };
}
