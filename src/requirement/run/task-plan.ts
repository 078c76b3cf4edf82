// A requirement's unticked tasks as a plan: verified tasks, in the order of a backlog's checklist.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskSettings } from "../../plan/attributes/table.ts";
import { type ChecklistItem, parentsOf } from "../../plan/backlog/checklist.ts";
import { plainId } from "../../plan/backlog/item.ts";
import { inTurn, namedIn } from "../../plan/backlog/lists.ts";
import type { Plan } from "../../plan/plan.ts";
import { type Diagnostic, TeaError } from "../../text/diagnostic.ts";
import { noTestCommand, readConfig, testCommandOf } from "../store/config.ts";
import type { Requirement } from "../store/store.ts";

/** As listed, but each task after its sub-tasks. */
function inWorkingOrder(open: readonly ChecklistItem[]): ChecklistItem[] {
  const ordered: ChecklistItem[] = [];
  const waiting: ChecklistItem[] = [];
  for (const item of open) {
    const parents = parentsOf(item);
    ordered.push(...waiting.splice(waiting.filter((each) => parents.includes(each)).length).reverse());
    waiting.push(item);
  }
  return [...ordered, ...waiting.reverse()];
}

/** The prompts are values of the input, so that nothing in a task's text is taken for a placeholder. */
export function taskPlan(
  requirement: Requirement,
  tasks: readonly ChecklistItem[],
  settings: TaskSettings,
): { plan: Plan; input: Record<string, string>; warnings: Diagnostic[] } {
  const { root, folder, record } = requirement;
  const agent = settings.agent ?? readConfig(root).agent;
  if (agent === undefined) {
    const hint = `Give --agent CMD, set agent in .trae/workflow/config.yaml, or write ${join(folder, "plan.dot")}.`;
    throw new TeaError("There is no agent to do the tasks", { hint });
  }
  const test = testCommandOf(requirement);
  if (test === undefined) throw noTestCommand(requirement);
  const documents = ["spec.md", "design.md"].map((name) => join(folder, name)).filter(existsSync);
  const context = `This is one task of the requirement ${record.id}. Do only this one, and leave tasks.md as it is.`;
  const open = inWorkingOrder(tasks.filter(({ isTicked }) => !isTicked));
  const withParts = new Set(tasks.flatMap(({ parent }) => parent?.number ?? []));
  const promptOf = (item: ChecklistItem) =>
    [
      item.text,
      ...item.details,
      "",
      ...parentsOf(item).map(({ text, details }) => ["It is a part of:", text, ...details].join(" ")),
      ...(withParts.has(item.number) ? ["Its sub-tasks are done. Do what is left of it, if anything."] : []),
      context,
      ...documents.map((path) => `Read ${path} first.`),
    ].join("\n");
  const byId = new Map(tasks.flatMap((item) => (item.id ? [[plainId(item.id), item] as const] : [])));
  const [before, phases, sizes] = [inTurn(open), new Map<ChecklistItem, number>(), new Map<number, number>()];
  const needsOf = (item: ChecklistItem) => {
    const named = namedIn(item).map((id) => ({ id, other: byId.get(plainId(id)) }));
    for (const { id, other } of named)
      if (!other || !(other.isTicked || phases.has(other)))
        warnings.push({
          message: `"${item.text}" depends on ${id}, which is no task before it`,
          hint: "It does not wait for that.",
        });
    return [
      ...new Set([
        ...(before.get(item) ?? []),
        ...named.flatMap(({ other }) => (other && phases.has(other) ? other : [])),
      ]),
    ];
  };
  const warnings: Diagnostic[] = [];
  const placed = open.map((item) => {
    const needs = needsOf(item);
    const phase = needs.reduce((most, each) => Math.max(most, phases.get(each) ?? 0), 0) + 1;
    phases.set(item, phase);
    sizes.set(phase, (sizes.get(phase) ?? 0) + 1);
    return {
      id: item.number,
      label: item.text,
      phase,
      index: (sizes.get(phase) ?? 1) - 1,
      needs: needs.map(({ number }) => number),
    };
  });
  const nodes = placed.map(({ id, label, ...place }) => ({
    id,
    label,
    shown: label,
    marker: false as const,
    ...place,
    // Its sub-tasks may have left nothing to do.
    work: { ...settings, ...(withParts.has(id) && { allow_empty: true }), agent, test, prompt: `{{ ${id} }}` },
  }));
  return { plan: { nodes }, warnings, input: Object.fromEntries(open.map((item) => [item.number, promptOf(item)])) };
}
