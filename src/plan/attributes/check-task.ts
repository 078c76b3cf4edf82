// Refuses a node whose task lacks a step that it needs.

import { attributeOf, type DotNode } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { isOnlyAGate } from "../plan.ts";
import type { Work } from "./table.ts";
import { hasAgent, isTask, mayBePreset, presetFault, taskFault } from "./task-settings.ts";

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
