// How a node with `once` is known on its branch. Pure.

import { writtenId } from "../../plan/foreach/instances.ts";
import { nodesById } from "../../plan/graph.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { bindingsIn } from "../../plan/placeholders/placeholders.ts";
import type { Job, Plan } from "../../plan/plan.ts";
import { digest, type OnceMark } from "../../task/task.ts";
import { inputOf } from "../model/lists.ts";
import type { RunState } from "../model/state.ts";

export const isOnce = ({ work }: Job) =>
  work.once === true && work.sandbox === "worktree" && work.foreach === undefined;

/** The nearest such nodes before it. */
function onceBefore(plan: Plan, job: Job): string[] {
  const reached = new Set(job.needs);
  const found: string[] = [];
  for (const id of reached) {
    const node = nodesById(plan).get(id);
    if (node && !node.marker && isOnce(node)) found.push(id);
    else for (const need of node?.needs ?? []) reached.add(need);
  }
  return found;
}

/** What it was asked rests on the run's values, but on no output: an ancestor's running again undoes nothing. */
export function onceMarkOf({ plan, options }: RunState, job: Job): OnceMark {
  const { prompt = "", command, prompt_file } = job.work;
  const story = job.instance?.story;
  const used = bindingsIn(`${prompt} ${command}`, scopeOf(job, { input: inputOf(options) }));
  const values = [...used].flatMap(([name, { value }]) => (story && name === "item" ? [] : [name, value]));
  return {
    id: job.id,
    rest: digest(story ? [writtenId(job), story.key, prompt] : job.id, command, values),
    text: story?.text ?? prompt,
    file: story ? (story.isShared ? undefined : story.file) : prompt_file?.trim(),
    needs: onceBefore(plan, job),
    isByPlace: story?.isShared,
  };
}
