// Reads `on`, which says after which ending of its tail an edge lets its head run.

import { type Attribute, attributeOf, type DotNode, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import type { EdgeCondition } from "../plan.ts";
import { oneOf, yesOrNo } from "./value-types.ts";

const ON = oneOf(["success", "failure", "always"]);

export class EdgeConditions {
  private readonly refused = new Set<Attribute>();

  constructor(private readonly faults: FaultList) {}

  /** Edges with `success`, which is the default, are left out. */
  into(head: DotNode, isMarker: boolean): EdgeCondition[] {
    return [...(head.on ?? [])].flatMap(([tail, written]): EdgeCondition[] => {
      const kinds = new Set(written.map((attribute) => this.read(attribute)));
      const [kind] = kinds;
      const attribute = written.findLast((each) => each !== undefined);
      if (!kind || !attribute || kinds.has(undefined)) return [];
      const edge = `${quoted(tail.id)} -> ${quoted(head.id)}`;
      if (kinds.size > 1)
        this.refuse(attribute, `The edge ${edge} is written twice, with different on`, "Keep one, or use on=always.");
      if (kind === "success") return [];
      if (isMarker)
        this.refuse(
          attribute,
          `The edge ${edge} has on, but leads to a marker`,
          "Write it on an edge to a node that runs.",
        );
      if (kind === "failure" && yesOrNo.parse(attributeOf(tail, "service")?.value ?? ""))
        this.refuse(
          attribute,
          `The edge ${edge} waits for a service to fail, but a service runs until its descendants have ended`,
          "Use a teardown, or an edge from a node that uses the service.",
        );
      return [[tail.id, kind]];
    });
  }

  private read(attribute: Attribute | undefined): ReturnType<typeof ON.parse> {
    if (!attribute || !isSet(attribute)) return "success";
    const kind = ON.parse(attribute.value);
    if (!kind) this.refuse(attribute, `on=${quoted(attribute.value)} is not ${ON.expected}`, ON.hint);
    return kind;
  }

  private refuse(attribute: Attribute, message: string, hint: string): void {
    if (!this.refused.has(attribute)) this.faults.error({ message, offset: attribute.valueOffset, hint });
    this.refused.add(attribute);
  }
}
