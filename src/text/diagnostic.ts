// The one error type that reaches a user, and the places in a file that it points at.

import { plural } from "./printable.ts";
import { shellQuote } from "./shell/words.ts";

export interface Source {
  /** The name shown in messages: a path as the user typed it. */
  readonly name: string;
  /** Without a BOM, and with `\n` for every line end. */
  readonly text: string;
}

export interface Place {
  readonly source: Source;
  readonly offset: number;
}

export interface Diagnostic {
  /** What is wrong. */
  readonly message: string;
  readonly place?: Place | undefined;
  /** What to do about it. */
  readonly hint?: string | undefined;
  /** A warning that is known to change nothing about what runs. Only such a one is hidden by `-q`. */
  readonly isHarmless?: boolean | undefined;
  /** For a placeholder without a value: its name, and the shell text that has it. */
  readonly unfilled?: { readonly name: string; readonly text: string } | undefined;
}

/** What reading a file found. Any error stops it from running; warnings do not. */
export interface Findings {
  readonly errors: Diagnostic[];
  readonly warnings: Diagnostic[];
}

export const EXIT = { success: 0, failure: 1, usage: 2, interrupted: 130, terminated: 143 } as const;

export class TeaError extends Error implements Diagnostic {
  readonly place: Place | undefined;
  readonly hint: string | undefined;
  readonly exitCode: number;

  constructor(message: string, details: Omit<Diagnostic, "message"> & { exitCode?: number } = {}) {
    super(message);
    this.place = details.place;
    this.hint = details.hint;
    this.exitCode = details.exitCode ?? EXIT.usage;
  }
}

/** Both count from 1. */
export function lineAndColumn({ source, offset }: Place): { line: number; column: number } {
  let line = 1;
  let lineStart = 0;
  for (let end = source.text.indexOf("\n"); end !== -1 && end < offset; end = source.text.indexOf("\n", end + 1)) {
    line++;
    lineStart = end + 1;
  }
  return { line, column: offset - lineStart + 1 };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What `make` returns, or else the `TeaError` that it throws. */
export function orFault<T>(make: () => T): T | TeaError {
  try {
    return make();
  } catch (error) {
    if (error instanceof TeaError) return error;
    throw error;
  }
}

// What a command that needs a sound file says about a faulty one.

export const SHOWN_WARNINGS = 10;

/** The first fault, with the way to see the others. */
export function firstFault({ errors }: Findings, file: string): TeaError {
  const [first = { message: `Cannot read ${file}` }] = errors;
  const others = `${plural(errors.length - 1, "more fault")}; see all with: tea validate ${shellQuote(file)}`;
  const hint = [first.hint, errors.length > 1 && others].filter(Boolean).join("\n");
  return new TeaError(first.message, { place: first.place, hint });
}
