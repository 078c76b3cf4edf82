// A plan's or a run's picture as lines: each phase, and each node with what it comes after.
import { someOf } from "../../text/printable.ts";
import type { Paint } from "../style.ts";
import { tableLines } from "../table.ts";
import { statusSymbol } from "../wording.ts";
import { type Box, byPhase, type Picture } from "./picture.ts";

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
