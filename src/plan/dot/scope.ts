// A graph or a subgraph while it is being read: its members, and the node defaults in force inside it.

import { Unreadable } from "../faults.ts";
import { MAX_ATTRIBUTES } from "../limits.ts";
import type { Attribute, DotNode } from "./graph.ts";

type Defaults = ReadonlyMap<string, Attribute>;

const NONE: Defaults = new Map();

export class DotScope {
  /** Those of its subgraphs too. The root keeps none: it cannot be the end of an edge. */
  readonly members = new Set<DotNode>();
  /** Replaced and never changed, since nodes keep the map that they were made under. */
  defaults = NONE;
  readonly #parent: DotScope | undefined;
  #ownDefaults = NONE;
  #named: Map<string, DotScope> | undefined;
  #ownOn: Attribute | undefined;

  constructor(parent?: DotScope) {
    this.#parent = parent;
  }

  /** A name reopens a subgraph of this same parent, whose own defaults then lie over the parent's present ones. */
  open(name: string | undefined): DotScope {
    const child = (name === undefined ? undefined : this.#named?.get(name)) ?? new DotScope(this);
    if (name !== undefined) this.#named = (this.#named ?? new Map<string, DotScope>()).set(name, child);
    child.defaults = overlay(this.defaults, [...child.#ownDefaults.values()]);
    return child;
  }

  setDefaults(attributes: readonly Attribute[]): void {
    this.#ownDefaults = overlay(this.#ownDefaults, attributes);
    this.defaults = overlay(this.defaults, attributes);
  }

  /** The `on` of `edge [...]`, which is the only edge attribute that is tea's. */
  get on(): Attribute | undefined {
    return this.#ownOn ?? this.#parent?.on;
  }

  setEdgeDefaults(attributes: readonly Attribute[]): void {
    this.#ownOn = onIn(attributes) ?? this.#ownOn;
  }

  add(node: DotNode): void {
    if (!this.#parent || this.members.has(node)) return;
    this.members.add(node);
    this.#parent.add(node);
  }
}

export const onIn = (attributes: readonly Attribute[]) => attributes.findLast(({ name }) => name === "on");

function overlay(defaults: Defaults, attributes: readonly Attribute[]): Defaults {
  if (attributes.length === 0) return defaults;
  const merged = new Map(defaults);
  for (const attribute of attributes) {
    if (merged.set(attribute.name, attribute).size > MAX_ATTRIBUTES) {
      const message = `More than ${MAX_ATTRIBUTES} node defaults are in force`;
      throw new Unreadable({ message, offset: attribute.offset, hint: "Remove those that are not needed." });
    }
  }
  return merged;
}
