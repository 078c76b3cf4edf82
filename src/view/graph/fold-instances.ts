// Lets one box stand for the many instances of a `foreach` node that have the same status.

import { jobsOf, type Plan } from "../../plan/plan.ts";
import { crowdsOf, foldedName } from "../instances.ts";
import type { Arrow, Box, Picture } from "./picture.ts";

const STANDS_OUT: readonly Box["status"][] = ["failed", "waiting", "running", "queued"];

/** Those that are under way, have failed or lie on the critical path keep their own. */
export function withFoldedInstances(picture: Picture, plan: Plan): Picture {
  const crowds = crowdsOf(jobsOf(plan));
  if (crowds.size === 0) return picture;
  const folds = new Map<string | Box, { first: Box; members: string[] }>();
  const standIns = new Map<string, string>();
  for (const box of picture.boxes) {
    const crowd = box.isCritical || STANDS_OUT.includes(box.status) ? undefined : crowds.get(box.id);
    const key = crowd === undefined ? box : `${box.status} ${crowd}`;
    const fold = folds.get(key) ?? { first: box, members: [] };
    fold.members.push(box.id);
    folds.set(key, fold);
    standIns.set(box.id, fold.first.id);
  }
  const boxes = [...folds.values()].map(({ first, members }): Box => {
    if (members.length === 1) return first;
    const label = foldedName(crowds.get(first.id) ?? "", members.length);
    return { ...first, label, lines: [label], detail: first.status ?? first.detail, members };
  });
  const arrows = new Map<string, Arrow>();
  for (const arrow of picture.arrows) {
    const [from = arrow.from, to = arrow.to] = [standIns.get(arrow.from), standIns.get(arrow.to)];
    arrows.set(JSON.stringify([from, to]), { ...arrow, from, to });
  }
  return { ...picture, boxes, arrows: [...arrows.values()] };
}
