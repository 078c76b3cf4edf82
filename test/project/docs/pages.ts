// The README and the docs, and the fenced blocks in them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../rig.ts";

export const read = (page) => readFileSync(join(ROOT, page), "utf8");

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** A block that opens with a comment such as `// plan.dot` has that name as its `file`. */
export function blocksOf(page) {
  const whole = read(page);
  return [...whole.matchAll(/^ *```(.*)\n([\s\S]*?)^ *```/gm)].map(({ 1: kind, 2: text, index }) => ({
    page,
    kind,
    text,
    line: whole.slice(0, index).split("\n").length,
    file: /^(?:\/\/|#) ([\w-]+\.\w+)\n/.exec(text)?.[1],
  }));
}

/** The text of the page's first block of this kind. */
export const firstBlock = (page, kind) => blocksOf(page).find((block) => block.kind === kind).text;
