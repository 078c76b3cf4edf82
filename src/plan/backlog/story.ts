// Reads a Markdown file that is one story: with front matter, as Backlog.md writes it, or with headings, as BMAD does. Pure.

import { basename } from "node:path";
import { type Source, TeaError } from "../../text/diagnostic.ts";
import { type BacklogItem, type StoryNeed, statusIn, sure } from "./item.ts";

const DEPENDENCY_KEYS = /^(?:depends[_ -]?on|dependencies|needs|blocked[_ -]?by)$/;
const NONE = /^(?:none|null|n\/a|~|-)?$/i;
const HEADING = /^(#{1,6}) +(.*)/;
/** `**Depends on:** text`, `- **Blocks**: text` or `Blocked-by: text`. */
const LABEL = /^[\s>*_|-]*([\p{L}][\p{L} /_()-]{1,40}?)[*_ ]*(?::[*_]*|\*\*\s*(?:$|\|))(.*)/u;
const ID_WORD = /\b[A-Za-z]+(?:-[A-Za-z]+)*-?\d+(?:[.-]\d+)*[a-z]?\b|\b\d+(?:[.-]\d+)*[a-z]?\b/g;
const RANGE = /\b(\d+)\.(\d+) *(?:-|–|to|through) *\1\.(\d+)\b/g;

type Sense = "needs" | "blocks" | "unclear";

/** What the words say of the stories that they name, if anything. */
function senseOf(words: string): Sense | undefined {
  if (/\b(?:blocks|enables|unblocks) (?:this|it)\b|\b(?:required|needed) (?:by|for) this\b/i.test(words))
    return "needs";
  if (
    /\b(?:blocks|enables|unblocks|dependents?(?! on)|downstream|followed by|(?:required|needed) by|prerequisite for)\b|\b(?:depends? on|requires?|needs?) this\b/i.test(
      words,
    )
  )
    return "blocks";
  if (/\b(?:related|parallel|independent\w*|optional|soft|see also|not|none|no)\b/i.test(words)) return "unclear";
  return /\b(?:depend\w*|requires?|needs|prerequisites?|blocked[ _-]by|upstream|after)\b/i.test(words)
    ? "needs"
    : undefined;
}

/** Under any heading, a line may say that another story rests on this one. */
function senseOfThis(clause: string): Sense | undefined {
  if (/\b(?:(?:depends?|builds?|rel(?:y|ies)) (?:up)?on|requires?|needs|extends?) this\b/i.test(clause))
    return "blocks";
  return /\b(?:uses?|consumes?|calls?|will)\b.*\b(?:this|here)\b/i.test(clause) ? "unclear" : undefined;
}

function needsInClause(clause: string, sense: Sense): StoryNeed[] {
  if (sense === "blocks") return [];
  const text = clause.replace(RANGE, (_, epic: string, from: string, to: string) =>
    Array.from(
      { length: Math.min(100, Number(to) - Number(from) + 1) },
      (_, step) => `${epic}.${Number(from) + step}`,
    ).join(", "),
  );
  const words = [...text.matchAll(ID_WORD)].flatMap(({ 0: id, index }): StoryNeed | [] => {
    const before = text.slice(0, index);
    const isCalledAStory = /\b(?:story|stories|tasks?)[\s*_#:[]*(?:[\d.-]+[a-z]?[\s,&/]*(?:and )?)*$/i.test(before);
    // A number may be a version or a count.
    const isNumber = /^\d/.test(id) && /[\p{L}]/u.test(before.replace(/\band\b/g, ""));
    if (!isCalledAStory && /^\d+$/.test(id) && isNumber) return [];
    if (sense === "unclear" || (isNumber && !isCalledAStory)) return { id, kind: "unclear" };
    return { id, kind: isCalledAStory || /^[A-Z]+(?:-[A-Z]+)+-\d|^\d+[.-]\d+$/.test(id) ? "sure" : "if it is an id" };
  });
  // An id without a digit stands by itself, or is the name of a file.
  const names = [
    ...text.matchAll(/([\w.-]+)\.md\b|(?:^|,|\band\b)[\s*`[-]*([\w.-]+?)[\s*`\].]*(?=$|[,:(]|\band\b| - )/g),
  ];
  const kind = sense === "unclear" ? "unclear" : "if it is an id";
  return [...words, ...names.map(([, file, name]): StoryNeed => ({ id: file ?? name ?? "", kind }))];
}

/** Under a heading or a label that speaks of dependencies, up to the next one of its rank. */
function needsInProse(lines: readonly string[]): StoryNeed[] {
  const needs: StoryNeed[] = [];
  let section: { rank: number; sense: Sense; usual: Sense } | undefined;
  for (const line of lines) {
    const [, marks, heading] = HEADING.exec(line) ?? [];
    const [, label, rest] = LABEL.exec(heading ?? line) ?? [];
    const [name, rank] = [label ?? heading, marks?.length ?? 7];
    const isListed = /^\s*(?:[-*+|]\s|\d+[.)]\s)/.test(line);
    const opens =
      /^\W*(?:(?:story|hard|upstream) )?(?:dependenc(?:y|ies)|depends[ _-]on|blocked[ _-]by|prerequisites?)\b/i.test(
        name ?? "",
      );
    if (
      section &&
      name !== undefined &&
      rank <= section.rank &&
      !(isListed && !/^\S/.test(line)) &&
      (marks || !isListed)
    )
      section = undefined;
    if (!section && opens) section = { rank, sense: "needs", usual: "needs" };
    if (!section) continue;
    const told = name === undefined || /^\W*dependenc/i.test(name) ? undefined : senseOf(name);
    const text = told || opens ? (rest ?? "") : (heading ?? line.replace(/^\s*\d+[.)]\s/, ""));
    // A label with nothing after it holds for the lines below.
    if (name !== undefined && (marks || !rest?.trim() || opens)) section.sense = told ?? section.usual;
    // The words in brackets, or after a dash or a colon, mostly say what that story is.
    for (const clause of text.split(
      /;|\.\s+(?=\p{Lu})|,?\s+(?=(?:and )?(?:blocks|enables|unblocks)\s(?!this|it\b))/u,
    )) {
      const remark = /\((?:optional|soft|related|parallel|not )/i.test(clause) ? "unclear" : undefined;
      const main = clause.replace(/\([^()]*\)/g, "").split(/(?<=\d[\s*_`\]]*)(?: [-–—] |:)/)[0] ?? "";
      needs.push(...needsInClause(clause, remark ?? senseOfThis(clause) ?? senseOf(main) ?? told ?? section.sense));
    }
  }
  return needs;
}

const unquoted = (text: string) =>
  /^\s*(["'])(.*)\1\s*(?:#.*)?$/s.exec(text)?.[2]?.replaceAll("''", "'") ?? text.replace(/\s+#\s.*/, "").trim();

/** By hand, since such files are often no valid YAML, as with `assignee: @kim`. An id such as `1.10` stays as written. */
function frontMatterOf(source: Source): { fields: Map<string, string>; body: string } {
  const { text } = source;
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0];
  if (!opening) return { fields: new Map(), body: text };
  const closing = /^(?:---|\.\.\.)[ \t]*$/m.exec(text.slice(opening.length));
  if (!closing)
    throw new TeaError("The front matter is never closed", {
      place: { source, offset: 0 },
      hint: "End it with a line of three dashes.",
    });
  const fields = new Map<string, string>();
  for (const match of text
    .slice(opening.length, opening.length + closing.index)
    .matchAll(/^([\w][\w -]*?) *:(.*(?:\n(?:[ \t\]-].*|(?=\n)))*)/gm)) {
    const [, written = "", value = ""] = match;
    const key = written.toLowerCase();
    if (DEPENDENCY_KEYS.test(key) && /^\s*\[/.test(value) && !value.includes("]"))
      throw new TeaError(`The list of ${written} is never closed`, {
        place: { source, offset: opening.length + match.index },
      });
    fields.set(key, value.replace(/^\s*[>|][+-]?\s*\n/, ""));
  }
  return { fields, body: text.slice(opening.length + closing.index + closing[0].length) };
}

/** After a label, in a table or in a heading; else the line under that heading. */
function statusInProse(prose: string): string | undefined {
  const labelledIn = (text: string) => /^[#>*_| -]*status[*_ ]*[:|][*_ ]*(\S.*)/im.exec(text)?.[1];
  const [, inHeading, section] = /^#+ *\W*status\b[*_ :]*(.*)\n?((?:(?!#).*\n?)*)/im.exec(prose) ?? [];
  if (section === undefined) return labelledIn(prose);
  const first = section.trim().split("\n", 1)[0] ?? "";
  return inHeading?.trim() || (/^\||:/.test(first) && labelledIn(section)) || first || labelledIn(prose);
}

export function readStory(source: Source): BacklogItem {
  const place = { source, offset: 0 };
  if (source.text.trim() === "")
    throw new TeaError("The story is empty", { place, hint: "Write it, or delete the file." });
  const { fields, body } = frontMatterOf(source);
  const field = (key: string) => unquoted((fields.get(key) ?? "").replace(/\s*\n\s*/g, " ")) || undefined;
  const prose = body.replace(/^ *(```|~~~)[\s\S]*?^ *\1|<!--[\s\S]*?-->/gm, "");
  const name = basename(source.name).replace(/\.(?:md|markdown)$/i, "");
  const heading = /^#{1,6} +(.*)/m.exec(prose)?.[1]?.trim();
  const listed = [...fields]
    .filter(([key]) => DEPENDENCY_KEYS.test(key))
    .flatMap(([, value]) =>
      value
        .replace(/\s#\s.*/g, "")
        .split(/[,\n]/)
        .map((each) => unquoted(each.replace(/^\s*(?:-\s|\[)|\]\s*$/g, ""))),
    );
  const numbered = (text = "") =>
    /^(?:story[\s._-]*)?((?:[a-z]+-)*[a-z]*\d+(?:[.-]\d+)*[a-z]?)(?![a-z\d])/i.exec(text)?.[1] ?? [];
  return {
    id: field("id") ?? name,
    aliases: [name, ...[name, heading].flatMap((text) => numbered(text))],
    title: field("title") ?? heading ?? name,
    text: source.text.trim(),
    status: statusIn(field("status") ?? statusInProse(prose)),
    needs: [...listed.filter((id) => !NONE.test(id)).map(sure), ...needsInProse(prose.split("\n"))],
    place,
    isShared: false,
  };
}
