// A plan before it runs: the outline printed at the start, and the dry run as text or JSON.

import { UP_TO_DATE } from "../../facts/notes.ts";
import { BACKLOG_AXIS } from "../../plan/backlog/backlog.ts";
import { instanceJson, writtenId } from "../../plan/foreach/instances.ts";
import { hasWork, type Job, jobsOf, type Plan, phasesOf } from "../../plan/plan.ts";
import type { RunOptions } from "../../run/model/events.ts";
import { formatDuration } from "../../text/duration.ts";
import { formatJson } from "../../text/formats/exact-json.ts";
import { nodeName, oneLine, plural, printable, someOf } from "../../text/printable.ts";
import type { TimeEstimate } from "../forecast.ts";
import { crowdsOf, foldedName, foldedNames } from "../instances.ts";
import type { Outlook } from "../outlook.ts";
import type { Paint } from "../style.ts";

const OUTLINE_PHASES = 12;
const OUTLINE_NAMES = 8;
const PATH_NAMES = 30;
const DURATIONS = ["timeout", "estimate", "retry_delay", "stall"];

export function planSize(plan: Plan): string {
  return `${plural(jobsOf(plan).length, "node")} in ${plural(phasesOf(plan).length, "phase")}`;
}

function markerLines(plan: Plan, most: number): string[] {
  const drawn = plan.nodes.filter((node) => node.marker);
  const markers = drawn.flatMap(({ id, plan: file }) => (file === undefined ? oneLine(id) : []));
  const plans = drawn.flatMap(({ id, plan: file }) => (file === undefined ? [] : oneLine(`${id} (${file})`)));
  return [
    ...(plans.length > 0 ? [`Plans inside: ${someOf(plans, most)}`] : []),
    ...(markers.length > 0 ? [`Markers (drawn, not run): ${someOf(markers, most)}`] : []),
  ];
}

export function outlineLines(plan: Plan, isSelected: (job: Job) => boolean): string[] {
  const phases = phasesOf(plan)
    .map((jobs) => jobs.filter(isSelected))
    .filter(({ length }) => length > 0);
  const lines = phases
    .slice(0, OUTLINE_PHASES)
    .map((jobs) => `Phase ${jobs[0]?.phase}: ${someOf(foldedNames(jobs), OUTLINE_NAMES)}`);
  if (phases.length > OUTLINE_PHASES) lines.push(`… and ${plural(phases.length - OUTLINE_PHASES, "more phase")}`);
  return [...lines, ...markerLines(plan, 40)].map((line) => `  ${line}`);
}

function stepLines(job: Job, skipped: boolean, paint: Paint, outlook: Outlook | undefined): string[] {
  const { command, ...settings } = job.work;
  const notes = Object.entries(settings).flatMap(([name, value]) => {
    // The last two are what a backlog gives its node.
    if (value === undefined || value === "" || value === BACKLOG_AXIS) return [];
    return `${name}=${DURATIONS.includes(name) && value ? formatDuration(Number(value)) : oneLine(String(value))}`;
  });
  for (const kind of ["failure", "always"]) {
    const tails = job.on?.flatMap(([need, on]) => (on === kind ? oneLine(need) : [])) ?? [];
    if (tails.length > 0) notes.push(`on=${kind} after ${someOf(tails, OUTLINE_NAMES)}`);
  }
  if (job.instance) notes.unshift(...job.instance.values.map((pair) => oneLine(pair.join("="))));
  const name =
    paint("bold", nodeName(job)) + ([job.label, nodeName(job)].includes(job.id) ? "" : ` (${oneLine(job.id)})`);
  const title = `  ${job.index + 1}. ${name}${notes.length > 0 ? paint("dim", `  ${notes.join(", ")}`) : ""}`;
  if (skipped) return [`${title}  ${paint("yellow", "[skipped]")}`];
  if (outlook?.up_to_date) return [`${title}  ${paint("green", `[${UP_TO_DATE}]`)}`];
  const why = outlook?.run_reason ? [paint("dim", `     Runs, because ${oneLine(outlook.run_reason)}`)] : [];
  if (command === undefined)
    return hasWork(job.work) ? [title, ...why] : [`${title}  ${paint("yellow", "[nothing to run]")}`];
  return [
    title,
    ...why,
    ...printable(command)
      .split("\n")
      .map((line, index) => `     ${index === 0 ? "$" : " "} ${line}`),
  ];
}

/** Instances that differ only in their values are one step, which still names every one of them. */
function phaseLines(jobs: readonly Job[], linesOf: (job: Job) => string[], paint: Paint): string[] {
  const crowds = crowdsOf(jobs);
  const steps = new Map<string | Job, { first: Job; bare: Job; values: string[] }>();
  for (const job of jobs) {
    const crowd = crowds.get(job.id);
    const bare = { ...job, instance: undefined, label: job.id, shown: "", index: 0 };
    const key = crowd === undefined ? job : JSON.stringify([crowd, linesOf({ ...bare, shown: crowd })]);
    const step = steps.get(key) ?? { first: job, bare, values: [] };
    step.values.push(oneLine(job.instance?.values.map((pair) => pair.join("=")).join(" ") ?? ""));
    steps.set(key, step);
  }
  return [...steps.values()].flatMap(({ first, bare, values }) => {
    if (values.length === 1) return linesOf(first);
    const shown = foldedName(writtenId(first), values.length);
    return [...linesOf({ ...bare, shown, index: first.index }), paint("dim", `     For ${values.join(", ")}`)];
  });
}

export function dryRunLines(
  plan: Plan,
  deselected: ReadonlySet<string>,
  input: Record<string, unknown>,
  paint: Paint,
  outlooks?: ReadonlyMap<string, Outlook>,
): string[] {
  const values = Object.entries(input).map(([key, value]) => printable(`{{ ${key} }} is ${formatJson(value)}`));
  const phases = phasesOf(plan).flatMap((jobs, index) => [
    "",
    paint("cyan", `Phase ${index + 1}`),
    ...phaseLines(jobs, (job) => stepLines(job, deselected.has(job.id), paint, outlooks?.get(job.id)), paint),
  ]);
  return [`Dry run: ${planSize(plan)}`, ...markerLines(plan, Number.POSITIVE_INFINITY), ...values, ...phases];
}

export function timeEstimateLines(
  { seconds, critical, durations }: TimeEstimate,
  { max_parallel, schedule }: RunOptions,
): string[] {
  const { jobs } = critical;
  const more = jobs.length > PATH_NAMES ? [`… ${jobs.length - PATH_NAMES} more`] : [];
  const { guessed, neutral } = durations;
  if (jobs.length === 0) return ["Nothing would run."];
  return [
    `Critical path (${formatDuration(critical.seconds)}): ${[...jobs.slice(0, PATH_NAMES).map(nodeName), ...more].join(" -> ")}`,
    `Expected time: ${formatDuration(seconds)} at -j ${max_parallel}, ${schedule === "eager" ? "eager" : "in phases"}`,
    ...(guessed > 0
      ? [
          `  A guess: ${plural(guessed, "node")} without history or an estimate counted as ${formatDuration(neutral)} each`,
        ]
      : []),
  ];
}

export function dryRunJson(
  plan: Plan,
  deselected: ReadonlySet<string>,
  { critical, seconds }: TimeEstimate,
  outlooks?: ReadonlyMap<string, Outlook>,
) {
  return {
    version: 1,
    phases: phasesOf(plan).map((jobs) => jobs.map(({ id }) => id)),
    critical_path: critical.jobs.map(({ id }) => id),
    expected_seconds: Math.round(seconds * 1000) / 1000,
    nodes: plan.nodes.map((node) => ({
      id: node.id,
      label: node.label,
      command: node.marker ? null : (node.work.command ?? null),
      marker: node.marker,
      plan: node.marker ? node.plan : undefined,
      phase: node.marker ? null : node.phase,
      needs: node.needs,
      on: node.marker || !node.on ? undefined : Object.fromEntries(node.on),
      service: node.marker ? undefined : node.work.service,
      teardown: node.marker ? undefined : node.work.teardown,
      slots: node.marker ? undefined : node.work.slots,
      foreach: node.marker ? undefined : node.work.foreach,
      instance: instanceJson(node),
      skip_reason: deselected.has(node.id) ? "deselected" : undefined,
      up_to_date: outlooks?.get(node.id)?.up_to_date,
      run_reason: outlooks?.get(node.id)?.run_reason,
    })),
  };
}
