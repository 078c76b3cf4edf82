// Runs what a node does: code, an action, or steps, loops and fan-outs of those.
import { messageOf } from "../text/diagnostic.ts";
import { type Mapping, mergeMappings } from "../text/formats/exact-json.ts";
import { runAction } from "./actions/run-action.ts";
import { type Effect, runCode } from "./bodies/run-code.ts";
import { type Warn, WorkflowFailure } from "./failure.ts";
import { fanOut } from "./fan-out.ts";
import type { Processes } from "./processes.ts";
import type { TemplateScope } from "./template/template.ts";
import { OTHER_PROGRAM, Unsupported } from "./unsupported.ts";
import type { State } from "./values.ts";
import type { Variables } from "./variables.ts";
import type { ActionBody, Body, Workflow } from "./workflow.ts";

export interface BodyContext {
  readonly processes: Processes;
  readonly settings: Mapping;
  readonly variables: Variables;
  readonly warn: Warn;
  runSubgraph(workflow: Workflow, input: State): Promise<State>;
}

async function useAction(body: ActionBody, scope: TemplateScope, { settings, processes }: BodyContext) {
  const returned = await runAction(body, body.parameters(scope), settings, processes).catch((error) => {
    throw new WorkflowFailure(messageOf(error), body.place, error instanceof Unsupported ? OTHER_PROGRAM : undefined);
  });
  const { output } = body;
  if (output === undefined) return { returned, stored: returned };
  const stored = typeof output === "string" ? { [output]: returned } : output({ ...scope, result: returned });
  return { returned, stored };
}

function upToDate(scope: TemplateScope, state: State, { variables }: BodyContext): TemplateScope {
  return { ...scope, state, parallel_results: state.parallel_results, variables: variables.current };
}

/** The entry of an action holds only what that stored, so a key that it lacks is not answered by the state before it. */
async function runBranch(body: Body, scope: TemplateScope, context: BodyContext): Promise<State> {
  if (body.kind !== "action") return (await runBody(body, scope, context)).state;
  return (await useAction(body, upToDate(scope, scope.state, context), context)).stored;
}

export async function runBody(body: Body, scope: TemplateScope, context: BodyContext): Promise<Effect> {
  let effect: Effect = { state: scope.state, result: {} };
  const current = () => upToDate(scope, effect.state, context);
  const then = async (next: Body) => {
    const { state, result } = await runBody(next, current(), context);
    effect = { state, result: mergeMappings(effect.result, result) };
  };
  switch (body.kind) {
    case "code":
      return context.variables.inTurn(body, () => runCode(body, current(), context));
    case "action": {
      const { returned, stored } = await useAction(body, current(), context);
      return { state: mergeMappings(scope.state, stored), result: mergeMappings(returned, stored) };
    }
    case "fan_out":
      return fanOut(body, current(), context.warn, (branch) => runBranch(body.branch, branch, context));
    case "subgraph": {
      const state = await context.runSubgraph(body.workflow, body.input(current()));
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
