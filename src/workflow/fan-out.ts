// A `dynamic_parallel`: one branch for each item, and an entry for each branch.
import { isDeepStrictEqual } from "node:util";
import { entriesOf, isMapping, type Mapping, mappingOf, mergeMappings } from "../text/formats/exact-json.ts";
import type { Effect } from "./bodies/run-code.ts";
import { ExitRequest, type Warn, WorkflowFailure } from "./failure.ts";
import { PythonObject } from "./python/stored.ts";
import type { TemplateScope } from "./template/template.ts";
import { bare, kindOf, type State } from "./values.ts";
import { DEFAULT_CONCURRENCY, type FanOutBody } from "./workflow.ts";

/** A branch's results would otherwise hold those of the fan-out before it, doubling the state on each round of a loop. */
export function withoutInheritedResults(final: State, initial: State): State {
  if (!isDeepStrictEqual(final.parallel_results, initial.parallel_results)) return final;
  return mappingOf(entriesOf(final).filter(([key]) => key !== "parallel_results"));
}

/** As Python goes through it: a mapping gives its keys. None gives no items. */
function itemsOf(body: FanOutBody, scope: TemplateScope, warn: Warn): readonly unknown[] {
  const given = body.items(scope);
  if (given instanceof PythonObject && given.facts.keys) return given.facts.keys;
  const items = bare(given);
  if (items === null) {
    const hint = "Is the key misspelt, or not set yet? Where that is meant, add | default([], true).";
    warn({ message: `"${body.name}" runs no branch, because its "items" is none`, place: body.place, hint });
    return [];
  }
  if (Array.isArray(items)) return items;
  if (isMapping(items)) return entriesOf(items).map(([key]) => key);
  throw new WorkflowFailure(`"items" must be a list, but it is ${kindOf(items)}`, body.place);
}

export async function fanOut(
  body: FanOutBody,
  scope: TemplateScope,
  warn: Warn,
  run: (branch: TemplateScope) => Promise<State>,
): Promise<Effect> {
  const items = itemsOf(body, scope, warn);
  const limit = Number(bare(body.maxConcurrency(scope)) ?? DEFAULT_CONCURRENCY);
  if (!Number.isInteger(limit) || limit < 1)
    throw new WorkflowFailure('"max_concurrency" must be 1 or more', body.place);
  const results: Mapping[] = [];
  let exit: ExitRequest | undefined;
  let isStopped = false;

  const runBranch = async (item: unknown, index: number): Promise<Mapping> => {
    const startedAt = performance.now();
    const names = { [body.itemKey]: item, [body.indexKey]: index };
    let state: State = {};
    let error = isStopped ? "Not started, because an earlier branch failed" : null;
    try {
      if (!isStopped) state = await run({ ...scope, ...names, state: mergeMappings(scope.state, names) });
    } catch (failure) {
      if (failure instanceof ExitRequest) exit ??= failure;
      else if (!(failure instanceof WorkflowFailure)) throw failure;
      error = failure.reason ?? failure.message;
      isStopped ||= body.failFast || exit !== undefined;
    }
    return {
      branch: `${body.name}[${index}]`,
      success: error === null,
      state: mergeMappings(withoutInheritedResults(state, scope.state), names),
      error,
      timing_ms: Math.round(performance.now() - startedAt),
    };
  };

  const queue = items.entries();
  const lane = async () => {
    for (const [index, item] of queue) results[index] = await runBranch(item, index);
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, lane));
  if (exit) throw exit;
  const result = { parallel_results: results, ...(body.outputKey && { [body.outputKey]: results }) };
  return { state: mergeMappings(scope.state, result), result };
}
