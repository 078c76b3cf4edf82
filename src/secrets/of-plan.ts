// Which of the values that a plan's nodes are given are secrets.

import { addedVariables } from "../plan/dotenv.ts";
import { scopeOf } from "../plan/inner/scope.ts";
import { fillPlaceholders, type Input } from "../plan/placeholders/placeholders.ts";
import { jobsOf, type Plan } from "../plan/plan.ts";
import type { Environment } from "../system/processes/environment.ts";
import { orFault, TeaError } from "../text/diagnostic.ts";
import { splitWords } from "../text/shell/words.ts";
import { learnVariables } from "./variables.ts";

/** Those of `env`, `dotenv`, `secrets` and the run's values, as far as they can be told before a node starts. */
export function learnSecretsOfPlan(
  plan: Plan,
  input: Input,
  start: Parameters<typeof addedVariables>[2],
  environment: Environment,
): void {
  const seen = new Set<string>();
  const values = Object.fromEntries(
    Object.entries(input).flatMap(([name, value]) => (typeof value === "string" ? [[name, value]] : [])),
  );
  const named = new Set<string>();
  for (const job of jobsOf(plan)) {
    const { env, dotenv, secrets = "", cwd } = job.work;
    if ((env ?? dotenv) === undefined && secrets === "") continue;
    const fill = (text: string) => fillPlaceholders(text, scopeOf(job, { input }), job).script;
    const key = JSON.stringify([fill(`${env} ${dotenv}`), secrets, dotenv && cwd, job.origin?.file]);
    if (seen.has(key)) continue;
    seen.add(key);
    const names = splitWords(secrets) ?? [];
    for (const name of names) named.add(name);
    const added = orFault(() => addedVariables(environment, job, start, fill));
    if (!(added instanceof TeaError)) for (const each of [added.env, added.dotenv]) learnVariables(each, names);
  }
  for (const each of [environment, values]) learnVariables(each, [...named]);
}
