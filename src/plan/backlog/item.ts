// An item of a backlog, as every reader gives it, and how the items' dependencies become edges. Pure.

import { type Diagnostic, type Place, TeaError } from "../../text/diagnostic.ts";
import { quoted } from "../faults.ts";

export interface StoryNeed {
  /** As written. */
  readonly id: string;
  /** In prose, a word may be no id at all, and a mention may not say which of the two comes first. */
  readonly kind: "sure" | "if it is an id" | "unclear";
}

export interface BacklogItem {
  readonly id: string;
  /** Other names by which a dependency may mean it. */
  readonly aliases?: readonly string[];
  /** Its id says only where it stands, and changes when another is put before it. */
  readonly isByPlace?: boolean;
  readonly title: string;
  readonly text: string;
  readonly status: "open" | "done" | "dropped";
  readonly needs: readonly StoryNeed[];
  readonly place: Place;
  /** Its file has other items too. */
  readonly isShared: boolean;
}

export interface LinkedItem extends BacklogItem {
  /** The ids of the open items that it waits for. */
  readonly after: readonly string[];
  readonly warnings: readonly Diagnostic[];
}

const DONE = /^(?:dev[ -]?)?(?:done|completed?|closed|finished|merged|implemented|shipped|released|resolved)\b/;
const DROPPED =
  /^(?:cancel|defer|won'?t|obsolete|superseded|archived|rejected|abandon|on[ -]hold|dropped|icebox|postponed)/;

/** It may be bold, or have an emoji. */
export function statusIn(text: string | undefined): BacklogItem["status"] {
  const words =
    text
      ?.toLowerCase()
      .replace(/^\P{L}+/u, "")
      .replaceAll("_", " ") ?? "";
  return DONE.test(words) ? "done" : DROPPED.test(words) ? "dropped" : "open";
}

export const sure = (id: string): StoryNeed => ({ id, kind: "sure" });

/** The same for `T01` and `t1`, and for `1-2` and `1.2`. */
export const plainId = (id: string) =>
  id
    .trim()
    .toLowerCase()
    .replace(/^#|\.md$/g, "")
    .replace(/(?<!\d)0+(?=\d)/g, "")
    .replace(/(?<=\d)-(?=\d)/g, ".");

/** After a change of prefix, `task-208` still means `BACK-208`. */
const numberOf = (id: string) => /^(?:[a-z]+[- ]?)*(\d[\d.]*)$/.exec(plainId(id))?.[1];

function finderOf(items: readonly BacklogItem[]): (id: string) => BacklogItem | undefined {
  const byId = new Map<string, BacklogItem>();
  for (const item of items) {
    const twin = byId.get(item.id.toLowerCase());
    if (twin?.status === "open" && item.status === "open")
      throw new TeaError(`Two items have the id ${quoted(item.id)}`, {
        place: item.place,
        hint: `The other is in ${twin.place.source.name}.`,
      });
    if (twin?.status !== "open") byId.set(item.id.toLowerCase(), item);
  }
  /** A name that fits several is no name. */
  const indexBy = (namesOf: (item: BacklogItem) => (string | undefined)[]) => {
    const index = new Map<string | undefined, BacklogItem | undefined>();
    for (const item of byId.values())
      for (const name of new Set(namesOf(item))) if (name) index.set(name, index.has(name) ? undefined : item);
    return index;
  };
  const byPlain = indexBy(({ id }) => [plainId(id)]);
  const byAlias = indexBy(({ aliases = [] }) => aliases.map(plainId));
  const byNumber = indexBy(({ id, aliases = [] }) => [id, ...aliases].map(numberOf));
  return (id) =>
    byId.get(id.toLowerCase()) ?? byPlain.get(plainId(id)) ?? byAlias.get(plainId(id)) ?? byNumber.get(numberOf(id));
}

/** Where a story names another, if that can be told. */
function placeOf({ place, needs, isShared }: BacklogItem, { id, aliases = [] }: BacklogItem): Place {
  const names = [id, ...aliases].map(plainId);
  const written = isShared ? undefined : needs.find((need) => names.includes(plainId(need.id)))?.id;
  const word = [...place.source.text.matchAll(/\w+(?:[.-]\w+)*/g)].find(([each]) => each === written);
  return word ? { ...place, offset: word.index } : place;
}

function link(item: BacklogItem, find: (id: string) => BacklogItem | undefined): LinkedItem {
  const after = new Set<string>();
  const warnings = new Map<string, Diagnostic>();
  const warn = (text: string, hint: string) =>
    warnings.set(text, { message: `${quoted(item.id)} ${text}`, place: item.place, hint });
  for (const { id, kind } of item.needs) {
    const other = find(id);
    if (!other && kind === "sure") warn(`depends on ${quoted(id)}, which is not in the backlog`, "It runs without it.");
    if (!other || other.status === "done" || (other === item && kind !== "sure") || after.has(other.id)) continue;
    if (kind === "unclear")
      warn(
        `mentions ${quoted(other.id)}, and tea cannot tell whether it needs that`,
        `It does not wait for it. If it must, write "Depends on: ${other.id}".`,
      );
    else if (other.status === "open") after.add(other.id);
    else warn(`depends on ${quoted(other.id)}, which is cancelled or deferred`, "It runs without it.");
  }
  return { ...item, after: [...after], warnings: [...warnings.values()] };
}

/** The open items, each after those that it needs and otherwise as they are written. Throws for a circle. */
export function linked(items: readonly BacklogItem[]): LinkedItem[] {
  const find = finderOf(items);
  const open = new Map(items.filter(({ status }) => status === "open").map((item) => [item.id, link(item, find)]));
  const [ordered, onPath] = [new Set<LinkedItem>(), new Set<LinkedItem>()];
  for (const first of open.values()) {
    // A stack of its own, since a chain may be thousands long.
    const path = ordered.has(first) ? [] : [{ item: first, seen: 0 }];
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      onPath.add(visit.item);
      const id = visit.item.after[visit.seen++];
      const next = id === undefined ? undefined : open.get(id);
      if (!next) {
        ordered.add(visit.item);
        path.pop();
      } else if (onPath.has(next) && !ordered.has(next)) {
        const circle = [...path.slice(path.findIndex(({ item }) => item === next)).map(({ item }) => item.id), next.id];
        throw new TeaError(`The backlog has a circle: ${circle.join(" needs ")}`, {
          place: placeOf(visit.item, next),
          hint: "Take one of these dependencies away.",
        });
      } else if (!ordered.has(next)) path.push({ item: next, seen: 0 });
    }
  }
  return [...ordered];
}

/** What a person means by the text. Ticks, a status and the other fields of its front matter come and go. */
export const meaningOf = (text: string) =>
  text
    .replace(/^\uFEFF|\r/g, "")
    .replace(/^\s*---[ \t]*\n([\s\S]*?)^---[ \t]*$/m, (whole, fields: string, at: number) =>
      at > 0 ? whole : (/^title:.*/im.exec(fields)?.[0] ?? ""),
    )
    .replace(/^#+ *\W*status\W*\n\s*.*|^[#*_>| -]*status[*_ ]*[:|].*/gim, "")
    .replace(/\[[ xX]\]/g, "[]")
    .replace(/\s+/g, " ")
    .trim();
