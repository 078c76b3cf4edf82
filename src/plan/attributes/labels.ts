// The name shown for a node. It and the id reach the node as environment variables, so both must fit in one.

import { attributeOf, type DotNode } from "../dot/graph.ts";
import { counted, type FaultList, quoted } from "../faults.ts";
import { MAX_VALUE_BYTES } from "../limits.ts";
import { isTooLong } from "../placeholders/placeholders.ts";

export class Labels {
  readonly #faults: FaultList;
  /** The places already reported, since a default label is too long only once. */
  readonly #reported = new Set<number>();

  constructor(faults: FaultList) {
    this.#faults = faults;
  }

  /** `\N` is the id. Other escapes, such as `\n`, are left for whatever shows the label. */
  of(node: DotNode, written: string | undefined): string {
    const { id } = node;
    if (isTooLong(id)) this.#refuse("id", node, node.offset);
    const offset = attributeOf(node, "label")?.valueOffset ?? node.offset;
    if (written === undefined || this.#reported.has(offset)) return id;
    let added = 0;
    const label = written.replace(/\\[\\N]/g, (pair) => {
      // Past the limit it is refused anyway, and could outgrow a string.
      if (pair !== "\\N" || added > MAX_VALUE_BYTES) return pair;
      added += id.length;
      return id;
    });
    if (isTooLong(label)) this.#refuse("label", node, offset);
    return label;
  }

  #refuse(what: string, { id }: DotNode, offset: number): void {
    this.#reported.add(offset);
    const message = `The ${what} of node ${quoted(id)} is longer than ${counted(MAX_VALUE_BYTES)} bytes`;
    this.#faults.error({ message, offset, hint: "Shorten it: the node gets it as an environment variable." });
  }
}
