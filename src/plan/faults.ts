// Collects what is wrong with one plan, and words the names that its messages mention.

import type { Diagnostic, Findings, Source } from "../text/diagnostic.ts";

export interface Fault {
  readonly message: string;
  /** In the plan's text. */
  readonly offset?: number | undefined;
  readonly hint: string;
  readonly isHarmless?: boolean | undefined;
  readonly unfilled?: Diagnostic["unfilled"];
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
  /** What was found in other files. It is listed where this file names them. */
  readonly #adopted = new Map<Fault, Diagnostic>();
  readonly #seen = new Set<Diagnostic>();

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

  /** Takes on the findings of `file`, which is named at `offset`. */
  adopt({ errors, warnings }: Findings, file: string, offset: number): void {
    const take = (list: Fault[], found: Diagnostic) => {
      if (this.#seen.has(found)) return;
      this.#seen.add(found);
      const fault = { message: `In ${file}: ${found.message}`, offset, hint: found.hint ?? "" };
      if (found.place) this.#adopted.set(fault, found);
      list.push(fault);
    };
    for (const error of errors) take(this.#errors, error);
    for (const warning of warnings) take(this.#warnings, warning);
  }

  /** In file order; a fault of the whole plan comes last. */
  findings(): Findings {
    const position = (fault: Fault) => fault.offset ?? Number.MAX_SAFE_INTEGER;
    const inOrder = (faults: Fault[]): Diagnostic[] =>
      faults
        .sort((a, b) => position(a) - position(b))
        .map((each) => {
          const { offset, ...fault } = each;
          const place = offset === undefined ? undefined : { source: this.source, offset };
          return this.#adopted.get(each) ?? { ...fault, place };
        });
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
