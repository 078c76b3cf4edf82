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
