// What cannot be told from one attribute alone: services, tasks, the `on` of edges, and pools.

import { nearName } from "../../text/near-name.ts";
import { type Attribute, attributeOf, type DotGraph, type DotNode, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { type EdgeCondition, isOnlyAGate, type PlanNode, type Pool } from "../plan.ts";
import { teardownId } from "../teardowns.ts";
import type { Work } from "./table.ts";
import { hasAgent, isTask, mayBePreset, presetFault, taskFault } from "./task-settings.ts";
import { oneOf, yesOrNo } from "./value-types.ts";

// Refuses what makes no sense beside `service`, `ready`, `teardown` and `slots`.

const OF_FILES = ["sources", "generates"];

export function checkService(node: DotNode, work: Work, isTaken: (id: string) => boolean, faults: FaultList): void {
  const refuse = (name: string, why: string, hint: string) =>
    faults.error({ message: `${quoted(node.id)} ${why}`, offset: attributeOf(node, name)?.offset, hint });
  const files = OF_FILES.find((name) => attributeOf(node, name));
  if (work.service) {
    const split = "Do that work in a node before it.";
    if (attributeOf(node, "generates"))
      refuse("generates", "is a service, which is never up to date, so it cannot have generates", split);
    if (work.sandbox === "worktree")
      refuse("sandbox", "is a service, which has no work to merge, so it cannot have a worktree", split);
    else if (isTask(work)) refuse("service", "is a task, which must end, so it cannot be a service", split);
    if (isOnlyAGate(work)) refuse("service", "only asks a question, so it cannot be a service", "Give it a command.");
    if (work.executor === "slurm")
      refuse("executor", "is a service, which runs on this machine", "Give it executor=local.");
  }
  for (const name of ["ready", "ready_log"] as const) {
    if (!work.service && work[name] !== undefined && node.own.has(name))
      refuse(name, `has ${name}, but is not a service`, "Give it service=true.");
  }
  if (work.teardown === undefined) return;
  if (files && !work.service)
    refuse(files, `has a teardown, which undoes its work, so it cannot have ${files}`, "Split it into two nodes.");
  if (isTaken(teardownId(node.id)))
    refuse("teardown", `needs the id ${quoted(teardownId(node.id))} for its teardown`, "Rename the other node.");
}

// Refuses a node whose task lacks a step that it needs.

export function checkTask(
  node: DotNode,
  written: Work,
  runsWorkflow: boolean,
  faults: FaultList,
  missing: "error" | "warn",
): void {
  if (
    isOnlyAGate(written) ||
    (!isTask(written) && (written.agent ?? written.max_fixes ?? written.sandbox) === undefined)
  )
    return;
  // What a node only inherits, and has no use for, is passed over.
  const verdict = node.own.has("verdict") && written.verdict === true;
  const isUsed = written.sandbox === "worktree";
  const [review, once] = [
    isUsed || node.own.has("review") ? written.review : undefined,
    (isUsed || node.own.has("once")) && written.once === true,
  ];
  const work = { ...written, verdict, review, once, ...(runsWorkflow && { command: "workflow" }) };
  const fault = taskFault(work, (setting) => setting);
  const name = `The task ${quoted(node.id)}`;
  const unkept = presetFault(work, (setting) => setting);
  if (unkept) {
    const offset = attributeOf(node, unkept.setting)?.offset;
    faults[node.own.has(unkept.setting) || unkept.setting === "budget" ? "error" : "warn"]({
      ...unkept,
      message: `${name} ${unkept.message}`,
      offset,
    });
  }
  if (node.own.has("budget") && hasAgent(work) && !mayBePreset(work))
    faults.error({
      message: `${name} has a budget, but tea cannot see what a shell command spends`,
      offset: attributeOf(node, "budget")?.offset,
      hint: "Make its agent a preset, or take the budget away.",
    });
  if (fault) {
    const offset = node.own.get(fault.setting)?.offset ?? node.offset;
    faults[missing]({ message: `${name} ${fault.message}`, offset, hint: fault.hint });
  } else if (work.prompt !== undefined && work.agent === undefined) {
    const offset = attributeOf(node, "prompt")?.offset;
    faults.warn({ message: `${name} has a prompt, but no agent to give it to`, offset, hint: "Give agent." });
  } else if (
    (work.command ?? work.test ?? work.strategy ?? work.review) === undefined &&
    work.permissions !== "read" &&
    !written.verdict
  ) {
    const offset = attributeOf(node, "prompt")?.offset;
    faults.warn({
      message: `${name} is not verified: the agent's exit code decides`,
      offset,
      hint: "Give test, or strategy=manual.",
      isHarmless: true,
    });
  }
}

// Reads `on`, which says after which ending of its tail an edge lets its head run.

const ON = oneOf(["success", "failure", "always"]);

export class EdgeConditions {
  private readonly refused = new Set<Attribute>();

  constructor(private readonly faults: FaultList) {}

  /** Edges with `success`, which is the default, are left out. */
  into(head: DotNode, isMarker: boolean): EdgeCondition[] {
    return [...(head.on ?? [])].flatMap(([tail, written]): EdgeCondition[] => {
      const kinds = new Set(written.map((attribute) => this.read(attribute)));
      const [kind] = kinds;
      const attribute = written.findLast((each) => each !== undefined);
      if (!kind || !attribute || kinds.has(undefined)) return [];
      const edge = `${quoted(tail.id)} -> ${quoted(head.id)}`;
      if (kinds.size > 1)
        this.refuse(attribute, `The edge ${edge} is written twice, with different on`, "Keep one, or use on=always.");
      if (kind === "success") return [];
      if (isMarker)
        this.refuse(
          attribute,
          `The edge ${edge} has on, but leads to a marker`,
          "Write it on an edge to a node that runs.",
        );
      if (kind === "failure" && yesOrNo.parse(attributeOf(tail, "service")?.value ?? ""))
        this.refuse(
          attribute,
          `The edge ${edge} waits for a service to fail, but a service runs until its descendants have ended`,
          "Use a teardown, or an edge from a node that uses the service.",
        );
      return [[tail.id, kind]];
    });
  }

  private read(attribute: Attribute | undefined): ReturnType<typeof ON.parse> {
    if (!attribute || !isSet(attribute)) return "success";
    const kind = ON.parse(attribute.value);
    if (!kind) this.refuse(attribute, `on=${quoted(attribute.value)} is not ${ON.expected}`, ON.hint);
    return kind;
  }

  private refuse(attribute: Attribute, message: string, hint: string): void {
    if (!this.refused.has(attribute)) this.faults.error({ message, offset: attribute.valueOffset, hint });
    this.refused.add(attribute);
  }
}

// Reads the graph's `pools="db=2, gpu=4"`.

export function readPools(graph: DotGraph, nodes: readonly PlanNode[], faults: FaultList): Pool[] {
  const lists = graph.otherAttributes.filter(({ owner, attribute }) => owner === "graph" && attribute.name === "pools");
  const written = lists.pop();
  if (!written) return [];
  for (const { attribute } of lists) {
    if (!isSet(attribute) || attribute.value === written.attribute.value) continue;
    const hint = 'Only the last one counts. Write one list, as in pools="db=2, gpu=4".';
    faults.warn({ message: "These pools have no effect, since others follow", offset: attribute.offset, hint });
  }
  const { value, valueOffset: offset } = written.attribute;
  const used = new Set(nodes.flatMap((node) => (node.marker ? [] : (node.work.pool ?? []))));
  const pools = new Map<string, Pool>();
  for (const entry of value.replace(/\s*=\s*/g, "=").match(/[^\s,;]+/g) ?? []) {
    const [, name, size] = /^([^=]+)=(0*[1-9]\d{0,8})$/.exec(entry) ?? [];
    if (name === undefined) {
      const hint = 'Give each pool a size of 1 or more, as in pools="db=2, gpu=4".';
      faults.error({ message: `${quoted(entry)} is not a pool with its size`, offset, hint });
    } else if (pools.has(name)) {
      faults.error({ message: `The pool ${quoted(name)} is given two sizes`, offset, hint: "Keep one." });
    } else {
      pools.set(name, { name, size: Number(size) });
      if (used.has(name)) continue;
      const near = nearName(name, used);
      const hint = near ? `Did you mean ${quoted(near)}?` : `Put nodes in it with pool=${quoted(name)}.`;
      faults.warn({ message: `No node is in the pool ${quoted(name)}`, offset, hint });
    }
  }
  return [...pools.values()];
}
