// Reads the checkboxes of a Markdown file as people type them. Those in code fences and comments are examples.

import { type Source, TeaError } from "../../text/diagnostic.ts";
import { type Labelled, shownLabel } from "../../text/formats/label-text.ts";

export interface ChecklistItem {
  /** From 0. */
  readonly line: number;
  /** The one written before its text, if any. */
  readonly id: string | undefined;
  /** `task_003` for the third. */
  readonly number: string;
  readonly text: string;
  /** The `*` after the box of an optional task, with its space. It is no part of the text. */
  readonly star: string;
  /** The task that it is a sub-task of. */
  readonly parent: ChecklistItem | undefined;
  /** The indented lines under it. */
  readonly details: string[];
  readonly isTicked: boolean;
  /** The line of the heading above it. */
  readonly section: number;
}

const LEAD = String.raw`[\s>]*(?:(?:[-*+•]|\d[\d.]{0,12}[.)]|#{1,6})\s*){0,3}`;
// Any other mark, such as `[-]` or `[~]`, is a task that is not done.
const BOX = new RegExp(
  String.raw`^(${LEAD})\[(\s*(?:[xX✓✔✅~/?!>.-]\ufe0f?\s*)?)\](?![(:[])(\\?\*\s+)?\s*(\S.*)$`,
  "u",
);
const FENCE = new RegExp(`^${LEAD}(\`{3,}(?=[^\`]*$)|~{3,})(.*)$`);
// A bare first word is an id only with a digit in it: "build the docs" is not the task of a node `build`.
const ID =
  /^(?:(?:\*\*|`|\[|\()([\p{L}\p{N}_.-]+):?(?:\*\*|`|\]|\)):?|([\p{L}\p{N}_.-]+)(?::|\s[-–—])|([\p{L}_-]*\d[\p{L}\p{N}_.-]*?)[.)]?)\s+/u;

function unclosed(source: Source, lines: readonly string[], line: number, what: string): TeaError {
  const offset = lines.slice(0, line).reduce((sum, each) => sum + each.length + 1, 0);
  return new TeaError(`This ${what} is never closed`, {
    place: { source, offset },
    hint: "Close it: it hides the checkboxes after it.",
  });
}

const indentOf = (line = "") => (/^[\s>]*/.exec(line)?.[0] ?? "").replaceAll("\t", "    ").length;

/** From its parent upwards. */
export function parentsOf(item: ChecklistItem): ChecklistItem[] {
  const parents: ChecklistItem[] = [];
  for (let above = item.parent; above; above = above.parent) parents.push(above);
  return parents;
}

export function readChecklist(source: Source): ChecklistItem[] {
  const lines = source.text.split("\n");
  const items: ChecklistItem[] = [];
  let open: { line: number; fence?: string } | undefined;
  let details: string[] | undefined;
  let section = -1;
  /** The last task of the list that is being read. */
  let last: ChecklistItem | undefined;
  for (const [line, written] of lines.entries()) {
    const [, fence, afterFence = ""] = FENCE.exec(written) ?? [];
    const [, , mark, star = "", rest = ""] = (!open && BOX.exec(written)) || [];
    if (mark !== undefined) {
      const text = rest.replace(/<!--.*?-->/g, "").trim();
      const id = ID.exec(text)?.slice(1).find(Boolean);
      const number = `task_${String(items.length + 1).padStart(3, "0")}`;
      details = [];
      const holds = (above: ChecklistItem) =>
        indentOf(written) > indentOf(lines[above.line]) + 1 || (above.id && id?.startsWith(`${above.id}.`));
      const parent = last && [last, ...parentsOf(last)].find(holds);
      last = { line, id, number, text, star, parent, details, section, isTicked: /[xX✓✔✅]/u.test(mark) };
      items.push(last);
    } else if (/^\S/.test(written)) {
      if (!open && /^#+ /.test(written)) section = line;
      details = undefined;
      last = undefined;
    } else if (written.trim()) details?.push(written.trim());
    if (open?.fence) open = fence?.startsWith(open.fence) && !afterFence.trim() ? undefined : open;
    else if (open) open = written.includes("-->") ? undefined : open;
    else if (fence) open = { line, fence };
    else if (/^\s*<!--(?!.*-->)/.test(written)) open = { line };
  }
  if (open && lines.slice(open.line).some((each) => BOX.test(each)))
    throw unclosed(source, lines, open.line, open.fence ? "code fence" : "comment");
  return items;
}

/** Changes those boxes and no other byte. `raw` is the file as Latin-1. */
export function withTicks(raw: string, items: readonly ChecklistItem[], box = "[x]"): string {
  const ticked = new Set(items.map(({ line }) => line));
  return raw
    .split(/(?<=\n|\r(?!\n))/)
    .map((text, line) => (ticked.has(line) ? text.replace(/\[[^\]]*\]/, box) : text))
    .join("");
}

const plain = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}+#]+/gu, " ")
    .trim();

/** The tasks that a node may stand for: by its id, else by its text, else by its place. */
export function itemsFor(
  items: readonly ChecklistItem[],
  node: Labelled,
  goesBy: { id: boolean; place: boolean },
): ChecklistItem[] {
  const names = [node.id, node.label, shownLabel(node)].map(plain).filter(Boolean);
  const hasText = ({ text }: ChecklistItem) =>
    text === node.label || [text, text.replace(ID, "")].some((each) => names.includes(plain(each)));
  const ways = [
    (item: ChecklistItem) => item.number === node.id && hasText(item),
    (item: ChecklistItem) => goesBy.id && item.id?.toLowerCase() === node.id.toLowerCase(),
    hasText,
    (item: ChecklistItem) => goesBy.place && item.id === undefined && item.number === node.id,
  ];
  for (const way of ways) if (items.some(way)) return items.filter(way);
  return [];
}
