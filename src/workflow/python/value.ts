// Python's values, as a template calculates with them. An int is a bigint, a float a number, and a list an array.

export type Value =
  | null
  | boolean
  | bigint
  | number
  | string
  | Value[]
  | Marked
  | Sequence
  | Stream
  | Dict
  | Undefined
  | ClassInstance
  | Opaque;

export interface Arguments {
  readonly positional: readonly Value[];
  readonly named: ReadonlyMap<string, Value>;
}

/** Text that remembers which filter made it. */
export class Marked {
  constructor(
    readonly text: string,
    /** Jinja's `Markup`, which escapes HTML in the text that is added to it. */
    readonly isMarkup: boolean,
    /** What a body gets as source code. Only `tojson`, `json` and `safe` set it. */
    readonly code?: string,
  ) {}
}

/** A collection that cannot be changed. */
export class Sequence {
  constructor(
    readonly type: "tuple" | "range" | "set" | "dict_keys" | "dict_values" | "dict_items",
    /** A view of a dict follows its changes, and so is a function. */
    private readonly source: readonly Value[] | (() => readonly Value[]),
    readonly details: { readonly repr?: string | undefined; readonly fields?: readonly string[] } = {},
  ) {}

  get items(): readonly Value[] {
    return typeof this.source === "function" ? this.source() : this.source;
  }
}

export const tupleOf = (...items: Value[]) => new Sequence("tuple", items);
export const isTuple = (value: Value): value is Sequence & { type: "tuple" } =>
  value instanceof Sequence && value.type === "tuple";

/** A generator, as `map` and `select` give: it is worked out on demand, and can be gone through once. */
export class Stream implements Iterable<Value> {
  private readonly source: Iterator<Value>;
  private ahead: Value[] = [];
  private taken = 0;

  constructor(items: Iterable<Value>) {
    this.source = items[Symbol.iterator]();
  }

  peek(): Value | undefined {
    if (this.taken === this.ahead.length) {
      const next = this.source.next();
      [this.ahead, this.taken] = [next.done ? [] : [next.value], 0];
    }
    return this.ahead[this.taken];
  }

  /** All that is left, without using it up. */
  get items(): readonly Value[] {
    [this.ahead, this.taken] = [[...this], 0];
    return this.ahead;
  }

  [Symbol.iterator](): Iterator<Value> {
    return {
      next: () => {
        const value = this.peek();
        if (value === undefined) return { done: true, value };
        this.taken++;
        return { value };
      },
    };
  }
}

export class Dict {
  constructor(
    /** By `hashOf` the key. */
    readonly pairs = new Map<string, readonly [Value, Value]>(),
    readonly traits: {
      /** As `state` and what is reached from it by dots: a missing key is none. */
      readonly isDotted?: boolean;
      /** Answers for the keys that this lacks, as a branch's state does for its entry. */
      readonly behind?: Dict | undefined;
    } = {},
  ) {}

  static of(pairs: Iterable<readonly [Value, Value]>): Dict {
    const dict = new Dict();
    for (const [key, value] of pairs) dict.set(key, value);
    return dict;
  }

  get(key: Value): Value | undefined {
    const pair = this.pairs.get(hashOf(key));
    return pair ? pair[1] : this.traits.behind?.get(key);
  }

  set(key: Value, value: Value): void {
    const hash = hashOf(key);
    this.pairs.set(hash, [this.pairs.get(hash)?.[0] ?? key, value]);
  }

  entries(): (readonly [Value, Value])[] {
    return [...this.pairs.values()];
  }
}

/** What is not there. `default` replaces it. */
export class Undefined {
  /** A missing key of the state, which is none in every other way. */
  static readonly none = new Undefined();
  /** Any other missing key or item, which is false and empty. */
  static readonly empty = new Undefined();

  /** With a fault, it is an unknown name, and using it fails. */
  constructor(readonly fault?: string) {}
}

/** An object of Jinja's own, such as `loop`, a namespace or a function. */
export class ClassInstance {
  constructor(
    readonly type: string,
    readonly attribute: (name: string) => Value | undefined,
    readonly call?: (given: Arguments) => Value,
  ) {}
}

export const functionOf = (call: (given: Arguments) => Value) => new ClassInstance("function", () => undefined, call);

/** An object from a Python body, such as a date, of which only its text and its truth are known. */
export class Opaque {
  constructor(
    readonly type: string,
    readonly text: string,
    readonly repr: string,
    readonly isTrue: boolean,
  ) {}
}

/** The value to calculate with: marked text is text, and a missing key of the state is none. */
export function plain(value: Value): Exclude<Value, Marked> {
  if (value instanceof Marked) return value.text;
  if (!(value instanceof Undefined)) return value;
  if (value.fault) throw new Error(value.fault);
  return value === Undefined.none ? null : value;
}

/** As a number, if it is one. A bool is an int. */
export function numberOf(value: Value): bigint | number | undefined {
  if (typeof value === "boolean") return BigInt(value);
  return typeof value === "bigint" || typeof value === "number" ? value : undefined;
}

export function isTruthy(given: Value): boolean {
  const value = plain(given);
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Sequence) return value.items.length > 0;
  if (value instanceof Dict) return value.pairs.size > 0;
  if (value instanceof Opaque) return value.isTrue;
  return !(value instanceof Undefined) && (Boolean(value) || Number.isNaN(value));
}

/** For messages. */
export function kindOf(given: Value): string {
  const value = plain(given);
  if (value === null) return "none";
  if (typeof value === "string") return "text";
  if (typeof value !== "object") return typeof value === "boolean" ? "a boolean" : "a number";
  if (Array.isArray(value)) return "a list";
  if (value instanceof Dict) return "a mapping";
  if (value instanceof Undefined) return "a missing value";
  return value instanceof Stream ? "a generator" : `a ${value.type}`;
}

/** For what Jinja2 can do and tea cannot, or where the versions of Jinja2 and Python disagree. */
export function refuse(construct: string): never {
  throw new Error(`${construct} is not supported`);
}

/** The same for keys that are equal, such as 1, 1.0 and True. */
export function hashOf(given: Value): string {
  const value = plain(given);
  if (typeof value === "string") return `s${value}`;
  if (value === null) return "none";
  if (value instanceof Undefined) return "undefined";
  const number = numberOf(value);
  if (number !== undefined) return `n${Number.isInteger(number) ? BigInt(number) : number}`;
  if (isTuple(value)) return JSON.stringify(value.items.map(hashOf));
  throw new Error(`${kindOf(value)} cannot be a key`);
}
