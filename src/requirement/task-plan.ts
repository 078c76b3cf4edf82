// A requirement's unticked tasks as a plan: a chain of verified tasks.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskSettings } from "../plan/attributes/table.ts";
import type { Plan } from "../plan/plan.ts";
import { TeaError } from "../text/diagnostic.ts";
import type { Item } from "./checklist.ts";
import { noTestCommand, readConfig, testCommandOf } from "./config.ts";
import type { Requirement } from "./store.ts";

/** The prompts are values of the input, so that nothing in a task's text is taken for a placeholder. */
export function taskPlan(
  requirement: Requirement,
  open: readonly Item[],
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
  const promptOf = ({ text, details }: Item) =>
    [text, ...details, "", context, ...documents.map((path) => `Read ${path} first.`)].join("\n");
  const nodes = open.map(({ number: id, text: label }, place) => ({
    id,
    label,
    marker: false as const,
    phase: place + 1,
    index: 0,
    needs: open.slice(Math.max(0, place - 1), place).map(({ number }) => number),
    work: { ...settings, agent, test, prompt: `{{ ${id} }}` },
  }));
  return { plan: { nodes }, input: Object.fromEntries(open.map((item) => [item.number, promptOf(item)])) };
}
