// Finds a line of a YAML text in its file. Folding and escapes mean that the two do not have the same lines.
import type { Place } from "../text/diagnostic.ts";

/** One visible character as each style writes it, with the space before it. */
const CHARACTER = { '"': /(?:\s|\\[nrt\s])*(\\?\S)/y, "'": /\s*(''|\S)/y, other: /\s*(\S)/y };

/** `text` is the value at `place`, and `line` counts from 0. Where the file spells it otherwise, as an alias does, it is `place`. */
export function placeOfLine(place: Place, text: string, line: number): Place {
  if (line <= 0) return place;
  const { source } = place;
  const first = source.text[place.offset];
  const style = (first === '"' || first === "'") && !text.startsWith(first) ? first : "other";
  const pattern = CHARACTER[style];
  pattern.lastIndex = place.offset + Number(style !== "other");
  const visible = (part: string) => part.replace(/\s/g, "");
  const before = visible(text.split("\n", line).join("")).length;
  let { offset } = place;
  for (const character of visible(text)
    .slice(0, before + 1)
    .split("")) {
    const written = pattern.exec(source.text)?.[1];
    if (!written?.endsWith(character)) return place;
    offset = pattern.lastIndex - written.length;
  }
  return { source, offset };
}
