// A plan's nodes with their labels and needs, for `tea list`.

import { writtenId } from "../../plan/foreach/instances.ts";
import { descriptionOf, type Plan } from "../../plan/plan.ts";
import { nodeName, oneLine } from "../../text/printable.ts";

const WIDEST_COLUMN = 40;

export function nodeListLines({ nodes, defaults }: Plan): string[] {
  const rows = nodes.map((node) => ({
    id: oneLine(node.id),
    label: [
      oneLine(descriptionOf(node) ?? "") || (node.label !== node.id && nodeName(node)),
      node.marker ? `(${oneLine(node.plan ?? "marker")})` : node.work.manual && "(manual)",
      defaults?.nodes?.includes(writtenId(node)) && "(default)",
    ]
      .filter(Boolean)
      .join(" "),
    needs: node.needs.length > 0 ? `needs ${node.needs.map(oneLine).join(", ")}` : "",
  }));
  const widthOf = (column: "id" | "label") =>
    rows.reduce((most, row) => Math.max(most, Math.min(row[column].length, WIDEST_COLUMN)), 0);
  const [idWidth, labelWidth] = [widthOf("id"), widthOf("label")];
  return rows.map(({ id, label, needs }) =>
    [id.padEnd(idWidth), ...(labelWidth > 0 ? [label.padEnd(labelWidth)] : []), needs].join("  ").trimEnd(),
  );
}

export function nodeListJson({ nodes, defaults }: Plan) {
  return {
    version: 1,
    default: defaults?.nodes,
    nodes: nodes.map((node) => {
      const { id, label, needs, marker } = node;
      const [phase, manual] = node.marker ? [null] : [node.phase, node.work.manual];
      return { id, label, needs, marker, phase, description: descriptionOf(node), manual };
    }),
  };
}
