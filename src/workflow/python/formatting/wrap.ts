// Python's `textwrap.wrap`, for one line.
import { strip, substring, WORD, widthOf } from "../strings.ts";

export interface WrapStyle {
  readonly width: number;
  readonly breaksWords: boolean;
  readonly breaksAtHyphens: boolean;
}

const BLANK = String.raw`[\t-\r ]`;
const LETTER = String.raw`[\p{L}\p{Nl}\p{No}_]`;
const WORD_END = `[${WORD}!"'&.,?]`;
const DASH = `-{2,}(?=[${WORD}])`;
const AFTER_HYPHEN = `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`;

const BETWEEN_BLANKS = new RegExp(String.raw`${BLANK}+|[^\t-\r ]+`, "gu");
const BETWEEN_HYPHENS = new RegExp(
  `${BLANK}+|(?<=${WORD_END})${DASH}|.+?(?:-${AFTER_HYPHEN}|(?=${BLANK}|$)|(?<=${WORD_END})(?=${DASH}))`,
  "gsu",
);

const isBlank = (chunk: string | undefined) => chunk !== undefined && strip(chunk) === "";

/** As much of a word as there is room for, or up to the last hyphen in that. */
function headOf(word: string, room: number, breaksAtHyphens: boolean): string {
  const head = substring(word, 0, room);
  return (breaksAtHyphens && /^-*[^-].*-/s.exec(head)?.[0]) || head;
}

export function wrap(text: string, { width, breaksWords, breaksAtHyphens }: WrapStyle): string[] {
  if (width < 1) throw new Error("the width must be 1 or more");
  const waiting = (text.match(breaksAtHyphens ? BETWEEN_HYPHENS : BETWEEN_BLANKS) ?? []).reverse();
  const lines: string[] = [];
  while (waiting.length > 0) {
    if (lines.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const line: string[] = [];
    let room = width;
    let next = waiting.pop();
    for (; next !== undefined && widthOf(next) <= room; next = waiting.pop()) {
      line.push(next);
      room -= widthOf(next);
    }
    if (next !== undefined) {
      const isTooLong = widthOf(next) > width;
      const head = !isTooLong
        ? undefined
        : breaksWords
          ? headOf(next, room, breaksAtHyphens)
          : line[0]
            ? undefined
            : next;
      if (head !== undefined) line.push(head);
      if (head !== next) waiting.push(next.slice(head?.length));
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.join(""));
  }
  return lines;
}
