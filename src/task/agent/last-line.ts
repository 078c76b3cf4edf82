// The line with which an agent ends its last message: a question, or a verdict. Pure.

import { withoutEscapes } from "../../text/printable.ts";

/** Models like to set such a line in bold, in code or as a heading. */
const labelled = (start: string, flags: string) => new RegExp(`${start}[*_\`\\s]*:[*_\`\\s]*(.*?)[*_\`\\s]*$`, flags);
const QUESTION = labelled("(?:^[\\s>#*_`-]*|[.!] +[*_`]*)QUESTION", "");
/** In other letters it is an everyday word, and counts only as the very last line. */
const PLAIN_QUESTION = labelled("^[\\s#*_`-]*question", "i");
const VERDICT = labelled("^[\\s#*_`-]*verdict", "i");
/** A part of the question: its options, or more of it. */
const GOES_ON = /^\s*(?:[-*•]|\(?\w[.)])\s|^\s+\S|\?[*_`\s]*$/;
/** A closing sentence or a wrapper's footer may follow, unless it says that the agent has gone on by itself. */
const MOST_AFTERWORDS = 3;
const HAS_GONE_ON =
  /^(?!.*\b(?:once|until|when|after|wait|not|nothing)\b).*\b(?:done|implemented|decided|chose|went with|answered|resolved|finished|completed?)\b/i;
const NOTHING = /^(?:none|no|n\/a|-)?\.?$/i;
const LONGEST = 4000;

const linesOf = (text: string) =>
  withoutEscapes(text.slice(-10 * LONGEST))
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() !== "" && !/^\s*```\w*\s*$/.test(line));

/** An agent that only echoes a line of its prompt has asked nothing. */
export function questionIn(answer: string, prompt: string): string | undefined {
  const lines = linesOf(answer);
  const start = PLAIN_QUESTION.test(lines.at(-1) ?? "")
    ? lines.length - 1
    : lines.findLastIndex((line) => QUESTION.test(line));
  const [first = "", ...rest] = start === -1 ? [] : lines.slice(start);
  const after = rest.filter((line) => !GOES_ON.test(line));
  const isPast = after.length > MOST_AFTERWORDS || after.some((line) => HAS_GONE_ON.test(line));
  if (isPast || prompt.includes(`\n${first}\n`)) return undefined;
  const asked = (PLAIN_QUESTION.exec(first) ?? QUESTION.exec(first))?.[1] ?? "";
  const text = [asked, ...rest.filter((line, index) => GOES_ON.test(line) || (asked === "" && index === 0))]
    .join("\n")
    .trim();
  return NOTHING.test(text) ? undefined : text.slice(0, LONGEST);
}

/** An approval after a rejection in the same message is none, and neither is one in a code block, which may be a quote. */
export function verdictIn(answer: string): "approve" | "reject" | undefined {
  const words = linesOf(answer).map((line) =>
    VERDICT.exec(line)?.[1]
      ?.toLowerCase()
      .replace(/[.*_`]+$/, ""),
  );
  if (words.at(-1) === "reject") return "reject";
  const plain = withoutEscapes(answer).trimEnd();
  const fences = plain.match(/^[ \t]*(?:```|~~~)/gm)?.length ?? 0;
  const isQuoted = fences % 2 === 1 || /(?:^|\n)(?:[ \t]*```| {4}|\t).*$/.test(plain);
  return words.at(-1) === "approve" && !isQuoted && !words.includes("reject") ? "approve" : undefined;
}
