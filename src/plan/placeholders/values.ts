// Holds a whole plan to the values that a run is given: none may be missing, and none may be given in vain.

import type { Diagnostic } from "../../text/diagnostic.ts";
import { nearName } from "../../text/near-name.ts";
import { PLACEHOLDER } from "../../text/shell/slots.ts";
import { itemNamesIn } from "../foreach/axes.ts";
import { scopeOf } from "../inner/scope.ts";
import { type Job, jobsOf, type Plan, shellTextsOf } from "../plan.ts";
import { type Input, readDirectly } from "./placeholders.ts";

/** Those of the warnings that are about a placeholder in the shell text or the `env` of a node that is to run. */
export function unfilledFor(plan: Plan, leftOut: readonly string[], given: Input, warnings: readonly Diagnostic[]) {
  const [out, input] = [new Set(leftOut), { ...plan.defaults?.input, ...given }];
  const byText = new Map<string, Job[]>();
  for (const job of jobsOf(plan).filter(({ id }) => !out.has(id)))
    for (const text of [...shellTextsOf(job.work), job.work.env ?? ""])
      if (!byText.get(text)?.push(job)) byText.set(text, [job]);
  // Nodes may inherit one text, whose name is an item in only some of them.
  const lacks = (job: Job, name: string) =>
    !Object.hasOwn(scopeOf(job, { input }).input, name) && !itemNamesIn(job.work.foreach).includes(name);
  return warnings.filter(
    ({ unfilled }) => unfilled && byText.get(unfilled.text)?.some((job) => lacks(job, unfilled.name)),
  );
}

/** Else a typo in `--set` would deploy to the default in silence. `written` are the values of all attributes. */
export function unusedValues(plan: Plan, names: readonly string[], written: Iterable<string>): Diagnostic[] {
  const prompts = jobsOf(plan).filter(({ work }) => work.prompt_file !== undefined);
  // A prompt that has not been read yet may use any of them.
  if (prompts.some(({ work }) => work.foreach !== undefined || work.prompt === work.prompt_file?.trim())) return [];
  const given = { input: Object.fromEntries(names.map((name) => [name, ""])) };
  const used = new Set<string>();
  for (const text of [...written, ...prompts.map(({ work }) => work.prompt ?? "")]) {
    for (const [, name = ""] of text.matchAll(PLACEHOLDER)) used.add(name.trim());
    for (const name of readDirectly(text, given).keys()) used.add(name);
  }
  return names.flatMap((name) => {
    if (used.has(name)) return [];
    const near = nearName(name, used);
    const hint = near ? `Did you mean ${near}?` : `A node gets it only as {{ ${name} }}. For a variable, use env.`;
    return { message: `Nothing in the plan uses --set ${name}`, hint };
  });
}
