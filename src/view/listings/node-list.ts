// A plan's nodes with their labels and needs, for `tea list`.

import type { Plan } from "../../plan/plan.ts";
import { nodeName, oneLine } from "../../text/printable.ts";

const WIDEST_COLUMN = 40;

export function nodeListLines({ nodes }: Plan): string[] {
  const rows = nodes.map((node) => ({
    id: oneLine(node.id),
    label: [node.label === node.id ? "" : nodeName(node), node.marker ? `(${oneLine(node.plan ?? "marker")})` : ""]
      .join(" ")
      .trim(),
    needs: node.needs.length > 0 ? `needs ${node.needs.map(oneLine).join(", ")}` : "",
  }));
  const widthOf = (column: "id" | "label") =>
    rows.reduce((most, row) => Math.max(most, Math.min(row[column].length, WIDEST_COLUMN)), 0);
  const [idWidth, labelWidth] = [widthOf("id"), widthOf("label")];
  return rows.map(({ id, label, needs }) =>
    [id.padEnd(idWidth), ...(labelWidth > 0 ? [label.padEnd(labelWidth)] : []), needs].join("  ").trimEnd(),
  );
}

export function nodeListJson({ nodes }: Plan) {
  return {
    version: 1,
    nodes: nodes.map((node) => {
      const { id, label, needs, marker } = node;
      return { id, label, needs, marker, phase: node.marker ? null : node.phase };
    }),
  };
}
