// The `loop` of a `for`.
import { areEqual } from "../python/compare.ts";
import { taking } from "../python/methods/parameters.ts";
import { ClassInstance, functionOf, Stream, type Value } from "../python/value.ts";

/** It looks ahead only when asked to, since the loop's `if` may depend on what the body has set. */
export class LoopVariable {
  readonly value: ClassInstance;
  private readonly waiting: Stream;
  private index = -1;
  private length: number | undefined;
  private previous: Value | undefined;
  private lastWatched: Value | undefined;

  constructor(
    items: Iterable<Value>,
    private readonly depth: number,
    recurse: (items: Value) => Value,
  ) {
    this.waiting = new Stream(items);
    const call = taking("iterable", (_, inner) => recurse(inner));
    this.value = new ClassInstance(
      "loop",
      (name) => this.attribute(name),
      (given) => call(null, given),
    );
  }

  get hasRun(): boolean {
    return this.index >= 0;
  }

  *rounds(): Generator<Value> {
    for (const item of this.waiting) {
      this.index++;
      yield item;
      this.previous = item;
    }
  }

  private get total(): number {
    this.length ??= this.index + 1 + this.waiting.items.length;
    return this.length;
  }

  private attribute(name: string): Value | undefined {
    const { index } = this;
    const fromOne = name.endsWith("0") ? 0 : 1;
    switch (name) {
      case "index":
      case "index0":
        return BigInt(index + fromOne);
      case "revindex":
      case "revindex0":
        return BigInt(this.total - 1 - index + fromOne);
      case "depth":
      case "depth0":
        return BigInt(this.depth + fromOne);
      case "length":
        return BigInt(this.total);
      case "first":
        return index === 0;
      case "last":
        return this.waiting.peek() === undefined;
      case "previtem":
        return this.previous;
      case "nextitem":
        return this.waiting.peek();
      case "cycle":
        return functionOf(({ positional }) => {
          if (positional.length === 0) throw new Error("there is nothing to cycle through");
          return positional[index % positional.length] ?? null;
        });
      case "changed":
        return functionOf(({ positional }) => {
          const before = this.lastWatched;
          this.lastWatched = [...positional];
          return before === undefined || !areEqual(before, this.lastWatched);
        });
      default:
        return undefined;
    }
  }
}
