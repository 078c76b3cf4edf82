// A picture as DOT.
import { createElement, stringify } from "ts-graphviz/ast";
import { printable, shorten } from "../../text/printable.ts";
import { type Arrow, type Box, byPhase, type Picture } from "./picture.ts";
import { COLOURS, CRITICAL_COLOUR, linesOf } from "./status-style.ts";

type Attributes = Record<string, string | number | undefined>;

const FONT = { fontname: "Helvetica" };
export const LONGEST_LABEL = 40;

const literal = <Value extends string>(value: Value, quoted = true) => createElement("Literal", { value, quoted }, []);

function attributes(values: Attributes) {
  return Object.entries(values).flatMap(([key, value]) =>
    // The library's types know only its own list of names.
    value === undefined
      ? []
      : createElement("Attribute", { key: literal(key as "label", false), value: literal(String(value)) }, []),
  );
}

/** Graphviz reads escapes and entities in a label. */
function labelOf(...lines: (string | undefined)[]): string {
  const asText = (line: string) =>
    line
      .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
      .replaceAll("\\", "\\\\")
      .replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
  return lines.flatMap((line) => (line ? asText(line) : [])).join("\\n");
}

function boxAttributes(box: Box): Attributes {
  const { isMarker, status, isCritical } = box;
  const lines = (box.lines ?? [box.label]).map((line) => shorten(line, LONGEST_LABEL));
  const label = labelOf(...linesOf({ ...box, lines }));
  if (isMarker) return { label, shape: "ellipse", fontsize: 10, height: 0.3, margin: 0.04, class: "marker" };
  const [fillcolor, color] = status ? COLOURS[status] : [];
  const style = status === "skipped" ? "rounded,filled,dashed" : undefined;
  return { label, fillcolor, color, style, penwidth: isCritical ? 2.5 : undefined, class: status };
}

function arrowAttributes({ label, isCritical }: Arrow): Attributes {
  return {
    label: label && labelOf(label),
    ...(isCritical && { color: CRITICAL_COLOUR, penwidth: 2.5, class: "critical" }),
  };
}

/** For layout, boxes are named by their place: an id goes into SVG as it is, and may not be valid there. */
export function dotOf(picture: Picture, purpose: "reading" | "layout" | "page"): string {
  const { title, note, boxes, arrows } = picture;
  const readable = (id: string) => printable(id).replace(/\\(?=["\n]|$)/g, "_");
  const names = new Map(
    boxes.map(({ id }, place) => [id, purpose === "reading" && readable(id) === id ? id : `box-${place}`]),
  );
  const nameOf = (id: string) => literal(names.get(id) ?? "");
  const node = (box: Box) => createElement("Node", { id: nameOf(box.id) }, attributes(boxAttributes(box)));
  const end = (id: string) => createElement("NodeRef", { id: nameOf(id) }, []);
  const defaults = (kind: "Node" | "Edge", values: Attributes) =>
    createElement("AttributeList", { kind }, attributes({ ...FONT, ...values }));
  const isPlan = boxes.some(({ phase }) => phase !== undefined) || note !== undefined;
  const heading = purpose === "page" ? undefined : labelOf(title, note);
  const graph = createElement("Graph", { directed: true, strict: false, id: literal("tea") }, [
    ...attributes({
      ...FONT,
      label: heading,
      labelloc: "t",
      rankdir: isPlan ? "LR" : "TB",
      nodesep: 0.18,
      ranksep: 0.45,
      pad: 0.15,
    }),
    // Less effort for the placing of a large graph.
    ...attributes(boxes.length > 100 ? { nslimit: 2, mclimit: 0.3 } : {}),
    defaults("Node", {
      shape: "box",
      style: "rounded,filled",
      fillcolor: "#ffffff",
      color: "#57606a",
      fontsize: 12,
      margin: "0.18,0.06",
      height: 0.35,
    }),
    defaults("Edge", { color: "#8c959f", arrowsize: 0.7, fontsize: 10 }),
    ...byPhase(picture).map(([phase, members]) =>
      createElement("Subgraph", { id: literal(`cluster_${phase}`) }, [
        ...attributes({
          label: `Phase ${phase}`,
          style: "rounded",
          color: "#d0d7de",
          fontsize: 10,
          fontcolor: "#57606a",
        }),
        ...members.map(node),
      ]),
    ),
    ...boxes.filter(({ phase }) => phase === undefined).map(node),
    ...arrows.map((arrow) =>
      createElement("Edge", { targets: [end(arrow.from), end(arrow.to)] }, attributes(arrowAttributes(arrow))),
    ),
  ]);
  return `${stringify(graph)}\n`;
}
