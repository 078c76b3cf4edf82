// The ways in which a workflow ends early.

import type { Diagnostic, Place } from "../text/diagnostic.ts";

/** Tells of something that is probably a mistake, and lets the run go on. */
export type Warn = (warning: Diagnostic) => void;

export class WorkflowFailure extends Error implements Diagnostic {
  /** Filled in by the innermost node that the failure passes through. */
  node: string | undefined;
  /** A Python exception's own text, which is what a fan-out's entry holds. */
  reason: string | undefined;

  constructor(
    message: string,
    readonly place: Place | undefined,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** A body asked to end tea, as `sys.exit` does. */
export class ExitRequest extends WorkflowFailure {
  constructor(
    readonly code: number,
    place: Place,
  ) {
    super(`It exited with code ${code}`, place);
  }
}

// Finds a line of a YAML text in its file. Folding and escapes mean that the two do not have the same lines.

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
