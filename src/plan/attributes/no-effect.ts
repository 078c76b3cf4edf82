// Warns of tea's own attributes where they do nothing. What a node only inherits, and has no use for, is passed over.

import { PRESETS } from "../../text/presets.ts";
import { type Attribute, attributeOf, type DotGraph, type DotNode, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { isOnlyAGate, isSetUp, type PlanNode } from "../plan.ts";
import { GRAPHVIZ_ATTRIBUTES } from "./names.ts";
import { type AttributeName, rowOf, TASK_SETTINGS, type Work } from "./table.ts";
import { FOR_PRESETS, isTask, mayBePreset, WORKTREE_SETTINGS } from "./task-settings.ts";

type Reason = readonly [why: string, hint: string];

const ON_A_MARKER: Reason = ["is a marker", "Write it on each node that it is meant for, or give this one a command."];
const NOT_ON_A_GATE: readonly string[] = [
  ...TASK_SETTINGS.filter((name) => name !== "stall"),
  "executor",
  "slurm",
  "sources",
  "generates",
];
const ONLY_IN_A_TASK: readonly string[] = ["agent", "max_fixes", "allow_empty", "verdict"] satisfies AttributeName[];

function reasonOn(work: Work, name: string): Reason | undefined {
  if (name === "allow_empty" && work.foreach !== undefined) return undefined;
  if (isOnlyAGate(work) && NOT_ON_A_GATE.includes(name))
    return ["only asks a question", "Give it a command or a prompt, or write this on the node that does the work."];
  if (ONLY_IN_A_TASK.includes(name) && work.command !== undefined && !isTask(work))
    return ["is not a task", name === "agent" ? "Give it a prompt." : "Give it a test, or an agent and a prompt."];
  if (FOR_PRESETS.some((each) => each === name) && !mayBePreset(work))
    return ["has no preset agent", `Give agent one of these names alone: ${PRESETS.join(", ")}.`];
  if (WORKTREE_SETTINGS.some((each) => each === name) && work.sandbox !== "worktree")
    return ["has no worktree", "Give it sandbox=worktree."];
  if ((name === "protect" || name === "test_changes") && !isTask(work))
    return ["is not a task", "Give it a test, or sandbox=worktree."];
  if (/^(?:review_|max_reviews)/.test(name) && work.review === undefined)
    return ["has no review", "Give it review too."];
  if (name === "backlog_tag" && work.backlog === undefined) return ["has no backlog", "Give it backlog too."];
  if (name === "sources_env" && work.sources === undefined) return ["has no sources", "Give it sources too."];
  if (name === "refill" && !isSetUp(work))
    return ["is no set-up", "Write it on a service, or on a node with a teardown."];
  if (name === "stop_signal" && isTask(work)) return ["is a task", "Its steps get TERM. Trap that in the step."];
  if (name === "retry_delay" && !work.retries) return ["has no retries", "Give retries=N too."];
  if (name === "slurm" && work.executor === "local") return ["has executor=local", "Write executor=slurm."];
  return undefined;
}

/** `nodes` are those of the graph, in its order. */
export function warnOfNoEffect(graph: DotGraph, nodes: readonly PlanNode[], faults: FaultList): void {
  const used = new Set<Attribute | undefined>();
  const idle = new Map<Attribute, { id: string; reason: Reason }>();
  const defaultsOfJobs = new Set<DotNode["inherited"]>();
  nodes.forEach((node, index) => {
    const written = graph.nodes[index];
    if (!written) return;
    // Whatever else is written on a node with `plan` is an error.
    if (node.marker && node.plan !== undefined) {
      for (const attribute of written.own.values()) used.add(attribute);
      used.add(attributeOf(written, "plan"));
      return;
    }
    if (!node.marker) defaultsOfJobs.add(written.inherited);
    for (const attribute of written.own.values()) {
      const reason = node.marker ? ON_A_MARKER : reasonOn(node.work, attribute.name);
      // `model` is Graphviz's too, and is tea's only beside an agent.
      const isGraphvizs = GRAPHVIZ_ATTRIBUTES.has(attribute.name) && (node.marker || node.work.agent === undefined);
      // A marker's `when` is an error.
      if (!reason || isGraphvizs || (node.marker && attribute.name === "when")) used.add(attribute);
      else if (!idle.has(attribute)) idle.set(attribute, { id: node.id, reason });
    }
  });
  for (const defaults of defaultsOfJobs) for (const attribute of defaults.values()) used.add(attribute);

  for (const attribute of graph.nodeAttributes) {
    const { name, offset } = attribute;
    if (used.has(attribute) || !rowOf(name) || !isSet(attribute)) continue;
    const on = idle.get(attribute);
    if (on) {
      const [why, hint] = on.reason;
      faults.warn({ message: `${name} has no effect on ${quoted(on.id)}, which ${why}`, offset, hint });
    } else if (graph.defaults.has(attribute)) {
      const hint = "A default is for the nodes that are first mentioned after it, in its subgraph. Move it up.";
      faults.warn({ message: `This default ${name} reaches no node that runs`, offset, hint });
    } else if (graph.replaced.has(attribute)) {
      const hint = "Only the last one counts. Remove one, or give the nodes different ids.";
      faults.warn({ message: `This ${name} has no effect, since its node is given another later`, offset, hint });
    }
  }
}

/** `PATH=$PATH:bin` would leave the node without its programs. Single quotes say that the dollar sign is meant. */
export function warnOfExpansion(graph: DotGraph, faults: FaultList): void {
  for (const { name, value, valueOffset: offset } of graph.nodeAttributes) {
    const found = name === "env" && /(?<!\\)\$(\w+|\{\w+\})/.exec(value.replace(/'[^']*'/g, ""));
    if (!found) continue;
    const hint = "Set that variable in the command, or put the value in single quotes if this is meant.";
    faults.warn({ message: `${found[0]} is not expanded in env, and stays as written`, offset, hint });
  }
}
