// Which of the values that a plan's nodes are given are secrets.

import { addedVariables } from "../plan/dotenv.ts";
import { axesIn } from "../plan/foreach/axes.ts";
import type { Item } from "../plan/foreach/instances.ts";
import { secretNamesIn } from "../plan/foreach/items.ts";
import { scopeOf } from "../plan/inner/scope.ts";
import { fillPlaceholders, type Input } from "../plan/placeholders/placeholders.ts";
import { jobsOf, type Plan } from "../plan/plan.ts";
import type { Environment } from "../system/processes/environment.ts";
import { learnVariables } from "../system/secret-variables.ts";
import { orFault, TeaError } from "../text/diagnostic.ts";
import { isMapping } from "../text/formats/exact-json.ts";
import { splitWords } from "../text/shell/words.ts";

const OUTPUT = /\{\{[^{}]*\.([^{}.\s]+)\s*\}\}/g;

/** The keys of outputs that some node's `env` or `foreach` takes, each with the name that it gets there. */
const passedOn = new Map<string, { key: string; name: string; isNamed: boolean; isList?: true }>();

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
    const { env, dotenv, secrets = "", cwd, foreach } = job.work;
    if (job.instance) learnSecretsOfItem(job.instance, secretNamesIn(plan));
    for (const { name, parts } of (foreach && axesIn(foreach)) || [])
      for (const key of parts.flatMap((part) => ("list" in part ? part.list.split(".").slice(-1) : [])))
        passedOn.set(`${key} [${name}]`, { key, name, isNamed: secretNamesIn(plan).includes(name), isList: true });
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

export function learnSecretsOfItem({ values, names }: Item, named: readonly string[] = []): void {
  const hidden = values.flatMap(([name, value], index) => (names && names[index] !== value ? name : []));
  learnVariables(Object.fromEntries(values), [...named, ...hidden]);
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
  for (const { key, name, isNamed, isList } of passedOn.values()) {
    const value = values.get(key);
    for (const each of value === undefined ? [] : isList ? value.split(/[\s",[\]]+/) : [value])
      learnVariables({ [name]: each }, isNamed ? [name] : []);
  }
}
