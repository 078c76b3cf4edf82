// Gives each `teardown` a job of its own, so that it has a window, a log and a result as any node has.

import { dependentsOf } from "./graph.ts";
import { type Job, jobsOf, type Plan } from "./plan.ts";

export const teardownId = (id: string) => `${id}:teardown`;

export const isTeardown = (job: Job) => job.tearsDown !== undefined;

/** Other than its own teardown. */
export const hasDependents = (plan: Plan, { id }: Job) =>
  dependentsOf(plan)
    .get(id)
    ?.some((each) => each !== teardownId(id)) === true;

export function withoutTeardowns(plan: Plan): Plan {
  return { ...plan, nodes: plan.nodes.filter((node) => node.marker || !isTeardown(node)) };
}

/** They are listed in the last phase, though each runs as soon as it may. `kept` are those that outlast an edit. */
export function withTeardowns(plan: Plan, kept: (id: string) => Job | undefined = () => undefined): Plan {
  const nodes = [...withoutTeardowns(plan).nodes];
  const jobs = jobsOf({ nodes });
  const phase = jobs.reduce((last, job) => Math.max(last, job.phase), 1);
  let index = jobs.reduce((next, job) => (job.phase === phase ? Math.max(next, job.index + 1) : next), 0);
  for (const { id, label, shown, work } of jobs) {
    const { teardown: command, cwd, shell, env, dotenv, tty } = work;
    const own =
      command === undefined ? kept(id)?.work : { command, cwd, shell, env, dotenv, tty, executor: "local" as const };
    if (!own) continue;
    const names = { id: teardownId(id), label: `${label} (teardown)`, shown: shown && `${shown} (teardown)` };
    nodes.push({ ...names, needs: [id], marker: false, phase, index: index++, work: own, tearsDown: id });
  }
  return { ...plan, nodes };
}
