// DOT text to a checked plan with phases, or to everything that is wrong with it.

import type { Source } from "../text/diagnostic.ts";
import { checkService, checkTask, EdgeConditions, readPools } from "./attributes/checks.ts";
import { checkDefault, readDefaults } from "./attributes/graph-defaults.ts";
import { Labels } from "./attributes/labels.ts";
import { warnOfExpansion, warnOfNoEffect } from "./attributes/no-effect.ts";
import { withPromptFile } from "./attributes/prompt-file.ts";
import { SettingsReader } from "./attributes/settings.ts";
import type { Work } from "./attributes/table.ts";
import { isTask, needsWorktree, withPresetFilled } from "./attributes/task-settings.ts";
import { warnOfUnknown } from "./attributes/unknown.ts";
import { BACKLOG_AXIS } from "./backlog/backlog.ts";
import { attributeOf, type DotGraph, type DotNode } from "./dot/graph.ts";
import { readDot } from "./dot/read-dot.ts";
import { FaultList, quoted } from "./faults.ts";
import { itemNamesIn } from "./foreach/axes.ts";
import { withFixedLists } from "./foreach/fixed-lists.ts";
import { usesNames } from "./foreach/instances.ts";
import { InnerFiles, type Reading } from "./inner/inner-files.ts";
import { InnerPlans } from "./inner/inner-plans.ts";
import { checkMarkers, isMarker, missingWork, warnOfBoxes } from "./markers.ts";
import { assignPhases } from "./phases.ts";
import { PlaceholderCheck } from "./placeholders/check.ts";
import { fillPlaceholders } from "./placeholders/placeholders.ts";
import { unusedValues } from "./placeholders/values.ts";
import type { Plan, PlanNode, ReadOptions } from "./plan.ts";

/** Never throws on bad input. There is a plan only when there are no errors. */
export function readPlan(source: Source, options: ReadOptions): Reading {
  const outermost: ForTasks = { into: options.into };
  const graphs: DotGraph[] = [];
  const read = (file: Source, asked: ReadOptions): Reading => {
    const faults = new FaultList(file);
    const graph = readDot(faults);
    if (graph) graphs.push(graph);
    return readFile(graph, faults, asked, files, outermost);
  };
  const files = new InnerFiles(source.name, (inner, setting) => read(inner, { ...options, ...setting, isInner: true }));
  const reading = read(source, options);
  if (reading.plan && options.setNames?.length && !options.runsWorkflow) {
    const attributes = graphs.flatMap((graph) => [
      ...graph.nodeAttributes,
      ...graph.otherAttributes.map(({ attribute }) => attribute),
    ]);
    const written = attributes.map(({ value }) => value);
    reading.warnings.unshift(...unusedValues(reading.plan, options.setNames, written));
  }
  return reading;
}

type ForTasks = { -readonly [Name in "into" | "setup" | "copy"]?: string | undefined };

/** On a run's own branch, a task's work would otherwise never be committed. */
function withTaskDefaults(work: Work, { into, setup, copy }: ForTasks, node: DotNode): Work {
  const isMeant = isTask(work) || node.own.has("review") || node.own.has("once");
  const sandbox =
    work.sandbox ?? ((into !== undefined && isTask(work)) || (isMeant && needsWorktree(work)) ? "worktree" : undefined);
  return sandbox === "worktree" ? { ...(setup && { setup }), ...(copy && { copy }), ...work, sandbox } : work;
}

/** The outermost plan fills `outermost` in, for the plans inside it. */
function readFile(
  graph: DotGraph | undefined,
  faults: FaultList,
  asked: ReadOptions,
  files: InnerFiles,
  outermost: ForTasks,
): Reading {
  const { source } = faults;
  const defaults = graph && readDefaults(graph, faults);
  const options = { ...asked, input: { ...defaults?.input, ...asked.input } };
  const { setup = outermost.setup, copy = outermost.copy } = defaults ?? {};
  if (!asked.isInner) Object.assign(outermost, { into: asked.into ?? defaults?.into, setup, copy });
  const forTasks = { into: outermost.into, setup, copy };
  const inner = graph && new InnerPlans(graph, options, files, faults);
  const plan = graph && inner && { ...planOf(graph, options, inner, faults, forTasks), ...(defaults && { defaults }) };
  if (graph && plan && !asked.isInner && !faults.failed) checkDefault(graph, plan, faults);
  const dotenvs = new Map(inner?.dotenvs);
  for (const node of graph?.nodes ?? []) {
    const written = attributeOf(node, "dotenv");
    if (written) dotenvs.set(node.id, { source, offset: written.valueOffset });
  }
  return { plan: faults.failed ? undefined : plan, dotenvs, ...faults.findings() };
}

function planOf(graph: DotGraph, options: ReadOptions, inner: InnerPlans, faults: FaultList, forTasks: ForTasks): Plan {
  const settings = new SettingsReader(graph, faults);
  const markers = new Set(graph.nodes.filter((node) => isMarker(node, options.runsWorkflow)));
  for (const node of inner.references.keys()) markers.delete(node);
  if (options.runsWorkflow) warnOfBoxes(markers, faults);
  const jobs = graph.nodes.filter((node) => !markers.has(node) && !inner.references.has(node));
  warnOfUnknown(graph, checkMarkers(markers, settings.nearMisses, faults), faults);
  const hasAllWork = options.runsWorkflow && jobs.length > 0;
  for (const fault of hasAllWork ? [] : missingWork(jobs, graph.nodes, settings.nearMisses))
    faults[options.missingWork](fault);

  const phases = assignPhases(graph.nodes, markers, faults);
  const phaseSizes = new Map<number, number>();
  const checks = new Map<string | undefined, PlaceholderCheck>();
  const labels = new Labels(graph.name, faults);
  const conditions = new EdgeConditions(faults);
  const ids = new Set(graph.nodes.map(({ id }) => id));
  const nodes = graph.nodes.map((node): PlanNode => {
    const { id } = node;
    const { label: written, plan, ...given } = settings.of(node);
    const names = labels.of(node, written);
    const needs: string[] = [];
    for (const need of node.needs.keys()) needs.push(need.id);
    const on = conditions.into(node, markers.has(node) && !inner.nodes.has(node));
    if (inner.nodes.has(node) || inner.references.has(node)) inner.handDown(node, on, given);
    if (markers.has(node) || inner.references.has(node)) return { id, ...names, needs, marker: true };
    if (inner.nodes.has(node)) return { id, ...names, needs, marker: true, plan, description: given.description };

    if (given.backlog !== undefined && (given.foreach ?? given.prompt_file) !== undefined)
      faults.error({
        message: `${quoted(id)} has a backlog, and so can have no ${given.foreach ? "foreach" : "prompt_file"}`,
        offset: attributeOf(node, "backlog")?.offset,
        hint: "Its items are its list and its prompts. Words for all of them go in prompt.",
      });
    const listed: Work =
      given.backlog === undefined
        ? given
        : { prompt: "", once: true, sandbox: "worktree", ...given, foreach: BACKLOG_AXIS };
    const named = withPresetFilled(listed, (text) =>
      usesNames(text, itemNamesIn(listed.foreach))
        ? text
        : fillPlaceholders(text, options, { id, label: names.label }).script,
    );
    const work = withTaskDefaults(
      withPromptFile(node, names.label, named, { ...options, into: forTasks.into }, faults),
      forTasks,
      node,
    );
    const placeholders =
      checks.get(work.foreach) ??
      new PlaceholderCheck(options.input, graph.nodes, faults, inner, itemNamesIn(work.foreach));
    checks.set(work.foreach, placeholders);
    placeholders.check(node, names.label, work.shell, options.runsWorkflow === true);
    checkTask(node, work, options.runsWorkflow === true, faults, options.missingWork);
    checkService(node, work, (other) => ids.has(other), faults);
    if (work.interactive && work.tty === false && work.prompt !== undefined)
      faults.error({
        message: `${quoted(id)} is interactive, but has no terminal`,
        offset: attributeOf(node, "tty")?.offset,
        hint: "Give it tty=true.",
      });
    const phase = phases.get(node) ?? 1;
    const index = phaseSizes.get(phase) ?? 0;
    phaseSizes.set(phase, index + 1);
    return { id, ...names, needs, marker: false, phase, index, work, ...(on.length > 0 && { on }) };
  });
  warnOfNoEffect(graph, nodes, faults);
  const all = inner.flattened(nodes);
  const pools = inner.poolsWith(readPools(graph, all, faults));
  warnOfExpansion(graph, faults);
  const plan = { nodes: all, ...(pools.length > 0 && { pools }) };
  return faults.failed || options.isInner ? plan : withFixedLists(plan, graph, options, faults);
}
