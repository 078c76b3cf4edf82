// The plans inside one graph: it reads them, and puts their nodes among the graph's own.

import { dirname, isAbsolute, join, resolve } from "node:path";
import { realPath } from "../../system/files/paths.ts";
import type { Place } from "../../text/diagnostic.ts";
import { shownLabel } from "../../text/formats/label-text.ts";
import { nearName } from "../../text/near-name.ts";
import { rowOf, type Work } from "../attributes/table.ts";
import { attributeOf, type DotGraph, type DotNode } from "../dot/graph.ts";
import { counted, type FaultList, quoted } from "../faults.ts";
import { dependentsOf, inOrder, needsOf, nodesById, reachableFrom } from "../graph.ts";
import { MAX_EDGES, MAX_NODES } from "../limits.ts";
import { withPhases } from "../phases.ts";
import type { InnerNames } from "../placeholders/check.ts";
import type { EdgeCondition, Marker, Plan, PlanNode, Pool, ReadOptions } from "../plan.ts";
import { jobsOf } from "../plan.ts";
import type { InnerFiles, InnerPlan } from "./inner-files.ts";
import type { HandedDown } from "./plan-nodes.ts";
import { checkPlanNode, handedDownBy, isPlanNode, variantOf, withHandedDown, withVariant } from "./plan-nodes.ts";
import { realId, withSharedOnce } from "./shared.ts";

export class InnerPlans implements InnerNames {
  /** The nodes that have `plan`. */
  readonly nodes: ReadonlySet<DotNode>;
  /** The nodes that only name one of an inner plan, for the sake of an edge. Each has that node's id. */
  readonly references = new Map<DotNode, string>();
  readonly dotenvs = new Map<string, Place>();
  readonly #plans = new Map<string, InnerPlan>();
  readonly #handedDown = new Map<string, HandedDown>();
  readonly #faults: FaultList;
  readonly #earlier: Plan | undefined;
  readonly #fileOf: (path: string) => string;

  constructor(graph: DotGraph, options: ReadOptions, files: InnerFiles, faults: FaultList) {
    this.#faults = faults;
    this.#earlier = options.isInner ? undefined : options.earlier;
    this.#fileOf = (path) => realPath(resolve(options.directory ?? ".", path));
    this.nodes = new Set(graph.nodes.filter(isPlanNode));
    if (this.nodes.size === 0) return;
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
      this.#plans.set(node.id, inner);
      for (const [id, place] of inner.dotenvs) this.dotenvs.set(`${node.id}/${id}`, place);
    }
    for (const node of graph.nodes) this.#noteReference(node);
    this.nodes = new Set([...this.nodes].filter((node) => !this.references.has(node)));
  }

  ownerOf(id: string): DotNode | undefined {
    const found = this.#find(id);
    return found?.member?.marker === false ? found.owner : undefined;
  }

  referencesAfter(id: string): DotNode[] {
    const { owner, inner, member } = this.#find(id) ?? {};
    if (!inner || !member) return [];
    const after = reachableFrom([member.id], dependentsOf(inner.plan));
    return [...this.references].flatMap(([node, named]) => {
      const found = this.#find(named);
      return found?.owner === owner && after.has(found?.member?.id ?? "") ? node : [];
    });
  }

  ids(): string[] {
    return [...this.#plans].flatMap(([owner, { plan }]) => jobsOf(plan).map(({ id }) => `${owner}/${id}`));
  }

  /** Notes what the nodes of its plan get from a node with `plan`. */
  handDown(node: DotNode, on: readonly EdgeCondition[], work: Work): void {
    this.#handedDown.set(node.id, handedDownBy(`${this.#faults.source.name}\0${node.id}`, node, on, work));
  }

  /** A node with `plan` stays, as a marker that comes after all of that plan but its `manual` nodes. */
  flattened(own: PlanNode[]): PlanNode[] {
    if (this.#plans.size === 0) return own;
    const placed = new Map<string, PlanNode[]>();
    const needs = needsOf({ nodes: own });
    const isManual = new Set(
      own.flatMap((node) => ((node.marker ? this.#handedDown.get(node.id) : node)?.work.manual ? node.id : [])),
    );
    for (const node of inOrder({ nodes: own }, needs.keys())) {
      const [inner, given] = [this.#plans.get(node.id), this.#handedDown.get(node.id)];
      if (!inner || !given) continue;
      const manual = jobsOf(inner.plan).flatMap(({ id, work }) => (work.manual ? id : []));
      const apart = reachableFrom(manual, dependentsOf(inner.plan));
      const usual = inner.plan.nodes.filter(({ id }) => !apart.has(id));
      const needed = new Set(usual.flatMap((member) => member.needs));
      const last = usual.flatMap(({ id }) => (needed.has(id) ? [] : `${node.id}/${id}`));
      const marker: Marker = { ...node, marker: true, plan: inner.file, needs: last.length > 0 ? last : node.needs };
      const members = inner.plan.nodes.map((member) => withHandedDown(placedIn(node, inner, member), given));
      const whole = withVariant(marker, variantOf(given));
      // A plan that is drawn after itself, as tests are before and after a change, is meant to run twice.
      const isSame = (other: PlanNode) =>
        other.marker &&
        other.variant === whole.variant &&
        other.plan &&
        this.#fileOf(other.plan) === this.#fileOf(inner.file);
      // One after a manual node would hold up, or set off, that node in all its other places.
      const isApart = (id: string) => isManual.has(id) || placed.get(id)?.some(isSame);
      const isRepeat = [...reachableFrom(node.needs, needs)].some(isApart);
      placed.set(
        node.id,
        [...members, whole].map((each) => withVariant(each, isRepeat ? given.id : "")),
      );
    }
    const nodes = this.#withReferencesJoined(own, placed);
    if (this.#faults.failed) return nodes;
    // Edges that name inner nodes may close a circle, and sharing must start from a plan without one.
    const phased = withPhases(nodes, this.#faults);
    return this.#faults.failed ? phased : withPhases(withSharedOnce(phased, this.#fileOf, this.#earlier));
  }

  /** Pools of one name are one pool. The outer plan's size counts, and else the smallest. */
  poolsWith(own: readonly Pool[]): Pool[] {
    const inner = [...this.#plans.values()].flatMap(({ plan }) => plan.pools ?? []).sort((a, b) => b.size - a.size);
    return [...new Map([...inner, ...own].map((pool) => [pool.name, pool])).values()];
  }

  /** The edges to and from each reference become those of the node that it names. */
  #withReferencesJoined(own: readonly PlanNode[], placed: ReadonlyMap<string, readonly PlanNode[]>): PlanNode[] {
    const named = new Map([...this.references].map(([node, id]) => [node.id, id]));
    const nodes = own.flatMap((node) => placed.get(node.id) ?? (named.has(node.id) ? [] : node));
    if (named.size === 0) return nodes;
    const real = (id: string) => named.get(id) ?? id;
    const references = own.filter(({ id }) => named.has(id));
    return nodes.map((node) => {
      const added = references.filter(({ id }) => real(id) === node.id);
      const needs = [...new Set([node, ...added].flatMap((each) => each.needs.map(real)))];
      if (node.marker) return { ...node, needs };
      const on = [...(node.on ?? []), ...added.flatMap(({ id }) => this.#handedDown.get(id)?.on ?? [])];
      return { ...node, needs, ...(on.length > 0 && { on: on.map(([id, kind]) => [real(id), kind] as const) }) };
    });
  }

  #find(id: string) {
    for (const owner of id.includes("/") ? this.nodes : []) {
      const inner = id.startsWith(`${owner.id}/`) && this.#plans.get(owner.id);
      if (inner)
        return { owner, inner, member: nodesById(inner.plan).get(realId(inner.plan, id.slice(owner.id.length + 1))) };
    }
    return undefined;
  }

  #noteReference(node: DotNode): void {
    const { owner, inner, member } = this.#find(node.id) ?? {};
    if (!owner || !inner) return;
    const refuse = (message: string, hint: string) => this.#faults.error({ message, offset: node.offset, hint });
    const isBare = ![...node.own.keys()].some(rowOf);
    const near = isBare && !member && nearName(node.id, this.ids());
    // With a default command, a misspelt name would become a job of its own, and the edge would order nothing.
    if (near) refuse(`${inner.file} has no node for ${quoted(node.id)}`, `Did you mean ${quoted(near)}?`);
    if (!member) return;
    if (!isBare)
      refuse(
        `${quoted(node.id)} is already a node of ${inner.file}`,
        "Write its attributes in that file, or give this node another id.",
      );
    else if (member.marker && node.needs.size > 0)
      refuse(
        `An edge cannot lead to ${quoted(node.id)}, which is no job`,
        `Lead it to ${quoted(owner.id)}, or to a node that runs.`,
      );
    this.references.set(node, `${owner.id}/${member.id}`);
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
  if (node.marker) {
    const sameAs = node.sameAs && prefix + node.sameAs;
    return {
      ...node,
      ...drawn,
      ...(node.plan !== undefined && { plan: fromOutside(node.plan) }),
      ...(sameAs && { sameAs }),
    };
  }
  const origin = {
    prefix: prefix + (node.origin?.prefix ?? ""),
    file: node.origin ? fromOutside(node.origin.file) : file,
    defaults: Object.entries({ ...Object.fromEntries(node.origin?.defaults ?? []), ...plan.defaults?.input }),
  };
  const cwd = fromOutside(node.work.cwd ?? ".");
  const on = node.on?.map(([id, kind]) => [prefix + id, kind] as const);
  return { ...node, ...drawn, ...(on && { on }), origin, work: cwd === "." ? node.work : { ...node.work, cwd } };
}
