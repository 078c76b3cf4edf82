// What a template is parsed into. A `line` counts from 0 within the template.
import type { OPERATORS } from "../python/arithmetic.ts";
import type { COMPARISONS } from "../python/compare.ts";
import type { Operation } from "../python/methods/parameters.ts";
import type { Value } from "../python/value.ts";

export class TemplateFault extends Error {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

/** `as` is the name that it is passed by, or `*` or `**` if it is spread. */
export interface Argument {
  readonly as?: string | undefined;
  readonly value: Expression;
}

/** A filter or a test, with what follows its name. */
export interface Application {
  readonly name: string;
  readonly operation: Operation;
  readonly given: readonly Argument[];
}

export type Comparison = readonly [keyof typeof COMPARISONS, Expression];

export type Expression = Readonly<
  | { kind: "literal"; value: Value }
  | { kind: "name"; name: string }
  | { kind: "list" | "tuple" | "concat"; items: readonly Expression[] }
  | { kind: "dict"; pairs: readonly (readonly [Expression, Expression])[] }
  | { kind: "not" | "minus" | "plus"; of: Expression }
  | { kind: "and" | "or"; left: Expression; right: Expression }
  | { kind: "arithmetic"; operator: keyof typeof OPERATORS; left: Expression; right: Expression }
  | { kind: "compare"; first: Expression; steps: readonly Comparison[] }
  | { kind: "choice"; test: Expression; ifTrue: Expression; otherwise: Expression }
  | { kind: "attribute"; of: Expression; name: string }
  | { kind: "item"; of: Expression; key: Expression }
  | { kind: "slice"; of: Expression; bounds: readonly Expression[] }
  | { kind: "call"; callee: Expression; given: readonly Argument[] }
  | ({ kind: "apply"; of: Expression } & Application)
>;

/** What is assigned to: a name, an attribute of a namespace, or several targets. */
export type Target = string | { readonly namespace: string; readonly name: string } | Target[];

export type Body = readonly Statement[];

export interface Macro {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Expression | undefined }[];
  readonly body: Body;
  /** The names in its body. It takes further arguments only if `varargs` or `kwargs` is among them. */
  readonly uses: ReadonlySet<string>;
}

export interface Loop {
  readonly target: Target;
  readonly items: Expression;
  readonly test: Expression | undefined;
  readonly isRecursive: boolean;
  readonly body: Body;
  readonly otherwise: Body;
}

export type Statement = Readonly<
  { line: number } & (
    | { kind: "text"; text: string }
    | { kind: "output"; value: Expression }
    | { kind: "if"; test: Expression; body: Body; otherwise: Body }
    | ({ kind: "for" } & Loop)
    | { kind: "set"; target: Target; value: Expression }
    // A `set` with a body, or without a target a `filter` block.
    | { kind: "capture"; target: Target | undefined; filters: readonly Application[]; body: Body }
    | { kind: "with"; values: readonly (readonly [Target, Expression])[]; body: Body }
    | { kind: "macro"; macro: Macro }
    | { kind: "call"; callee: Expression; given: readonly Argument[]; caller: Macro }
  )
>;
