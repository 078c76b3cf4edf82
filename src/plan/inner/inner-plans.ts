// The plans inside one graph: it reads them, and puts their nodes among the graph's own.

import { dirname, isAbsolute, join } from "node:path";
import type { Place } from "../../text/diagnostic.ts";
import { shownLabel } from "../../text/formats/label-text.ts";
import type { Work } from "../attributes/table.ts";
import { attributeOf, type DotGraph, type DotNode } from "../dot/graph.ts";
import { counted, type FaultList, quoted } from "../faults.ts";
import { MAX_EDGES, MAX_NODES } from "../limits.ts";
import { withPhases } from "../phases.ts";
import type { EdgeCondition } from "../plan.ts";
import { jobsOf, type PlanNode, type Pool } from "../plan.ts";
import type { ReadOptions } from "../read-plan.ts";
import type { HandedDown } from "./handed-down.ts";
import { handedDownBy, withHandedDown } from "./handed-down.ts";
import type { InnerFiles, InnerPlan } from "./inner-files.ts";
import { checkPlanNode, isPlanNode } from "./plan-nodes.ts";

export class InnerPlans {
  /** The nodes that have `plan`. */
  readonly nodes: ReadonlySet<DotNode>;
  /** For the id of each job in an inner plan, the node that stands for that plan. */
  readonly owners = new Map<string, DotNode>();
  readonly dotenvs = new Map<string, Place>();
  readonly #plans = new Map<string, InnerPlan>();
  readonly #handedDown = new Map<string, HandedDown>();
  readonly #faults: FaultList;

  constructor(graph: DotGraph, options: ReadOptions, files: InnerFiles, faults: FaultList) {
    this.#faults = faults;
    this.nodes = new Set(graph.nodes.filter(isPlanNode));
    if (this.nodes.size === 0) return;
    const taken = new Map(graph.nodes.map(({ id, offset }) => [id, offset]));
    let [nodes, edges] = [graph.nodes.length, graph.nodes.reduce((sum, { needs }) => sum + needs.size, 0)];
    for (const node of this.nodes) {
      checkPlanNode(node, faults);
      const inner = files.planOf(node, options, faults);
      if (!inner) continue;
      nodes += inner.plan.nodes.length;
      for (const { needs } of inner.plan.nodes)
        edges += needs.length ? needs.length + (node.on?.size ?? 0) : node.needs.size;
      if (nodes > MAX_NODES || edges > MAX_EDGES) {
        const limit = nodes > MAX_NODES ? `${counted(MAX_NODES)} nodes` : `${counted(MAX_EDGES)} edges`;
        const message = `With the plan of ${quoted(node.id)}, there are more than ${limit}`;
        faults.error({ message, offset: attributeOf(node, "plan")?.valueOffset, hint: "Split it into several runs." });
        return;
      }
      this.#add(node, inner, taken);
    }
  }

  /** Notes what the nodes of its plan get from a node with `plan`. */
  handDown(node: DotNode, on: readonly EdgeCondition[], work: Work): void {
    this.#handedDown.set(node.id, handedDownBy(node, on, work));
  }

  /** A node with `plan` stays, as a marker that comes after all of that plan. */
  flattened(own: PlanNode[]): PlanNode[] {
    if (this.#plans.size === 0) return own;
    const nodes = own.flatMap((node): PlanNode[] => {
      const inner = this.#plans.get(node.id);
      if (!inner) return [node];
      const given = this.#handedDown.get(node.id);
      const members = inner.plan.nodes.map((member) => withHandedDown(placedIn(node, inner, member), given));
      const needed = new Set(members.flatMap(({ needs }) => needs));
      const last = members.flatMap(({ id }) => (needed.has(id) ? [] : id));
      return [...members, { ...node, marker: true, plan: inner.file, needs: last.length > 0 ? last : node.needs }];
    });
    return this.#faults.failed ? nodes : withPhases(nodes, this.#faults);
  }

  /** Pools of one name are one pool. The outer plan's size counts, and else the smallest. */
  poolsWith(own: readonly Pool[]): Pool[] {
    const inner = [...this.#plans.values()].flatMap(({ plan }) => plan.pools ?? []).sort((a, b) => b.size - a.size);
    return [...new Map([...inner, ...own].map((pool) => [pool.name, pool])).values()];
  }

  #add(node: DotNode, inner: InnerPlan, taken: Map<string, number>): void {
    this.#plans.set(node.id, inner);
    for (const { id } of jobsOf(inner.plan)) this.owners.set(`${node.id}/${id}`, node);
    for (const [id, place] of inner.dotenvs) this.dotenvs.set(`${node.id}/${id}`, place);
    for (const member of inner.plan.nodes) {
      const id = `${node.id}/${member.id}`;
      const offset = taken.get(id);
      taken.set(id, node.offset);
      if (offset === undefined) continue;
      const hint = `Give this node another id. An edge can join only the whole of ${quoted(node.id)}.`;
      this.#faults.error({ message: `${quoted(id)} is already a node of ${inner.file}`, offset, hint });
    }
  }
}

/** Its label stays as it is, so a command that uses it does the same as when that plan runs alone. */
function placedIn(owner: PlanNode, { file, plan }: InnerPlan, node: PlanNode): PlanNode {
  const prefix = `${owner.id}/`;
  const fromOutside = (path: string) => (isAbsolute(path) ? path : join(dirname(file), path));
  const drawn = {
    id: prefix + node.id,
    shown: `${shownLabel(owner)}/${shownLabel(node).trim() || node.id}`,
    needs: node.needs.length > 0 ? node.needs.map((id) => prefix + id) : owner.needs,
  };
  if (node.marker) return { ...node, ...drawn, ...(node.plan !== undefined && { plan: fromOutside(node.plan) }) };
  const origin = {
    prefix: prefix + (node.origin?.prefix ?? ""),
    file: node.origin ? fromOutside(node.origin.file) : file,
    defaults: Object.entries({ ...Object.fromEntries(node.origin?.defaults ?? []), ...plan.defaults?.input }),
  };
  const cwd = fromOutside(node.work.cwd ?? ".");
  const on = node.on?.map(([id, kind]) => [prefix + id, kind] as const);
  return { ...node, ...drawn, ...(on && { on }), origin, work: cwd === "." ? node.work : { ...node.work, cwd } };
}
