// Reads the ways on from each node: its `goto`, else its edges, else the next node in the list.
import * as z from "zod/mini";
import { isMapping } from "../../text/formats/exact-json.ts";
import type { Field } from "../../text/formats/yaml-file.ts";
import { nearName } from "../../text/near-name.ts";
import { readCondition, readGotoCondition } from "../template/template.ts";
import { allowOnly, orOtherProgram } from "../unsupported.ts";
import { END, type Route, START } from "../workflow.ts";

type Nodes = ReadonlyMap<string, Field>;
type Guard = Pick<Route, "condition" | "label">;

const ALWAYS: Guard = { condition: undefined, label: undefined };
const mapping = z.record(z.string(), z.unknown());

function nodeName(field: Field, nodes: Nodes, special?: string): string | undefined {
  const name = field.as(z.string());
  if (name === undefined || name === special || nodes.has(name)) return name;
  const near = nearName(name, [...nodes.keys(), ...(special ? [special] : [])]);
  return field.error(`There is no node named "${name}"`, near && `Did you mean "${near}"?`);
}

function guardOf(field: Field, expected = true, read = readCondition): Guard {
  if (!field.isSet) return ALWAYS;
  const holds = read(field);
  return {
    condition: (scope) => holds(scope) === expected,
    label: expected ? String(field.value) : `not (${field.value})`,
  };
}

function edgeGuard(edge: Field): Guard {
  const [when, condition] = [edge.get("when"), edge.get("condition")];
  if (!condition.isSet) return guardOf(when);
  const expected = /^(true|false)$/i.test(String(when.value))
    ? /^true$/i.test(String(when.value))
    : when.as(z.nullish(z.boolean()));
  if (!isMapping(condition.value)) return guardOf(condition, expected ?? true);
  const type = condition.get("type");
  if (type.isSet && type.value !== "expression") {
    type.error(`A condition of type "${type.value}" is not supported`, orOtherProgram("tea knows expression."));
    return ALWAYS;
  }
  condition.allowOnly(["type", "value"], "in a condition");
  condition.as(z.object({ value: z.union([z.string(), z.boolean()], "an expression") }));
  return guardOf(condition.get("value"), expected ?? true);
}

function route(target: Field, nodes: Nodes, guard: Guard, fanIn?: string): Route[] {
  const to = nodeName(target, nodes, END);
  return to === undefined ? [] : [{ to, ...guard, fanIn, isImplicit: false, place: target.place }];
}

function readGoto(goto: Field, nodes: Nodes): Route[] {
  if (!Array.isArray(goto.value)) return route(goto, nodes, ALWAYS);
  return goto.items.flatMap((rule) => {
    if (!rule.as(mapping)) return [];
    rule.allowOnly(["if", "to"], "in a goto");
    return route(rule.get("to"), nodes, guardOf(rule.get("if"), true, readGotoCondition));
  });
}

function readEdge(edge: Field, nodes: Nodes): Route[] {
  allowOnly(edge, ["from", "to", "when", "condition", "type", "fan_in", "description"], "on an edge");
  const isParallel = edge.get("type").as(z.optional(z.enum(["parallel", "normal"]))) === "parallel";
  const to = edge.get("to");
  if (!isParallel && edge.get("fan_in").isSet)
    edge.get("fan_in").keyFault("errors", '"fan_in" goes with type: parallel');
  if (!isParallel && Array.isArray(to.value))
    return to.error("An edge to several nodes needs type: parallel, and a fan_in") ?? [];
  const fanIn = isParallel ? nodeName(edge.get("fan_in"), nodes) : undefined;
  const guard = edgeGuard(edge);
  return (Array.isArray(to.value) ? to.items : [to]).flatMap((target) => route(target, nodes, guard, fanIn));
}

/** Branches from one node meet in one place. An edge beside them that could never be taken is a mistake. */
function checkParallel(routes: readonly Route[], edges: Field): void {
  const parallel = routes.filter(({ fanIn }) => fanIn !== undefined);
  const meeting = parallel[0]?.fanIn;
  for (const { to, fanIn, place } of routes) {
    if (fanIn !== undefined && fanIn !== meeting) {
      edges.error(
        `Parallel edges from one node need the same fan_in, not "${meeting}" and "${fanIn}"`,
        undefined,
        place,
      );
    } else if (fanIn === undefined && to !== meeting && parallel.some(({ condition }) => !condition)) {
      edges.error(
        "This edge would never be taken, because its node has parallel edges",
        "Give it type: parallel too.",
        place,
      );
    }
  }
}

export function readRoutes(nodes: Nodes, edges: Field): Map<string, Route[]> {
  const routes = new Map<string, Route[]>();
  for (const edge of edges.items.filter((each) => each.as(mapping))) {
    const from = nodeName(edge.get("from"), nodes, START);
    const ways = readEdge(edge, nodes);
    if (from !== undefined) routes.set(from, [...(routes.get(from) ?? []), ...ways]);
  }
  for (const ways of routes.values()) checkParallel(ways, edges);
  const order = [START, ...nodes.keys(), END];
  for (const [index, name] of order.slice(0, -1).entries()) {
    const node = nodes.get(name);
    if (node?.get("type").value === "dynamic_parallel" && node.get("fan_in").isSet)
      nodeName(node.get("fan_in"), nodes, END);
    const goto = node?.get("goto");
    const ways = goto?.isSet ? readGoto(goto, nodes) : (routes.get(name) ?? []);
    const next = () => ({
      to: order[index + 1] ?? END,
      ...ALWAYS,
      fanIn: undefined,
      isImplicit: true,
      place: (node ?? edges).place,
    });
    routes.set(name, ways.length > 0 ? ways : [next()]);
  }
  return routes;
}
