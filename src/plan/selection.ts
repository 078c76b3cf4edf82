// Works out which nodes a run leaves out.

import { TeaError } from "../text/diagnostic.ts";
import { quoted } from "./faults.ts";
import { findJobs, findNamed, jobsIn } from "./find-node.ts";
import { groupsIn, withInstances } from "./foreach/instances.ts";
import { dependentsOf, needsOf, nodesById, reachableFrom } from "./graph.ts";
import { scopeOf } from "./inner/scope.ts";
import { isSharedBeyond, realId } from "./inner/shared.ts";
import { bindingsIn } from "./placeholders/placeholders.ts";
import { isSetUp, type Job, jobsOf, type Plan, phasesOf, plainNeedsOf, textsOf } from "./plan.ts";

// Works out which nodes the start options leave out.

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

const isHandler = ({ on, work }: Job) => (on !== undefined || work.always === true) && !work.manual;

/** Whether it hears of how one of the `wanted` nodes ends. */
function handlesAnyOf(plan: Plan, { needs, on, work }: Job, wanted: ReadonlySet<string>): boolean {
  const tails = new Set(work.always ? needs : on?.map(([id]) => id));
  for (const id of tails) {
    const node = nodesById(plan).get(id);
    if (!node?.marker && wanted.has(id)) return true;
    if (node?.marker)
      for (const each of [...node.needs, ...jobsIn(node.plan ? plan.nodes : [], node).map((job) => job.id)])
        tails.add(each);
  }
  return false;
}

/** The set-ups that come with a handler. Other work never does: it may be the very deploy that was not asked for. */
function supportsOf(plan: Plan, handler: Job, wanted: ReadonlySet<string>): { ids: string[]; lacks?: string } {
  const isSupport = (id: string) => {
    const node = nodesById(plan).get(id);
    return !node || node.marker || (isSetUp(node.work) && !node.work.manual);
  };
  const isJobSupport = (id: string) => isSupport(id) && !nodesById(plan).get(id)?.marker;
  // A node with `always` runs whatever has become of the work before it.
  const first = plainNeedsOf(handler).filter((id) => !handler.work.always || isJobSupport(id));
  const ids = [...reachableFrom(first, needsOf(plan))].filter((id) => !wanted.has(id));
  const used: string[] = [];
  const outputsOf = (id: string) => {
    used.push(...(groupsIn(plan).get(realId(plan, id)) ?? []).map((node) => node.id));
    return undefined;
  };
  for (const text of textsOf(handler.work)) bindingsIn(text, scopeOf(handler, { input: {}, outputsOf }));
  const isAbsent = (id: string) => id !== handler.id && !wanted.has(id) && !ids.includes(id);
  const lacks = ids.find((id) => !isSupport(id)) ?? used.find(isAbsent);
  return lacks === undefined ? { ids } : { ids: [], lacks };
}

/** The nodes with these ids and all that they need, or without ids all that need no `manual` one. Handlers come along. */
function wantedBy(plan: Plan, ids: readonly string[]) {
  const jobs = jobsOf(plan);
  const manual = jobs.flatMap(({ id, work }) => (work.manual ? id : []));
  const apart = manual.length > 0 ? reachableFrom(manual, dependentsOf(plan)) : undefined;
  const wanted =
    ids.length > 0
      ? reachableFrom(withInstances(plan, ids), needsOf(plan))
      : new Set(jobs.flatMap(({ id }) => (apart?.has(id) ? [] : id)));
  /** By handler, the node without which it stays out. */
  const lacking = new Map<string, string>();
  for (let size = 0; size < wanted.size; ) {
    size = wanted.size;
    for (const job of jobs) {
      if (wanted.has(job.id) || !isHandler(job) || !handlesAnyOf(plan, job, wanted)) continue;
      const { ids: supports, lacks } = supportsOf(plan, job, wanted);
      if (lacks !== undefined) lacking.set(job.id, lacks);
      else for (const id of [job.id, ...supports]) wanted.add(id);
    }
  }
  return { leftOut: jobs.flatMap(({ id }) => (wanted.has(id) ? [] : id)), lacking };
}

export const leftOutByOnly = (plan: Plan, ids: readonly string[]) => wantedBy(plan, ids).leftOut;

/** Skipping one package leaves in what it shares with another. */
export function skippedIds(plan: Plan, names: readonly string[]): string[] {
  const named = names.map((name) => findNamed(plan.nodes, name).id);
  const isNeeded = names.length > 0 ? isSharedBeyond(plan, named) : () => false;
  return names.flatMap((name) => findJobs(plan.nodes, name).flatMap(({ id }) => (isNeeded(id) ? [] : id)));
}

export interface WantedNodes {
  readonly names: readonly string[];
  /** The graph's `default` does not count. */
  readonly all?: boolean | undefined;
  readonly start?: StartPoint | undefined;
  readonly skip?: readonly string[] | undefined;
}

/** The ids of the nodes that are named, and of all that they, the start point and `--skip` leave out. */
export function selectionOf(plan: Plan, { names, all, start = {}, skip = [] }: WantedNodes) {
  const before = skippedByStart(plan, start);
  const named = names.map((name) => findNamed(plan.nodes, name));
  const defaults = names.length > 0 || all ? [] : (plan.defaults?.nodes ?? []);
  const only = [...named, ...defaults.map((name) => findNamed(plan.nodes, name))].map(({ id }) => id);
  const skipped = skippedIds(plan, skip);
  const out = new Set([...before, ...skipped]);
  const contradicted = named
    .map((node) => jobsIn(plan.nodes, node))
    .find((jobs) => jobs.length > 0 && jobs.every(({ id }) => out.has(id)))?.[0]?.id;
  if (contradicted !== undefined) {
    const by = skipped.includes(contradicted) ? "--skip leaves" : "the start options leave";
    throw new TeaError(`The run asks for "${contradicted}", which ${by} out`, { hint: "Drop one of them." });
  }
  const { leftOut, lacking } = wantedBy(plan, only);
  const deselected = [...new Set([...before, ...skipped, ...leftOut])];
  if (leftOut.length + skipped.length > 0 && deselected.length === jobsOf(plan).length) {
    if (only.length + skipped.length === 0)
      throw new TeaError("Every node is manual, or comes after one that is", { hint: "Name one: tea list has them." });
    throw new TeaError(`${skipped.length > 0 ? "--skip leaves" : "What is named selects"} nothing that runs`);
  }
  const warnings = leftOut.flatMap((id) => {
    const lacks = out.has(id) ? undefined : lacking.get(id);
    const message = `The handler ${quoted(id)} is left out, since it also needs ${quoted(lacks ?? "")}`;
    return lacks === undefined ? [] : { message, hint: "Name the handler too, to run it with all that it needs." };
  });
  return { only, deselected, warnings };
}
