// How long each node is expected to take, and the order of starting that follows from it. Pure.
import { longestPaths } from "../../plan/graph.ts";
import { hasCommand, type Job, jobsOf } from "../../plan/plan.ts";
import type { RunState } from "../model/state.ts";

const SECONDS_WHEN_NONE_IS_KNOWN = 60;

export interface Durations {
  secondsOf(job: Job): number;
  /** How many nodes have history or an estimate. */
  readonly known: number;
  readonly guessed: number;
  /** For the guessed ones. */
  readonly neutral: number;
}

export function median(values: readonly number[]): number | undefined {
  return Float64Array.from(values).sort()[values.length >> 1];
}

export function durationsOf({ plan, history, options }: Pick<RunState, "plan" | "history" | "options">): Durations {
  const runsSomething = (job: Job) => options.workflow !== undefined || hasCommand(job.work);
  // How long a service ran says nothing of how long its dependents wait.
  const given = (job: Job) => (job.work.service ? undefined : history.get(job.id)) ?? job.work.estimate;
  const jobs = jobsOf(plan).filter(runsSomething);
  const known = jobs.flatMap((job) => given(job) ?? []);
  const neutral = median(known) ?? SECONDS_WHEN_NONE_IS_KNOWN;
  const secondsOf = (job: Job) => given(job) ?? (runsSomething(job) && !job.work.service ? neutral : 0);
  return { secondsOf, known: known.length, guessed: jobs.length - known.length, neutral };
}

/** For each of the plan's nodes, its place in the order in which ready nodes start. */
export function startingRanks(state: RunState): number[] {
  const { nodes } = state.plan;
  const { secondsOf } = durationsOf(state);
  const lengths =
    state.options.schedule === "eager"
      ? longestPaths(state.plan, secondsOf).map(({ seconds }) => seconds)
      : // In tenths of a second, so that noise does not shuffle the steps of a phase.
        nodes.map((node) => (node.marker ? 0 : Math.round(secondsOf(node) * 10)));
  // A gate gives its slot back at once, and the sooner it asks the sooner it is answered.
  const urgency = nodes.map((node, index) => (!node.marker && node.work.approve ? Number.MAX_VALUE : lengths[index]));
  const order = nodes.map((_, index) => index).sort((a, b) => (urgency[b] ?? 0) - (urgency[a] ?? 0));
  const ranks = nodes.map(() => 0);
  for (const [rank, index] of order.entries()) ranks[index] = rank;
  return ranks;
}
