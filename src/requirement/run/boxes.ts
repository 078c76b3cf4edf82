// Remembers the boxes of tasks.md as tea left them, so that a tick which anyone else adds during a run can be told.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type ChecklistItem, readChecklist, withTicks } from "../../plan/backlog/checklist.ts";
import { digest } from "../../task/task.ts";
import type { Diagnostic } from "../../text/diagnostic.ts";
import { shorten, someOf } from "../../text/printable.ts";
import { readDocument } from "../store/documents.ts";
import type { Location } from "../store/store.ts";

const MOST_NAMED = 5;

/** One word for each task: `x` or `o`, and a digest of its text. */
export function boxesOf(items: readonly ChecklistItem[], alsoTicked: readonly ChecklistItem[] = []): string {
  const wordOf = (item: ChecklistItem) =>
    `${item.isTicked || alsoTicked.includes(item) ? "x" : "o"}${digest(item.text)}`;
  return items.map(wordOf).join(" ") || "none";
}

/** The ticks that `boxes` does not have. A task is known by its text if it was moved, and by its place if it was reworded. */
export function foreignTicks(items: readonly ChecklistItem[], boxes: string): ChecklistItem[] {
  const earlier = boxes.split(" ").map((word) => ({ wasTicked: word[0] === "x", key: word.slice(1), isTaken: false }));
  const keys = items.map(({ text }) => digest(text));
  const moved = new Map<string, typeof earlier>();
  for (const [index, box] of earlier.entries())
    if (box.key !== keys[index]) moved.set(box.key, [...(moved.get(box.key) ?? []), box]);
  const byText = keys.map((key, index) => (earlier[index]?.key === key ? earlier[index] : moved.get(key)?.shift()));
  for (const box of byText) if (box) box.isTaken = true;
  // Tasks that were added or removed above it have shifted its place.
  let place = -1;
  return items.filter((item, index) => {
    const known = byText[index];
    const next = earlier[place + 1];
    const box = known ?? (next?.isTaken ? undefined : next);
    if (box) place = earlier[place + 1] === box ? place + 1 : earlier.indexOf(box);
    return item.isTicked && !box?.wasTicked;
  });
}

/** Unticks what `boxes` does not have. `tasks` is the file as it was read for that, without those ticks. */
export function takeBackTicks(
  location: Location,
  boxes: string | undefined,
): { tasks: ChecklistItem[]; foreign: ChecklistItem[] } {
  const source = readDocument(location, "tasks.md");
  const tasks = readChecklist(source);
  const foreign = boxes === undefined ? [] : foreignTicks(tasks, boxes);
  if (foreign.length === 0) return { tasks, foreign };
  markBoxes(location, foreign, "[ ]");
  return { tasks: readChecklist({ ...source, text: withTicks(source.text, foreign, "[ ]") }), foreign };
}

export function markBoxes({ folder }: Location, items: readonly ChecklistItem[], box: "[x]" | "[ ]"): void {
  const path = join(folder, "tasks.md");
  if (items.length > 0)
    writeFileAtomic.sync(path, Buffer.from(withTicks(readFileSync(path, "latin1"), items, box), "latin1"));
}

export function namesOf(items: readonly ChecklistItem[]): string {
  return someOf(
    items.map(({ text }) => `"${shorten(text, 60)}"`),
    MOST_NAMED,
  );
}

export function takenBack(items: readonly ChecklistItem[]): Diagnostic {
  return {
    message: `Unticked in tasks.md, since only tea ticks a task during a run: ${namesOf(items)}`,
    hint: "If you did it by hand, tick it again while no run is going.",
  };
}
