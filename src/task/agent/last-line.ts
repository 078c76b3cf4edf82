// The line with which an agent ends its last message: a question, or a verdict. Pure.

import { withoutEscapes } from "../../text/printable.ts";

/** Models like to set such a line in bold, in code or as a heading. */
const labelled = (label: string) => new RegExp(`^[\\s>#*_\`-]*${label}[*_\`\\s]*:[*_\`\\s]*(.*?)[*_\`\\s]*$`, "i");
const [QUESTION, VERDICT] = [labelled("question"), labelled("verdict")];
/** What may follow a question as a part of it: its options, or more of it. */
const GOES_ON = /^\s*(?:[-*•]|\(?\w[.)])\s|^\s+\S|\?[*_`\s]*$/;
const NOTHING = /^(?:none|no|n\/a|-)?\.?$/i;
const LONGEST = 4000;

const linesOf = (text: string) =>
  withoutEscapes(text.slice(-10 * LONGEST))
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() !== "" && !/^\s*```\w*\s*$/.test(line));

/** An agent that only echoes a line of its prompt has asked nothing. */
export function questionIn(answer: string, prompt: string): string | undefined {
  const lines = linesOf(answer);
  const start = lines.findLastIndex((line) => QUESTION.test(line));
  const [first = "", ...rest] = start === -1 ? [] : lines.slice(start);
  if (!rest.every((line) => GOES_ON.test(line)) || prompt.includes(`\n${first}\n`)) return undefined;
  const text = [QUESTION.exec(first)?.[1] ?? "", ...rest].join("\n").trim();
  return NOTHING.test(text) ? undefined : text.slice(0, LONGEST);
}

export function verdictIn(answer: string): "approve" | "reject" | undefined {
  const word = VERDICT.exec(linesOf(answer).at(-1) ?? "")?.[1]
    ?.toLowerCase()
    .replace(/[.*_`]+$/, "");
  return word === "approve" || word === "reject" ? word : undefined;
}
