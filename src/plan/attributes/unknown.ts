// Warns of each attribute that is not tea's where it stands: once for a name, however often it is written.

import { nearName } from "../../text/near-name.ts";
import { type Attribute, type AttributeOwner, type DotGraph, isSet } from "../dot/graph.ts";
import { counted, type Fault, type FaultList, quoted } from "../faults.ts";
import { adviceFor, adviceForLookalike } from "./foreign.ts";
import { GRAPH_ATTRIBUTES, GRAPHVIZ_ATTRIBUTES, meantAttribute, NODE_ATTRIBUTES } from "./names.ts";

type Owner = AttributeOwner | "node";

/** So that a plan of nothing but unknown names is still read quickly. */
const MOST_SEARCHES = 200;

/** `refused` are those that are errors already. */
export function warnOfUnknown(graph: DotGraph, refused: ReadonlySet<Attribute>, faults: FaultList): void {
  const found = new Map<string, { fault: Fault; count: number }>();
  const check = (owner: Owner, attribute: Attribute) => {
    if (!isSet(attribute) || refused.has(attribute) || isAtHome(owner, attribute)) return;
    // Off the graph, `on_failure` and `schedule` are more likely another tool's words.
    const isTeas =
      NODE_ATTRIBUTES.has(attribute.name) || (GRAPH_ATTRIBUTES.has(attribute.name) && !adviceFor(attribute.name));
    const key = isTeas ? `${owner}\0${attribute.name}` : attribute.name;
    const known = found.get(key);
    if (known) known.count++;
    else {
      const fault = isTeas ? misplaced(owner, attribute) : unknown(owner, attribute, found.size < MOST_SEARCHES);
      found.set(key, { fault, count: 1 });
    }
  };
  for (const attribute of graph.nodeAttributes) check("node", attribute);
  for (const { owner, attribute } of graph.otherAttributes) check(owner, attribute);
  for (const { fault, count } of found.values())
    faults.warn(count === 1 ? fault : { ...fault, message: `${fault.message} (written ${counted(count)} times)` });
}

function isAtHome(owner: Owner, { name, value }: Attribute): boolean {
  if (GRAPHVIZ_ATTRIBUTES.has(name)) return owner !== "node" || !adviceForLookalike(name, value);
  if (owner === "edge") return name === "on";
  return owner === "node" ? NODE_ATTRIBUTES.has(name) : owner === "graph" && GRAPH_ATTRIBUTES.has(name);
}

function misplaced(owner: Owner, { name, offset }: Attribute): Fault {
  const hint =
    GRAPH_ATTRIBUTES.has(name) && !NODE_ATTRIBUTES.has(name)
      ? `Write it on the graph.${owner === "node" && name === "pools" ? " Did you mean pool?" : ""}`
      : `Write it on a node, or as node [${name}=...] before the nodes that it is for.`;
  const message = `${name} has no effect on ${owner === "edge" ? "an" : "a"} ${owner}`;
  return { message, offset, hint, isHarmless: name === "description" || undefined };
}

function unknown(owner: Owner, attribute: Attribute, maySearch: boolean): Fault {
  const { name, value, offset } = attribute;
  const lookalike = adviceForLookalike(name, value);
  if (lookalike)
    return { message: `${name} is Graphviz's, and does not change what runs`, offset, hint: lookalike.hint };
  const meant =
    (owner === "node" ? undefined : meantAttribute(name, GRAPH_ATTRIBUTES)) ?? meantAttribute(name, NODE_ATTRIBUTES);
  if (meant !== undefined) return nearMiss(attribute, meant);
  const message = `Unknown attribute ${quoted(name)}`;
  const advice = adviceFor(name);
  if (advice) {
    const hint = `It is ignored. ${(owner === "edge" && advice.onEdge) || advice.hint}`;
    return { message, offset, hint, isHarmless: advice.isHarmless };
  }
  const drawn = maySearch ? nearName(name, GRAPHVIZ_ATTRIBUTES) : undefined;
  const hint = drawn
    ? `It is ignored. Did you mean Graphviz's ${drawn}?`
    : 'It is ignored. Remove it, or keep a note in comment="...".';
  return { message, offset, hint };
}

export function nearMiss({ name, offset }: Attribute, meant: string): Fault {
  return { message: `Unknown attribute ${quoted(name)}`, offset, hint: `Did you mean ${meant}?` };
}
