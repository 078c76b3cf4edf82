// DOT text to a checked plan with phases, or to everything that is wrong with it.

import type { Findings, Source } from "../text/diagnostic.ts";
import { checkTask } from "./attributes/check-task.ts";
import { Labels } from "./attributes/labels.ts";
import { warnOfNoEffect } from "./attributes/no-effect.ts";
import { readPools } from "./attributes/pools.ts";
import { withPromptFile } from "./attributes/prompt-file.ts";
import { SettingsReader } from "./attributes/settings.ts";
import { warnOfUnknown } from "./attributes/unknown.ts";
import type { DotGraph } from "./dot/graph.ts";
import { readDot } from "./dot/read-dot.ts";
import { FaultList } from "./faults.ts";
import { checkMarkers, isMarker, missingWork } from "./markers.ts";
import { assignPhases } from "./phases.ts";
import { PlaceholderCheck } from "./placeholders/check.ts";
import type { Input } from "./placeholders/placeholders.ts";
import type { Plan, PlanNode } from "./plan.ts";

export interface ReadOptions {
  /** The values of placeholders. */
  readonly input: Input;
  /** For a node with no work, and a plan with nothing to run. */
  readonly missingWork: "error" | "warn";
  /** Where the run works, if that is not the present folder. */
  readonly directory?: string | undefined;
  /** Every node runs a workflow in place of its command. */
  readonly runsWorkflow?: boolean | undefined;
}

/** Never throws on bad input. There is a plan only when there are no errors. */
export function readPlan(source: Source, options: ReadOptions): { plan: Plan | undefined } & Findings {
  const faults = new FaultList(source);
  const graph = readDot(faults);
  const plan = graph && planOf(graph, options, faults);
  return { plan: faults.failed ? undefined : plan, ...faults.findings() };
}

function planOf(graph: DotGraph, options: ReadOptions, faults: FaultList): Plan {
  const settings = new SettingsReader(graph, faults);
  const markers = new Set(graph.nodes.filter(isMarker));
  const jobs = graph.nodes.filter((node) => !markers.has(node));
  warnOfUnknown(graph, checkMarkers(markers, settings.nearMisses, faults), faults);
  const hasAllWork = options.runsWorkflow && jobs.length > 0;
  for (const fault of hasAllWork ? [] : missingWork(jobs, graph.nodes, settings.nearMisses))
    faults[options.missingWork](fault);

  const phases = assignPhases(graph.nodes, markers, faults);
  const phaseSizes = new Map<number, number>();
  const placeholders = new PlaceholderCheck(options.input, graph.nodes, faults);
  const labels = new Labels(graph.name, faults);
  const nodes = graph.nodes.map((node): PlanNode => {
    const { id } = node;
    const { label: written, ...given } = settings.of(node);
    const names = labels.of(node, written);
    const needs: string[] = [];
    for (const need of node.needs.keys()) needs.push(need.id);
    if (markers.has(node)) return { id, ...names, needs, marker: true };

    const work = withPromptFile(node, names.label, given, options, faults);
    placeholders.check(node, names.label, work.shell, options.runsWorkflow === true);
    checkTask(node, work, options.runsWorkflow === true, faults, options.missingWork);
    const phase = phases.get(node) ?? 1;
    const index = phaseSizes.get(phase) ?? 0;
    phaseSizes.set(phase, index + 1);
    return { id, ...names, needs, marker: false, phase, index, work };
  });
  warnOfNoEffect(graph, nodes, faults);
  const pools = readPools(graph, nodes, faults);
  return pools.length > 0 ? { nodes, pools } : { nodes };
}
