// Checks each attribute once, where it is written, however many nodes it applies to; then gives each node its values.

import { type Attribute, type DotGraph, type DotNode, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { meantAttribute, NODE_ATTRIBUTES } from "./names.ts";
import { rowOf, type Work } from "./table.ts";
import { text } from "./value-types.ts";

type Settings = Work & { readonly label?: string | undefined };

export class SettingsReader {
  /** Each misspelt node attribute, with the name that was meant. How grave it is depends on the node. */
  readonly nearMisses = new Map<Attribute, string>();
  readonly #values = new Map<Attribute, unknown>();
  readonly #faults: FaultList;

  constructor(graph: DotGraph, faults: FaultList) {
    this.#faults = faults;
    for (const attribute of graph.nodeAttributes) if (isSet(attribute)) this.#read(attribute);
  }

  /** Without the values that were reported as bad. */
  of(node: DotNode): Settings {
    const settings: Record<string, unknown> = {};
    const take = (attribute: Attribute) => {
      const value = this.#values.get(attribute);
      if (value !== undefined) settings[attribute.name] = value;
    };
    for (const attribute of node.inherited.values()) if (!node.own.has(attribute.name)) take(attribute);
    for (const attribute of node.own.values()) take(attribute);
    return settings;
  }

  #read(attribute: Attribute): void {
    const { name, value, valueOffset } = attribute;
    const type = name === "label" ? text : rowOf(name)?.type;
    if (type) {
      const parsed = type.parse(value);
      this.#values.set(attribute, parsed);
      if (parsed !== undefined) return;
      const message = `The ${name} ${quoted(value)} is not ${type.expected}`;
      this.#faults.error({ message, offset: valueOffset, hint: type.hint });
    } else {
      const meant = meantAttribute(name, NODE_ATTRIBUTES);
      if (meant !== undefined) this.nearMisses.set(attribute, meant);
    }
  }
}
