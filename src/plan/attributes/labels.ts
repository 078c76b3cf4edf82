// The name shown for a node. It and the id reach the node as environment variables, so both must fit in one.

import { htmlLabel, recordLabel, stringLabel } from "../../text/formats/label-text.ts";
import { shorten } from "../../text/printable.ts";
import { attributeOf, type DotNode } from "../dot/graph.ts";
import { counted, type FaultList, quoted } from "../faults.ts";
import { MAX_VALUE_BYTES } from "../limits.ts";
import { isTooLong } from "../placeholders/placeholders.ts";

/** No display shows more, and a label may repeat it many times. */
const LONGEST_GRAPH_NAME = 80;

export class Labels {
  readonly #faults: FaultList;
  readonly #graphName: string;
  /** The places already reported, since a default label is too long only once. */
  readonly #reported = new Set<number>();

  constructor(graphName: string, faults: FaultList) {
    this.#graphName = shorten(graphName, LONGEST_GRAPH_NAME);
    this.#faults = faults;
  }

  of(node: DotNode, written: string | undefined): { label: string; shown?: string } {
    const label = this.#withId(node, written);
    if (written === undefined) return { label };
    const offset = attributeOf(node, "label")?.valueOffset ?? 0;
    const isRecord = /^M?record$/.test(attributeOf(node, "shape")?.value ?? "");
    const read = this.#faults.source.text[offset] === "<" ? htmlLabel : isRecord ? recordLabel : stringLabel;
    if (read === stringLabel && !label.includes("\\G")) return { label };
    return { label, shown: read(label.replace(/\\[\\G]/g, (pair) => (pair === "\\G" ? this.#graphName : pair))) };
  }

  /** `\N` is the id. Other escapes, such as `\n`, are left for whatever shows the label. */
  #withId(node: DotNode, written: string | undefined): string {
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
