// Reads a file of checkboxes as a backlog: by its phases, as Spec Kit writes it, or else box by box. Pure.

import type { Source } from "../../text/diagnostic.ts";
import { type ChecklistItem as Box, parentsOf, readChecklist } from "./checklist.ts";
import { type BacklogItem, plainId, type StoryNeed, sure } from "./item.ts";

const PHASE = /^## +\W*(?:final +)?phase\b *(\d+(?:\.\d+)*[a-z]?\b)?(.*)/i;
const STORY = /\b(?:US|User Story ?)(\d+)/gi;
const PHASES = /\bphases? +(\d+(?:(?:[\s,&+–-]|and\b|to\b|through\b)+\d+\b)*)/gi;
const ID = String.raw`(?:tasks? +)?#?[\w.-]*\d\w*`;
const DEPENDS = new RegExp(
  String.raw`\bdepend(?:s|ent|encies)?(?: on)?[:*_ ]+(${ID}(?:(?:[,&+\s]|and\b)+${ID})*)`,
  "gi",
);

function placesIn(source: Source): (line: number) => BacklogItem["place"] {
  let offset = 0;
  const starts = source.text.split("\n").map((line) => {
    offset += line.length + 1;
    return offset - line.length - 1;
  });
  return (line) => ({ source, offset: starts[line] ?? 0 });
}

/** The ids after "depends on". `T3-T5` stands for its two ends and all between. */
export function namedIn({ text, details }: Box): string[] {
  const words = [...[text, ...details].join("\n").matchAll(DEPENDS)].flatMap(
    ([, list = ""]) => list.match(/[\w.-]*\d\w*/g) ?? [],
  );
  return words.flatMap((word) => {
    const [, prefix, from = "", to] = /^([a-z]+)(\d+)-\1(\d+)$/i.exec(word) ?? [];
    const length = Math.min(1000, Number(to) - Number(from) + 1);
    return prefix
      ? Array.from({ length }, (_, step) => prefix + String(Number(from) + step).padStart(from.length, "0"))
      : word;
  });
}

/** For each box, those right before it. Neighbours that are marked `[P]` have the same ones. */
export function inTurn<T extends Box>(boxes: readonly T[]): Map<T, readonly T[]> {
  const before = new Map<T, readonly T[]>();
  let [earlier, present]: [T[], T[]] = [[], []];
  const isParallel = (box: T | undefined) => /\[P\]/i.test(box?.text ?? "") || box?.id?.toUpperCase() === "P";
  for (const box of boxes) {
    const last = present.at(-1);
    const isBeside =
      isParallel(box) && isParallel(last) && box.parent === last?.parent && box.section === last?.section;
    if (!isBeside) [earlier, present] = [present, []];
    present.push(box);
    before.set(box, earlier);
  }
  return before;
}

function readBoxes(source: Source, boxes: readonly Box[]): BacklogItem[] {
  const [placeOf, lines] = [placesIn(source), source.text.split("\n")];
  const tops = boxes.filter(({ parent }) => !parent);
  const written = tops.map(({ id }) => (/\d/.test(id ?? "") ? id : undefined));
  const parts = new Map(tops.map((box): [Box, Box[]] => [box, []]));
  for (const box of boxes) parts.get(parentsOf(box).at(-1) ?? box)?.push(box);
  // Numbers that begin anew in each section are no ids.
  const hasIds = new Set(written.filter(Boolean)).size === written.filter(Boolean).length;
  const taken = new Set(hasIds ? written : []);
  const ids = new Map(
    tops.map((box, index) => [
      box,
      (hasIds && written[index]) || (taken.has(`${index + 1}`) ? `item-${index + 1}` : `${index + 1}`),
    ]),
  );
  const before = inTurn(tops.filter(({ isTicked }) => !isTicked));
  return tops.map((box): BacklogItem => {
    const own = parts.get(box) ?? [];
    const aliases = own.flatMap(({ id }) => id ?? []);
    const named = own.flatMap(namedIn).filter((id) => !aliases.some((alias) => plainId(alias) === plainId(id)));
    const text = own.flatMap(({ line, details }) => [lines[line]?.trimEnd(), ...details.map((each) => `  ${each}`)]);
    return {
      id: ids.get(box) ?? "",
      aliases,
      // A number at the start of a line is rewritten as often as a place changes.
      isByPlace: true,
      title: box.text,
      text: text.join("\n"),
      status: box.isTicked ? "done" : "open",
      needs: [...(before.get(box) ?? []).map((each) => ids.get(each) ?? ""), ...named].map(sure),
      place: placeOf(box.line),
      isShared: true,
    };
  });
}

/** The user stories and phases that the words name, as `US1` and `phase-3`. */
function namesIn(text: string): string[] {
  const phases = [...text.matchAll(PHASES)].flatMap(([, list = ""]) =>
    [...list.matchAll(/(\d+)(?: *(?:-|–|to|through) *(\d+))?/g)].flatMap(([, from, to = from]) =>
      Array.from({ length: Math.min(100, Number(to) - Number(from) + 1) }, (_, step) => Number(from) + step),
    ),
  );
  return [...[...text.matchAll(STORY)].map(([, number]) => `US${number}`), ...phases.map((each) => `phase-${each}`)];
}

/** Each pair is a story or a phase, and one that it needs. `own` is the phase that these lines are in. */
function pairsIn(lines: readonly string[], own?: string): [string, string, StoryNeed["kind"]][] {
  return lines.flatMap((line) => {
    const verb = /\b(?:(?:no|not) +)?(?:depend(?:s|ent|ency|encies)?(?: on)?|requires?|needs|after|builds on)\b/i.exec(
      line,
    );
    const [subject = own] = namesIn(line.slice(0, verb?.index ?? 0));
    if (!verb || !subject) return [];
    return line
      .slice(verb.index)
      .split(/ [-–—] (?!\d)|[;.] /)
      .filter((clause) => !/\b(?:may|no|not|independent\w*|parallel)\b/i.test(clause))
      .flatMap((clause) => {
        const kind = /\b(?:depend\w*|requires?|needs|after|builds on|extends)\b/i.test(clause) ? "sure" : "unclear";
        return namesIn(clause).map((other): [string, string, StoryNeed["kind"]] => [subject, other, kind]);
      });
  });
}

/** Some boxes are tests that fail until a later box is done, so only a whole phase can be merged. */
function readPhases(source: Source, boxes: readonly Box[], documents: readonly string[]): BacklogItem[] {
  const [placeOf, lines] = [placesIn(source), source.text.split("\n")];
  const starts = [...lines.keys()].filter((line) => lines[line]?.startsWith("## "));
  const unread = [...boxes].reverse();
  const sections = starts.map((start, index) => {
    const [end, own] = [starts[index + 1] ?? lines.length, [] as Box[]];
    while ((unread.at(-1)?.line ?? Infinity) < end) own.push(...unread.splice(-1).filter(({ line }) => line > start));
    const [heading, number, rest = ""] = PHASE.exec(lines[start] ?? "") ?? [];
    const story = [...rest.matchAll(STORY)][0]?.[1];
    return { start, own, lines: lines.slice(start, end), isPhase: !!heading && own.length > 0, number, story };
  });
  const phases = sections
    .filter(({ isPhase }) => isPhase)
    .map((phase, index) => ({ ...phase, id: `phase-${phase.number ?? index + 1}` }));
  const phaseOf = new Map(
    phases.flatMap(({ own, id }) => own.flatMap((box) => (box.id ? [[plainId(box.id), id] as const] : []))),
  );
  const ofStory = new Map(phases.map(({ story, id }) => [`US${story}`, id]));
  const idOf = (name: string) => ofStory.get(name.toUpperCase()) ?? name;
  const ownOf = new Map(phases.map(({ start, id }) => [start, id]));
  const pairs = sections.flatMap((each) =>
    pairsIn(
      each.lines.filter((line) => !/^\W*\[[ xX]\]/.test(line)),
      ownOf.get(each.start),
    ),
  );
  let [lastOther, stories]: [string[], string[]] = [[], []];
  return phases.map(({ id, own, story, start, lines: text }): BacklogItem => {
    const isDone = own.every(({ isTicked }) => isTicked);
    const named = own.flatMap(namedIn).map((name) => phaseOf.get(plainId(name)) ?? idOf(name));
    const needs = [
      ...[...lastOther, ...(story ? [] : stories), ...named].map(sure),
      ...pairs.flatMap(([subject, other, kind]) => (story && idOf(subject) === id ? { id: idOf(other), kind } : [])),
    ].filter((need) => need.id !== id);
    if (!isDone && story) stories.push(id);
    else if (!isDone) [lastOther, stories] = [[id], []];
    return {
      id,
      title: (text[0] ?? "").replace(/^#+ */, "").trim(),
      text: [
        `This is one phase of ${source.name}. Do all its open boxes, and no others.`,
        ...documents.map((name) => `Read ${name} first.`),
        "",
        ...text,
      ]
        .join("\n")
        .trim(),
      status: isDone ? "done" : "open",
      needs,
      place: placeOf(start),
      isShared: true,
    };
  });
}

/** `documents` are those beside the file that tell more. */
export function readList(source: Source, documents: readonly string[]): BacklogItem[] {
  const boxes = readChecklist(source);
  const isSpecKit =
    source.text.split("\n").some((line) => PHASE.test(line)) && boxes.some(({ id }) => /^T\d+/.test(id ?? ""));
  return isSpecKit ? readPhases(source, boxes, documents) : readBoxes(source, boxes);
}
