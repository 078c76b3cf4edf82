// DOT text to a checked plan with phases, or to everything that is wrong with it.

import type { Findings, Place, Source } from "../text/diagnostic.ts";
import { checkTask } from "./attributes/check-task.ts";
import { readDefaults } from "./attributes/graph-defaults.ts";
import { Labels } from "./attributes/labels.ts";
import { warnOfExpansion, warnOfNoEffect } from "./attributes/no-effect.ts";
import { readPools } from "./attributes/pools.ts";
import { withPromptFile } from "./attributes/prompt-file.ts";
import { SettingsReader } from "./attributes/settings.ts";
import { warnOfUnknown } from "./attributes/unknown.ts";
import type { DotGraph } from "./dot/graph.ts";
import { attributeOf } from "./dot/graph.ts";
import { readDot } from "./dot/read-dot.ts";
import { FaultList, quoted } from "./faults.ts";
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
  /** The nodes that will not run, and so need no dotenv file. */
  readonly leftOut?: ((plan: Plan) => readonly string[]) | undefined;
}

interface Reading extends Findings {
  readonly plan: Plan | undefined;
  /** Where each node's `dotenv` is written, by its id. */
  readonly dotenvs: ReadonlyMap<string, Place>;
}

/** Never throws on bad input. There is a plan only when there are no errors. */
export function readPlan(source: Source, options: ReadOptions): Reading {
  const faults = new FaultList(source);
  const graph = readDot(faults);
  const plan = graph && planOf(graph, options, faults);
  const dotenvs = new Map<string, Place>();
  for (const node of graph?.nodes ?? []) {
    const written = attributeOf(node, "dotenv");
    if (written) dotenvs.set(node.id, { source, offset: written.valueOffset });
  }
  return { plan: faults.failed ? undefined : plan, dotenvs, ...faults.findings() };
}

function planOf(graph: DotGraph, asked: ReadOptions, faults: FaultList): Plan {
  const defaults = readDefaults(graph, faults);
  const options = { ...asked, input: { ...defaults?.input, ...asked.input } };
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
    if (work.interactive && work.tty === false && work.prompt !== undefined)
      faults.error({
        message: `${quoted(id)} is interactive, but has no terminal`,
        offset: attributeOf(node, "tty")?.offset,
        hint: "Give it tty=true.",
      });
    const phase = phases.get(node) ?? 1;
    const index = phaseSizes.get(phase) ?? 0;
    phaseSizes.set(phase, index + 1);
    return { id, ...names, needs, marker: false, phase, index, work };
  });
  warnOfNoEffect(graph, nodes, faults);
  const pools = readPools(graph, nodes, faults);
  warnOfExpansion(graph, faults);
  return { nodes, ...(pools.length > 0 && { pools }), ...(defaults && { defaults }) };
}
