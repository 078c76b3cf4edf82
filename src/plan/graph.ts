// Walks a plan's edges.
import type { Job, Plan, PlanNode } from "./plan.ts";

export type Edges = ReadonlyMap<string, readonly string[]>;

/** Works something out once for each plan. A plan never changes: an edit or a list gives a run another. */
export function oncePerPlan<T>(make: (nodes: Plan["nodes"]) => T): (plan: Plan) => T {
  const made = new WeakMap<Plan["nodes"], T>();
  return ({ nodes }) => {
    const value = made.get(nodes) ?? make(nodes);
    made.set(nodes, value);
    return value;
  };
}

export const nodesById = oncePerPlan((nodes): ReadonlyMap<string, PlanNode> => new Map(nodes.map((n) => [n.id, n])));

export const needsOf = oncePerPlan((nodes): Edges => new Map(nodes.map(({ id, needs }) => [id, needs])));

export const dependentsOf = oncePerPlan((nodes): Edges => {
  const dependents = new Map(nodes.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, needs } of nodes) for (const need of needs) dependents.get(need)?.push(id);
  return dependents;
});

/** These nodes and their ancestors, each after all that it needs. The walk goes no further than the nodes in `known`. */
export function inOrder(plan: Plan, ids: Iterable<string>, known?: { has(id: string): boolean }): PlanNode[] {
  const byId = nodesById(plan);
  const [order, entered] = [new Set<PlanNode>(), new Set<PlanNode>()];
  // A stack of its own, since a chain may be 100,000 long.
  const stack = [...ids].reverse();
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    const node = known?.has(id) ? undefined : byId.get(id);
    if (node && entered.has(node)) order.add(node);
    else if (node) {
      entered.add(node);
      stack.push(id);
      for (const need of node.needs) stack.push(need);
    }
  }
  return [...order];
}

/** The starting points included. */
export function reachableFrom(ids: Iterable<string>, edges: Edges): Set<string> {
  const reached = new Set(ids);
  for (const id of reached) for (const next of edges.get(id) ?? []) reached.add(next);
  return reached;
}

/** A node with the longest way from its start to the end of the plan. */
export interface Path {
  readonly node: PlanNode;
  readonly seconds: number;
  readonly rest: Path | undefined;
}

/** One for each node, in the plan's order. */
export function longestPaths({ nodes }: Plan, secondsOf: (job: Job) => number): Path[] {
  const steps = nodes.map((node) => ({ node, seconds: 0, rest: undefined as Path | undefined, unseenDependents: 0 }));
  const byId = new Map(steps.map((step) => [step.node.id, step]));
  const stepsBefore = ({ needs }: PlanNode) => needs.flatMap((id) => byId.get(id) ?? []);
  for (const node of nodes) for (const before of stepsBefore(node)) before.unseenDependents++;
  const ready = steps.filter((step) => step.unseenDependents === 0);
  for (const step of ready) {
    step.seconds = (step.node.marker ? 0 : secondsOf(step.node)) + (step.rest?.seconds ?? 0);
    for (const before of stepsBefore(step.node)) {
      if (!before.rest || step.seconds > before.rest.seconds) before.rest = step;
      if (--before.unseenDependents === 0) ready.push(before);
    }
  }
  return steps;
}

export function criticalPath(plan: Plan, secondsOf: (job: Job) => number): { jobs: Job[]; seconds: number } {
  let longest: Path | undefined;
  for (const path of longestPaths(plan, secondsOf)) {
    if (path.node.needs.length === 0 && (!longest || path.seconds > longest.seconds)) longest = path;
  }
  const jobs: Job[] = [];
  for (let path = longest; path; path = path.rest) if (!path.node.marker) jobs.push(path.node);
  return { jobs, seconds: longest?.seconds ?? 0 };
}

/** The ids of all that come before any of these nodes. */
export function ancestorsOf(plan: Pick<Plan, "nodes">, nodes: readonly Pick<PlanNode, "needs">[]): Set<string> {
  return reachableFrom(
    nodes.flatMap(({ needs }) => needs),
    needsOf(plan),
  );
}
