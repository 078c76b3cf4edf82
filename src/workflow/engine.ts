// Walks a workflow from node to node. It knows no plan, no tmux and no display.
import { setImmediate as yieldToSignals } from "node:timers/promises";
import { type Mapping, mergeMappings } from "../text/formats/exact-json.ts";
import { type Warn, WorkflowFailure } from "./failure.ts";
import { withoutInheritedResults } from "./fan-out.ts";
import type { Processes } from "./processes.ts";
import { type BodyContext, runBody } from "./run-body.ts";
import type { TemplateScope } from "./template/template.ts";
import type { State } from "./values.ts";
import { Variables } from "./variables.ts";
import { END, type Route, START, type Workflow } from "./workflow.ts";

export interface EngineOptions {
  readonly processes: Processes;
  readonly maxSteps: number;
  readonly warn: Warn;
  readonly onNodeStart?: (node: string) => void;
  readonly onNodeComplete?: (node: string, state: State) => void;
}

/** Where a parallel branch ends. */
interface Branch {
  readonly fanIn: string;
  readonly siblings: ReadonlySet<string>;
}

class Walk {
  private readonly names: Mapping;
  private readonly context: BodyContext;
  private steps = 0;

  constructor(
    private readonly workflow: Workflow,
    input: State,
    private readonly options: EngineOptions,
    variablesOf: Map<Workflow, Variables>,
  ) {
    const { settings, data } = workflow;
    const { processes, maxSteps, warn } = options;
    const variables = variablesOf.get(workflow) ?? new Variables(workflow.variables);
    variablesOf.set(workflow, variables);
    this.names = { settings, data, input, env: { ...process.env } };
    this.context = {
      processes,
      settings,
      variables,
      warn,
      runSubgraph: (inner, state) => runWorkflow(inner, state, { processes, maxSteps, warn }, variablesOf),
    };
  }

  async from(first: string, initial: State, branch?: Branch): Promise<State> {
    let state = initial;
    for (let node = first; node !== END && node !== branch?.fanIn; ) {
      try {
        let result: Mapping = {};
        if (node !== START) ({ state, result } = await this.runNode(node, state));
        const routes = this.routesFrom(node, { ...this.scope(state), result });
        const [{ to, fanIn, isImplicit }] = routes;
        if (fanIn !== undefined)
          state = mergeMappings(state, { parallel_results: await this.inParallel(routes, fanIn, state) });
        // The next node in the list may be another branch, which is running already.
        node = fanIn ?? (isImplicit && branch?.siblings.has(to) ? END : to);
      } catch (error) {
        if (error instanceof WorkflowFailure) error.node ??= node;
        throw error;
      }
    }
    return state;
  }

  private scope(state: State): TemplateScope {
    return {
      ...this.names,
      variables: this.context.variables.current,
      state,
      parallel_results: state.parallel_results,
    };
  }

  private async runNode(node: string, state: State) {
    const { maxSteps, processes, onNodeStart, onNodeComplete } = this.options;
    await yieldToSignals();
    processes.requireRunning();
    if (++this.steps > maxSteps) {
      const hint = "If the workflow really needs more, raise the limit with --max-steps.";
      throw new WorkflowFailure(
        `Stopped at the limit of ${maxSteps} steps`,
        this.workflow.routes.get(node)?.[0]?.place,
        hint,
      );
    }
    onNodeStart?.(node);
    const effect = await runBody(
      this.workflow.nodes.get(node) ?? { kind: "steps", steps: [] },
      this.scope(state),
      this.context,
    );
    onNodeComplete?.(node, effect.state);
    return effect;
  }

  /** Every parallel edge that holds, or else the first other way that does. */
  private routesFrom(node: string, scope: TemplateScope): [Route, ...Route[]] {
    const routes = this.workflow.routes.get(node) ?? [];
    const holds = ({ condition }: Route) => condition?.(scope) ?? true;
    const [first = routes.find((route) => route.fanIn === undefined && holds(route)), ...others] = routes.filter(
      (route) => route.fanIn !== undefined && holds(route),
    );
    if (first) return [first, ...others];
    throw new WorkflowFailure(
      `No condition on the ways out of "${node}" is true`,
      routes[0]?.place,
      "End them with one that has no condition.",
    );
  }

  /** A failure waits for the other branches: their work may be costly. */
  private async inParallel(routes: readonly Route[], fanIn: string, state: State): Promise<State[]> {
    const siblings = new Set(routes.map(({ to }) => to));
    const outcomes = await Promise.allSettled(routes.map(({ to }) => this.from(to, state, { fanIn, siblings })));
    return outcomes.map((outcome) => {
      if (outcome.status === "rejected") throw outcome.reason;
      return withoutInheritedResults(outcome.value, state);
    });
  }
}

/** Resolves with the final state. Rejects with a `WorkflowFailure`. Every run of one subgraph has the same variables. */
export function runWorkflow(
  workflow: Workflow,
  input: State,
  options: EngineOptions,
  variablesOf = new Map<Workflow, Variables>(),
): Promise<State> {
  const state = mergeMappings(workflow.initialState, input);
  return new Walk(workflow, state, options, variablesOf).from(START, state);
}
