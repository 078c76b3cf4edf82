// A checked plan. It is plain data, so the journal stores it as it is.

import type { Labelled } from "../text/formats/label-text.ts";
import type { LogMode } from "../text/log-modes.ts";
import { PLAIN_TEXT, SHELL_TEXT, type Work } from "./attributes/table.ts";
import { isTask } from "./attributes/task-settings.ts";
import type { Input } from "./placeholders/placeholders.ts";

interface Drawn extends Labelled {
  /** The direct predecessors, markers included. */
  readonly needs: readonly string[];
}

/** Drawn but not run; it passes order through. */
export interface Marker extends Drawn {
  readonly marker: true;
  /** For a node with `plan`: that file, from the run's folder. The marker comes after all of its nodes. */
  readonly plan?: string | undefined;
  /** The same plan was reached before, under this id. Its nodes are there alone. */
  readonly sameAs?: string | undefined;
  /** What else must be the same for that: the attributes that it has handed down, and whether it is a repeat. */
  readonly variant?: string | undefined;
  readonly description?: string | undefined;
}

/** The inner plan in which a job is written. */
interface Origin {
  /** What its ids have gained, such as `docs/`. */
  readonly prefix: string;
  /** From the run's folder. */
  readonly file: string;
  /** Its values for placeholders. */
  readonly defaults: readonly [name: string, value: string][];
}

/** What an instance has of its item in a backlog. */
export interface Story {
  readonly title: string;
  /** It follows the node's prompt, and has no placeholders. */
  readonly text: string;
  /** The ids of the items that it waits for. */
  readonly after: readonly string[];
  /** From the node's folder. */
  readonly file: string;
  /** That file has other items too. */
  readonly isShared: boolean;
  /** With its text, this tells it from every other item, now and later. */
  readonly key: string;
  readonly warnings: readonly string[];
}

/** What makes a job one of those that a `foreach` node stands for. */
export interface Instance {
  /** The id of that node. */
  readonly of: string;
  readonly values: [name: string, value: string][];
  /** What stands for each value in its id and its label, if one of them is a secret. */
  readonly names?: readonly string[] | undefined;
  readonly story?: Story | undefined;
  /** Its list was made during the run. */
  readonly listed?: boolean | undefined;
  /** The latest list lacks it. It stays only to end and to be torn down, and never starts again. */
  readonly dropped?: boolean | undefined;
}

export interface Job extends Drawn {
  readonly instance?: Instance | undefined;
  readonly marker: false;
  /** From 1. */
  readonly phase: number;
  /** The place in its phase, from 0. Users count steps from 1. */
  readonly index: number;
  readonly work: Work;
  readonly origin?: Origin | undefined;
  /** Those of its `needs` whose edge has an `on`. */
  readonly on?: readonly EdgeCondition[] | undefined;
  /** The node whose `teardown` this is. Only a run's plan has such jobs. */
  readonly tearsDown?: string | undefined;
}

export type EdgeCondition = readonly [need: string, on: "failure" | "always"];

export type PlanNode = Marker | Job;

export interface Pool {
  readonly name: string;
  readonly size: number;
}

/** What the graph sets for a run, where no flag says. */
export interface PlanDefaults {
  readonly max_parallel?: number | undefined;
  readonly schedule?: "phases" | "eager" | undefined;
  readonly on_failure?: "stop" | "continue" | "keep_going" | undefined;
  readonly input?: Readonly<Record<string, string>> | undefined;
  readonly logs?: LogMode | undefined;
  /** Those that a run is for when it names none. */
  readonly nodes?: readonly string[] | undefined;
  /** The run's own branch, and what prepares its worktree and those of its tasks. */
  readonly into?: string | undefined;
  readonly setup?: string | undefined;
  readonly copy?: string | undefined;
}

export interface Plan {
  readonly defaults?: PlanDefaults | undefined;
  /** In the order of their first mention. */
  readonly nodes: readonly PlanNode[];
  /** A pool that is not listed has one place. */
  readonly pools?: readonly Pool[] | undefined;
}

export function jobsOf(plan: Plan): Job[] {
  return plan.nodes.filter((node) => !node.marker);
}

export function phasesOf(plan: Plan): Job[][] {
  const phases: Job[][] = [];
  for (const job of jobsOf(plan)) {
    const phase = phases[job.phase - 1] ?? [];
    phase.push(job);
    phases[job.phase - 1] = phase;
  }
  return phases;
}

export function shellTextsOf(work: Work): string[] {
  return SHELL_TEXT.flatMap((name) => work[name] ?? []);
}

export function plainTextsOf(work: Work): string[] {
  return PLAIN_TEXT.flatMap((name) => work[name] ?? []);
}

export function textsOf(work: Work): string[] {
  return [...shellTextsOf(work), ...plainTextsOf(work)];
}

export function hasCommand(work: Work): boolean {
  return (work.command ?? work.prompt) !== undefined;
}

/** Such a node stays a gate, whatever task attributes it inherits, and runs no workflow. */
export function isOnlyAGate(work: Work): boolean {
  return work.approve !== undefined && !hasCommand(work);
}

export function runsTask(work: Work): boolean {
  return isTask(work) && !isOnlyAGate(work);
}

export function hasWork(work: Work): boolean {
  return hasCommand(work) || work.approve !== undefined;
}

/** What it provides is there only for a time: while the service runs, or until the teardown. */
export function isSetUp(work: Work): boolean {
  return work.service === true || work.teardown !== undefined;
}

export const hasSources = (work: Work) => work.sources !== undefined && !isOnlyAGate(work);
export const hasGenerates = (work: Work) => work.generates !== undefined && !isOnlyAGate(work);

/** Only such a node can be up to date by a success in another run. */
export const canBeUpToDate = (work: Work) => hasSources(work) && !work.service;

/** From where the run works. */
export const innerFilesOf = ({ nodes }: Plan) => [
  ...new Set(nodes.flatMap((node) => (node.marker && node.plan) || [])),
];

/** Those whose edge has no `on`. */
export function plainNeedsOf(node: PlanNode): string[] {
  const conditional = new Set(node.marker ? [] : node.on?.map(([id]) => id));
  return node.needs.filter((id) => !conditional.has(id));
}

export const descriptionOf = (node: PlanNode) => (node.marker ? node.description : node.work.description)?.trim();

export interface ReadOptions {
  /** The values of placeholders. */
  readonly input: Input;
  /** For a node with no work, and a plan with nothing to run. */
  readonly missingWork: "error" | "warn";
  /** Where the run works, if that is not the present folder. */
  readonly directory?: string | undefined;
  /** Every node runs a workflow in place of its command. */
  readonly runsWorkflow?: boolean | undefined;
  /** The run has a branch of its own, whatever the graph says. */
  readonly into?: string | undefined;
  /** It is a part of another plan, which expands each `foreach` once the ids are whole. */
  readonly isInner?: boolean;
  /** The plan as a run has it. Its shared plans keep their ids, or their finished nodes would run again. */
  readonly earlier?: Plan;
  /** The names that `--set` gives. */
  readonly setNames?: readonly string[] | undefined;
  /** The nodes that will not run, and so need no dotenv file and no values. Without this, nothing is about to run. */
  readonly leftOut?: ((plan: Plan) => readonly string[]) | undefined;
}
