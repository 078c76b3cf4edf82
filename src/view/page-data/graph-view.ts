// A plan laid out for the page. It leaves room for a status in each box, so it lasts as long as the plan.

import { jobsOf, type Plan } from "../../plan/plan.ts";
import { teardownId } from "../../plan/teardowns.ts";
import { shorten } from "../../text/printable.ts";
import { LONGEST_LABEL } from "../graph/formats.ts";
import { layOut } from "../graph/layout.ts";
import { type Box, folded, type Picture, planPicture, withFoldedInstances } from "../graph/picture.ts";
import { crowdsOf } from "../instances.ts";
import { arrowKey, type GraphArrow, type GraphBox, type GraphView } from "../page/model.ts";

/** What Graphviz's format `json0` has of use here. It counts in points, from the bottom, and sizes in inches. */
interface Layout {
  readonly bb: string;
  readonly objects?: readonly {
    _gvid: number;
    name: string;
    label: string;
    bb?: string;
    pos?: string;
    width?: string;
    height?: string;
  }[];
  readonly edges?: readonly { tail: number; head: number; pos: string; lp?: string }[];
}

const POINTS_PER_INCH = 72;
const MARGIN = 12;
const PHASE_BOX = { width: 150, height: 40, gap: 22, perLine: 7 };
const WIDEST_STATUS = "x succeeded 00m00s";
const WIDEST_COUNT = "x 000 of 0000 succeeded";

const numbersIn = (text = "") => text.split(",").map(Number);

/** Graphviz measures in Helvetica, and the reader's font may be wider. */
const widened = (box: Box): Box =>
  box.lines ? { ...box, lines: box.lines.map((line) => line + "n".repeat(Math.floor(line.length / 7))) } : box;

function withRoom(picture: Picture): Picture {
  const boxes = picture.boxes.map((box): Box => {
    if (box.isMarker) return box;
    return { ...box, detail: box.members ? WIDEST_COUNT : WIDEST_STATUS, lines: linesOf(box) };
  });
  return { ...picture, boxes };
}

/** The traits of a node, such as being a service, come before its status. */
function linesOf({ lines, label, detail, members }: Box): string[] {
  const all = [...(lines ?? [label]), ...(detail && !members ? [detail] : [])];
  return all.map((line) => shorten(line, LONGEST_LABEL));
}

/** Phases only follow each other, so they are set like words in lines. */
function byPhases({ boxes: phases, note }: Picture): GraphView {
  const { width, height, gap, perLine } = PHASE_BOX;
  const boxes = phases.map(({ id, label, members = [], phases: range }, place): GraphBox => {
    const [x, y] = [
      MARGIN + (place % perLine) * (width + gap),
      MARGIN + Math.floor(place / perLine) * (height + MARGIN),
    ];
    return { id, x, y, width, height, lines: [label], members, filter: `phase:${[...new Set(range)].join("-")}` };
  });
  const arrows = boxes.flatMap(({ id, x, y }, place) =>
    place % perLine === 0 ? [] : { key: id, path: `M${x - gap},${y + height / 2}h${gap}` },
  );
  const [right, bottom] = [Math.max(...boxes.map(({ x }) => x)) + width, (boxes.at(-1)?.y ?? 0) + height];
  return { width: right + MARGIN, height: bottom + MARGIN, note, phases: [], boxes, arrows };
}

function filterOf({ id, members }: Box, crowds: ReadonlyMap<string, string>): string | undefined {
  const crowd = members && crowds.get(id);
  const suffix = teardownId("");
  return crowd && (crowd.endsWith(suffix) ? `${crowd.slice(0, -suffix.length)}[ ${suffix}` : `${crowd}[`);
}

export async function graphView(plan: Plan): Promise<GraphView> {
  const picture = withFoldedInstances(planPicture(plan, ""), plan);
  const drawn = withRoom(picture);
  const text = await layOut({ ...drawn, boxes: drawn.boxes.map(widened) }, "json0");
  if (text === undefined) return byPhases(folded(picture));
  const { bb, objects = [], edges = [] }: Layout = JSON.parse(text);
  const [, , width = 0, height = 0] = numbersIn(bb);
  const pointAt = (pair: string | undefined) => {
    const [x = 0, y = 0] = numbersIn(pair);
    return { x: Math.round(x + MARGIN), y: Math.round(height - y + MARGIN) };
  };
  const placeOf = new Map(objects.map((object) => [object.name, object]));
  const idOf = new Map(
    objects.map(({ _gvid, name }) => [_gvid, drawn.boxes[Number(name.replace("box-", ""))]?.id ?? ""]),
  );
  const crowds = crowdsOf(jobsOf(plan));
  const boxes = drawn.boxes.map((box, place): GraphBox => {
    const { pos, ...inches } = placeOf.get(`box-${place}`) ?? {};
    const [wide = 0, high = 0] = numbersIn("width" in inches ? `${inches.width},${inches.height}` : "").map((each) =>
      Math.round(each * POINTS_PER_INCH),
    );
    const { x, y } = pointAt(pos);
    const lines = box.isMarker ? linesOf(box) : (box.lines ?? []);
    const members = box.members ?? (box.isMarker ? [] : [box.id]);
    return {
      id: box.id,
      x: x - wide / 2,
      y: y - high / 2,
      width: wide,
      height: high,
      lines,
      members,
      filter: filterOf(box, crowds),
    };
  });
  const labels = new Map(drawn.arrows.map(({ from, to, label }) => [arrowKey(from, to), label]));
  const arrows = edges.map(({ tail, head, pos, lp }): GraphArrow => {
    // A spline's text opens with its tip, as `e,x,y`.
    const [tip, first, ...curves] = pos.split(" ").map((pair) => Object.values(pointAt(pair.replace("e,", ""))).join());
    const key = arrowKey(idOf.get(tail) ?? "", idOf.get(head) ?? "");
    const label = labels.get(key);
    return {
      key,
      path: `M${first}C${curves.join(" ")}L${tip}`,
      label: label ? { text: label, ...pointAt(lp) } : undefined,
    };
  });
  const phases = objects.flatMap(({ bb: corners, label }) => {
    const [left = 0, bottom = 0, right = 0, top = 0] = numbersIn(corners);
    return corners ? { label, ...pointAt(`${left},${top}`), width: right - left, height: top - bottom } : [];
  });
  boxes.sort((a, b) => Math.round(a.x + a.width / 2 - b.x - b.width / 2) || a.y - b.y);
  return { width: width + 2 * MARGIN, height: height + 2 * MARGIN, phases, boxes, arrows };
}
