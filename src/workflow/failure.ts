// The ways in which a workflow ends early.
import { type Diagnostic, lineAndColumn, type Place } from "../text/diagnostic.ts";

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

/** The start of the line that is `lines` below a place. */
export function below(place: Place, lines: number): Place {
  if (lines <= 0) return place;
  const { text } = place.source;
  let offset = place.offset - lineAndColumn(place).column + 1;
  for (let left = lines; left > 0; left--) {
    const next = text.indexOf("\n", offset) + 1;
    if (next === 0 || next === text.length) break;
    offset = next;
  }
  return { source: place.source, offset: offset + (/^[ \t]*/.exec(text.slice(offset, offset + 200))?.[0].length ?? 0) };
}
