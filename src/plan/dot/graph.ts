// A digraph as Graphviz sees it: nodes, attributes and edges. It knows nothing of what they mean to tea.

export interface Attribute {
  readonly name: string;
  /** Empty is unset, as in Graphviz. */
  readonly value: string;
  readonly offset: number;
  /** Where the value is written, quotes included. */
  readonly valueOffset: number;
  readonly valueEnd: number;
}

export interface DotNode {
  readonly id: string;
  /** Of its first mention. */
  readonly offset: number;
  /** Written on the node itself. */
  readonly own: Map<string, Attribute>;
  /** The defaults in force at its first mention. Nodes share this map. */
  readonly inherited: ReadonlyMap<string, Attribute>;
  /** The tail of each edge into it, and where that edge is first written. */
  readonly needs: Map<DotNode, number>;
  /** By tail, for edges that have an `on` anywhere: what it is each time that the edge is written. */
  on?: Map<DotNode, (Attribute | undefined)[]>;
}

export type AttributeOwner = "graph" | "edge" | "subgraph";

export interface DotGraph {
  /** Empty when it has none. */
  readonly name: string;
  /** In the order of their first mention. */
  readonly nodes: readonly DotNode[];
  /** Every attribute written on a node or in `node [...]`, once each. */
  readonly nodeAttributes: readonly Attribute[];
  /** Those of them that are in `node [...]`. */
  readonly defaults: ReadonlySet<Attribute>;
  /** Those of them that a node was given again, with another value. */
  readonly replaced: ReadonlySet<Attribute>;
  /** Every attribute written on something else. */
  readonly otherAttributes: readonly { readonly owner: AttributeOwner; readonly attribute: Attribute }[];
}

/** Undefined when it is unset or only white space. */
export function attributeOf(node: DotNode, name: string): Attribute | undefined {
  const attribute = node.own.get(name) ?? node.inherited.get(name);
  return attribute && isSet(attribute) ? attribute : undefined;
}

export function isSet(attribute: Attribute): boolean {
  return attribute.value.trim() !== "";
}
