// Collects what is wrong with one plan, and words the names that its messages mention.

import type { Diagnostic, Findings, Source } from "../text/diagnostic.ts";

export interface Fault {
  readonly message: string;
  /** In the plan's text. */
  readonly offset?: number | undefined;
  readonly hint: string;
  readonly isHarmless?: boolean | undefined;
}

/** Thrown at a fault after which the rest of the text cannot be read. */
export class Unreadable extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(fault.message);
    this.fault = fault;
  }
}

export class FaultList {
  readonly source: Source;
  readonly #errors: Fault[] = [];
  readonly #warnings: Fault[] = [];

  constructor(source: Source) {
    this.source = source;
  }

  get failed(): boolean {
    return this.#errors.length > 0;
  }

  error(fault: Fault): void {
    this.#errors.push(fault);
  }

  warn(fault: Fault): void {
    this.#warnings.push(fault);
  }

  /** In file order; a fault of the whole plan comes last. */
  findings(): Findings {
    const position = (fault: Fault) => fault.offset ?? Number.MAX_SAFE_INTEGER;
    const inOrder = (faults: Fault[]): Diagnostic[] =>
      faults
        .sort((a, b) => position(a) - position(b))
        .map(({ offset, ...fault }) => ({
          ...fault,
          place: offset === undefined ? undefined : { source: this.source, offset },
        }));
    return { errors: inOrder(this.#errors), warnings: inOrder(this.#warnings) };
  }
}

const LONGEST_SHOWN = 80;

/** In quotes, on one line, cut short, and with no escape code left to reach a terminal. */
export function quoted(text: string): string {
  const short = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text;
  return JSON.stringify(short).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** `100,000`. `toLocaleString` would load locale data, which takes longer than reading a plan. */
export function counted(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}
