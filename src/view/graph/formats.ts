// Writes a picture as DOT, Mermaid or text.

import { createElement, stringify } from "ts-graphviz/ast";
import type { NodeStatus } from "../../run/model/state.ts";
import { printable, shorten, someOf } from "../../text/printable.ts";
import { noPaint, type Paint, tableLines } from "../style.ts";
import { statusSymbol } from "../wording.ts";
import { type Arrow, type Box, byPhase, folded, type Picture } from "./picture.ts";

// How each status looks in a picture. Its symbol is there too, so that nothing rests on colour alone.

const COLOURS: Record<NodeStatus, readonly [fill: string, line: string]> = {
  pending: ["#ffffff", "#8c959f"],
  queued: ["#f6f8fa", "#0969da"],
  running: ["#ddf4ff", "#0969da"],
  waiting: ["#fff8c5", "#9a6700"],
  succeeded: ["#dafbe1", "#1a7f37"],
  failed: ["#ffebe9", "#cf222e"],
  skipped: ["#f6f8fa", "#8c959f"],
  cancelled: ["#fff1e5", "#bc4c00"],
};

const CRITICAL_COLOUR = "#8250df";

function linesOf({ label, lines = [label], detail, status }: Box): string[] {
  return [...lines, ...(detail ? [status ? `${statusSymbol(status, noPaint)} ${detail}` : detail] : [])];
}

// A picture as DOT.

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

// A picture as a Mermaid flowchart.

/** Mermaid's own default limits. */
const MOST_ARROWS = 500;
const MOST_CHARACTERS = 50_000;

const asText = (text: string) => text.replace(/[!-+/:-@[-^`{-~]/g, (char) => `#${char.charCodeAt(0)};`);

function draw(picture: Picture): string {
  const { boxes, arrows, note } = picture;
  const names = new Map(boxes.map(({ id }, place) => [id, `n${place}`]));
  const node = (box: Box) => {
    const label = `"${linesOf(box).map(asText).join("<br>") || " "}"`;
    return `${names.get(box.id)}${box.isMarker ? `([${label}])` : `[${label}]`}${box.status ? `:::${box.status}` : ""}`;
  };
  const critical = arrows.flatMap(({ isCritical }, place) => (isCritical ? place : []));
  const lines = [
    ...(note ? [`note["${asText(note)}"]`] : []),
    ...byPhase(picture).flatMap(([phase, members]) => [
      `subgraph phase${phase} ["Phase ${phase}"]`,
      ...members.map((box) => `  ${node(box)}`),
      "end",
    ]),
    ...boxes.filter(({ phase }) => phase === undefined).map(node),
    ...arrows.map(
      ({ from, to, label, isCritical }) =>
        `${names.get(from)} ${isCritical ? "==>" : "-->"}${label ? `|"${asText(label)}"|` : ""} ${names.get(to)}`,
    ),
    ...(critical.length > 0 ? [`linkStyle ${critical.join(",")} stroke:${CRITICAL_COLOUR}`] : []),
    ...Object.entries(COLOURS).flatMap(([name, [fill, line]]) =>
      boxes.some(({ status }) => status === name) ? `classDef ${name} fill:${fill},stroke:${line},color:#1f2328` : [],
    ),
  ];
  return `flowchart LR\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

export function mermaidOf(picture: Picture): { text: string; drawn: Picture } {
  const text = picture.arrows.length <= MOST_ARROWS ? draw(picture) : undefined;
  if (text && text.length <= MOST_CHARACTERS) return { text, drawn: picture };
  const drawn = folded(picture);
  return { text: draw(drawn), drawn };
}

// A plan's or a run's picture as lines: each phase, and each node with what it comes after.

const MOST_NAMES = 6;

export function pictureLines(picture: Picture, paint: Paint): string[] {
  const { title, boxes, arrows } = picture;
  const labels = new Map(boxes.map(({ id, label }) => [id, label]));
  const needs = new Map(boxes.map(({ id }): [string, string[]] => [id, []]));
  for (const { from, to, label } of arrows) needs.get(to)?.push(`${labels.get(from)}${label ? ` (${label})` : ""}`);
  const row = ({ id, label, status, detail, isCritical }: Box) => {
    const before = needs.get(id) ?? [];
    const head = `${isCritical ? "*" : " "} ${status ? `${statusSymbol(status, paint)} ` : ""}${label}`;
    return [
      head,
      ...(detail ? [detail] : []),
      before.length > 0 ? paint("dim", `← ${someOf(before, MOST_NAMES)}`) : "",
    ];
  };
  const block = (heading: string, members: readonly Box[]) =>
    members.length > 0
      ? ["", paint("cyan", heading), ...tableLines(["", "", ""], members.map(row), paint).slice(1)]
      : [];
  const phases = byPhase(picture);
  const critical = phases.flatMap(([, members]) =>
    members.filter(({ isCritical }) => isCritical).map(({ label }) => label),
  );
  return [
    paint("bold", title),
    ...phases.flatMap(([phase, members]) => block(`Phase ${phase}`, members)),
    ...block(
      "Markers",
      boxes.filter(({ isMarker }) => isMarker),
    ),
    ...(critical.length > 0 ? ["", `* Critical path: ${critical.join(" → ")}`] : []),
  ];
}
