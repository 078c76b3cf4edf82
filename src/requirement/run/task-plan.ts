// A requirement's unticked tasks as a plan: a chain of verified tasks.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskSettings } from "../../plan/attributes/table.ts";
import type { Plan } from "../../plan/plan.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { Item } from "../store/checklist.ts";
import { parentsOf } from "../store/checklist.ts";
import { noTestCommand, readConfig, testCommandOf } from "../store/config.ts";
import type { Requirement } from "../store/store.ts";

/** As listed, but each task after its sub-tasks. */
function inWorkingOrder(open: readonly Item[]): Item[] {
  const ordered: Item[] = [];
  const waiting: Item[] = [];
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
  tasks: readonly Item[],
  settings: TaskSettings,
): { plan: Plan; input: Record<string, string> } {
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
  const promptOf = (item: Item) =>
    [
      item.text,
      ...item.details,
      "",
      ...parentsOf(item).map(({ text, details }) => ["It is a part of:", text, ...details].join(" ")),
      ...(withParts.has(item.number) ? ["Its sub-tasks are done. Do what is left of it, if anything."] : []),
      context,
      ...documents.map((path) => `Read ${path} first.`),
    ].join("\n");
  const nodes = open.map(({ number: id, text: label }, place) => ({
    id,
    label,
    shown: label,
    marker: false as const,
    phase: place + 1,
    index: 0,
    needs: open.slice(Math.max(0, place - 1), place).map(({ number }) => number),
    // Its sub-tasks may have left nothing to do.
    work: { ...settings, ...(withParts.has(id) && { allow_empty: true }), agent, test, prompt: `{{ ${id} }}` },
  }));
  return { plan: { nodes }, input: Object.fromEntries(open.map((item) => [item.number, promptOf(item)])) };
}
