// DOT text to a checked plan with phases, or to everything that is wrong with it.

import type { Findings, Source } from "../text/diagnostic.ts";
import { checkTask } from "./attributes/check-task.ts";
import { Labels } from "./attributes/labels.ts";
import { readPools } from "./attributes/pools.ts";
import { SettingsReader } from "./attributes/settings.ts";
import type { DotGraph } from "./dot/graph.ts";
import { readDot } from "./dot/read-dot.ts";
import { Report } from "./faults.ts";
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
  /** Every node runs a workflow in place of its command. */
  readonly runsWorkflow?: boolean | undefined;
}

/** Never throws on bad input. There is a plan only when there are no errors. */
export function readPlan(source: Source, options: ReadOptions): { plan: Plan | undefined } & Findings {
  const report = new Report(source);
  const graph = readDot(report);
  const plan = graph && planOf(graph, options, report);
  return { plan: report.failed ? undefined : plan, ...report.findings() };
}

function planOf(graph: DotGraph, options: ReadOptions, report: Report): Plan {
  const settings = new SettingsReader(graph, report);
  const markers = new Set(graph.nodes.filter(isMarker));
  const jobs = graph.nodes.filter((node) => !markers.has(node));
  checkMarkers(markers, settings.nearMisses, report);
  const hasAllWork = options.runsWorkflow && jobs.length > 0;
  for (const fault of hasAllWork ? [] : missingWork(jobs, graph.nodes, settings.nearMisses))
    report[options.missingWork](fault);

  const phases = assignPhases(graph.nodes, markers, report);
  const phaseSizes = new Map<number, number>();
  const placeholders = new PlaceholderCheck(options.input, graph.nodes, report);
  const labels = new Labels(report);
  const nodes = graph.nodes.map((node): PlanNode => {
    const { id } = node;
    const { label: written, ...work } = settings.of(node);
    const label = labels.of(node, written);
    const needs: string[] = [];
    for (const need of node.needs.keys()) needs.push(need.id);
    if (markers.has(node)) return { id, label, needs, marker: true };

    placeholders.check(node, label, work.shell, options.runsWorkflow === true);
    checkTask(node, work, options.runsWorkflow === true, report, options.missingWork);
    const phase = phases.get(node) ?? 1;
    const index = phaseSizes.get(phase) ?? 0;
    phaseSizes.set(phase, index + 1);
    return { id, label, needs, marker: false, phase, index, work };
  });
  const pools = readPools(graph, nodes, report);
  return pools.length > 0 ? { nodes, pools } : { nodes };
}
