// Runs what a node does: code, an action, or steps, loops and fan-outs of those.
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../text/diagnostic.ts";
import type { Mapping } from "../text/exact-json.ts";
import { runAction } from "./actions/run-action.ts";
import { type Effect, runCode } from "./bodies/run-code.ts";
import { ExitRequest, WorkflowFailure } from "./failure.ts";
import type { Processes } from "./processes.ts";
import type { Scope } from "./template/template.ts";
import { bare, kindOf, type State } from "./values.ts";
import type { ActionBody, Body, FanOutBody, Workflow } from "./workflow.ts";

export interface BodyContext {
  readonly processes: Processes;
  readonly settings: Mapping;
  runSubgraph(workflow: Workflow, input: State): Promise<State>;
}

/** A branch's results would otherwise hold those of the fan-out before it, doubling the state on each round of a loop. */
export function withoutInheritedResults(final: State, initial: State): State {
  const { parallel_results, ...rest } = final;
  return isDeepStrictEqual(parallel_results, initial.parallel_results) ? rest : final;
}

async function useAction(body: ActionBody, scope: Scope, { settings, processes }: BodyContext): Promise<Effect> {
  const parameters = body.parameters(scope);
  const returned = await runAction(body.uses, parameters, settings, processes).catch((error) => {
    throw new WorkflowFailure(messageOf(error), body.place);
  });
  const { output } = body;
  const stored =
    output === undefined
      ? returned
      : typeof output === "string"
        ? { [output]: returned }
        : output({ ...scope, result: returned });
  return { state: { ...scope.state, ...stored }, result: { ...returned, ...stored } };
}

async function fanOut(body: FanOutBody, scope: Scope, context: BodyContext): Promise<Effect> {
  const items = bare(body.items(scope));
  if (!Array.isArray(items))
    throw new WorkflowFailure(`"items" must be a list, but it is ${kindOf(items)}`, body.place);
  const limit = Number(bare(body.maxConcurrency(scope)));
  if (!Number.isInteger(limit) || limit < 1)
    throw new WorkflowFailure('"max_concurrency" must be 1 or more', body.place);
  const results: Mapping[] = [];
  let exit: ExitRequest | undefined;
  let isStopped = false;

  const runBranch = async (item: unknown, index: number): Promise<Mapping> => {
    const startedAt = performance.now();
    const names = { [body.itemKey]: item, [body.indexKey]: index };
    let state = { ...scope.state, ...names };
    let error = isStopped ? "Not started, because an earlier branch failed" : null;
    try {
      if (!isStopped) state = (await runBody(body.branch, { ...scope, ...names, state }, context)).state;
    } catch (failure) {
      if (failure instanceof ExitRequest) exit ??= failure;
      else if (!(failure instanceof WorkflowFailure)) throw failure;
      error = failure.message;
      isStopped ||= body.failFast || exit !== undefined;
    }
    const timing_ms = Math.round(performance.now() - startedAt);
    return {
      branch: `${body.name}[${index}]`,
      success: error === null,
      state: withoutInheritedResults(state, scope.state),
      error,
      timing_ms,
    };
  };

  const queue = items.entries();
  const lane = async () => {
    for (const [index, item] of queue) results[index] = await runBranch(item, index);
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, lane));
  if (exit) throw exit;
  const result = { parallel_results: results, ...(body.outputKey && { [body.outputKey]: results }) };
  return { state: { ...scope.state, ...result }, result };
}

export async function runBody(body: Body, scope: Scope, context: BodyContext): Promise<Effect> {
  let effect: Effect = { state: scope.state, result: {} };
  const current = (): Scope => ({ ...scope, state: effect.state, parallel_results: effect.state.parallel_results });
  const then = async (next: Body) => {
    const { state, result } = await runBody(next, current(), context);
    effect = { state, result: { ...effect.result, ...result } };
  };
  switch (body.kind) {
    case "code":
      return runCode(body, current(), context.processes);
    case "action":
      return useAction(body, current(), context);
    case "fan_out":
      return fanOut(body, current(), context);
    case "subgraph": {
      const state = await context.runSubgraph(body.workflow, { ...scope.state, ...body.input(current()) });
      return { state, result: state };
    }
    case "steps":
      for (const step of body.steps) await then(step);
      return effect;
    case "loop":
      for (let round = 0; round < body.maxIterations && body.condition(current()); round++) await then(body.body);
      return effect;
  }
}
