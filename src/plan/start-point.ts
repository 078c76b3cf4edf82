// Works out which nodes the start options leave out.

import { TeaError } from "../text/diagnostic.ts";
import { quoted } from "./faults.ts";
import { findNamed, jobsIn } from "./find-node.ts";
import { jobsOf, type Plan, phasesOf } from "./plan.ts";

/** `wave` and `step` count from 1. */
export interface StartPoint {
  readonly wave?: number | undefined;
  readonly step?: number | undefined;
  readonly from?: string | undefined;
}

interface Position {
  readonly phase: number;
  readonly index: number;
}

/** The ids of the jobs in earlier phases, and of the earlier jobs in the first phase that runs. */
export function skippedByStart(plan: Plan, { wave, step, from }: StartPoint): string[] {
  const numbered = wave !== undefined || step !== undefined;
  if (from === undefined && !numbered) return [];
  if (from !== undefined && numbered) {
    const hint = "Give a node, or a phase and a step, but not both.";
    throw new TeaError("--start-from cannot be used with --start-wave or --start-step", { hint });
  }
  const first = from === undefined ? numberedPosition(plan, wave ?? 1, step ?? 1) : namedPosition(plan, from);
  return jobsOf(plan)
    .filter(({ phase, index }) => phase < first.phase || (phase === first.phase && index < first.index))
    .map(({ id }) => id);
}

function namedPosition(plan: Plan, name: string): Position {
  const [first] = jobsIn(plan.nodes, findNamed(plan.nodes, name)).sort((a, b) => a.phase - b.phase);
  if (first) return first;
  const hint = "Name a node that runs; --dry-run lists them.";
  throw new TeaError(`Cannot start from ${quoted(name)}: it is a marker, which is drawn but not run`, { hint });
}

function numberedPosition(plan: Plan, wave: number, step: number): Position {
  const phases = phasesOf(plan);
  const jobs = phases[wave - 1];
  if (!jobs) throw outOfRange(`--start-wave ${wave}`, "the plan", phases.length, "phase");
  if (!jobs[step - 1]) throw outOfRange(`--start-step ${step}`, `phase ${wave}`, jobs.length, "step");
  return { phase: wave, index: step - 1 };
}

function outOfRange(option: string, whole: string, count: number, part: string): TeaError {
  const message = `${option} is out of range: ${whole} has ${count} ${part}${count === 1 ? "" : "s"}`;
  return new TeaError(message, { hint: "Count from 1. --dry-run lists the phases and their steps." });
}
