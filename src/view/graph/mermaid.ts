// A picture as a Mermaid flowchart.

import { type Box, byPhase, folded, type Picture } from "./picture.ts";
import { COLOURS, CRITICAL_COLOUR, linesOf } from "./status-style.ts";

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
