// Which of the values that a plan's nodes are given are secrets.

import { addedVariables } from "../plan/dotenv.ts";
import { scopeOf } from "../plan/inner/scope.ts";
import { fillPlaceholders, type Input } from "../plan/placeholders/placeholders.ts";
import { jobsOf, type Plan } from "../plan/plan.ts";
import type { Environment } from "../system/processes/environment.ts";
import { learnVariables } from "../system/secret-variables.ts";
import { orFault, TeaError } from "../text/diagnostic.ts";
import { isMapping } from "../text/formats/exact-json.ts";
import { splitWords } from "../text/shell/words.ts";

const OUTPUT = /\{\{[^{}]*\.([^{}.\s]+)\s*\}\}/g;

/** The keys of outputs that some node's `env` takes, each with that variable. */
const passedOn = new Map<string, { key: string; name: string; isNamed: boolean }>();

/** Those of `env`, `dotenv`, `secrets` and the run's values, as far as they can be told before a node starts. */
export function learnSecretsOfPlan(
  plan: Plan,
  input: Input,
  start: Parameters<typeof addedVariables>[2],
  environment: Environment,
): void {
  const seen = new Set<string>();
  const named = new Set<string>();
  for (const job of jobsOf(plan)) {
    const { env, dotenv, secrets = "", cwd } = job.work;
    if (job.instance) learnVariables(Object.fromEntries(job.instance.values), splitWords(secrets) ?? []);
    if ((env ?? dotenv) === undefined && secrets === "") continue;
    const fill = (text: string) => fillPlaceholders(text, scopeOf(job, { input }), job).script;
    const key = JSON.stringify([fill(`${env} ${dotenv}`), secrets, dotenv && cwd, job.origin?.file]);
    if (seen.has(key)) continue;
    seen.add(key);
    const names = splitWords(secrets) ?? [];
    for (const name of names) named.add(name);
    const added = orFault(() => addedVariables(environment, job, start, fill));
    if (added instanceof TeaError) continue;
    for (const each of [added.env, added.dotenv]) learnVariables(each, names);
    for (const [name, value = ""] of Object.entries(added.env))
      for (const [, key = ""] of value.matchAll(OUTPUT))
        passedOn.set(`${key} ${name}`, { key, name, isNamed: names.includes(name) });
  }
  learnVariables(environment, [...named]);
  for (const [name, value] of textsIn(input, "")) learnVariables({ [name]: value }, [...named]);
}

/** Each with the key under which it stands, at any depth. */
function textsIn(value: unknown, key: string): [string, string][] {
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, key));
  if (isMapping(value)) return Object.entries(value).flatMap(([name, item]) => textsIn(item, name));
  return typeof value === "string" ? [[key, value]] : [];
}

/** An output is a secret by its own name, or by that of a variable in which a later node gets it. */
export function learnSecretsOfOutputs(outputs: readonly (readonly [string, string])[]): void {
  const values = new Map(outputs);
  learnVariables(Object.fromEntries(outputs));
  for (const { key, name, isNamed } of passedOn.values())
    if (values.has(key)) learnVariables({ [name]: values.get(key) }, isNamed ? [name] : []);
}
