// The values of one request, as a JavaScript body sees them. `messages.ts` describes how they travel.
import { Float, formatJson, isMapping, type Mapping, mappingOf, parseJson } from "../../text/formats/exact-json.ts";
import { isBranchEntry } from "../branch-entry.ts";
import type { SentReply } from "./messages.ts";

export type Pairs = [unknown, unknown][];

/** `r.key`, `r.get(key)` and `key in r` fall through to the branch's state. A Proxy would break `structuredClone`. */
function answeringForState(entry: Mapping & { readonly state: Mapping }): Mapping {
  const offer = (key: string, get: () => unknown) => {
    const set = (value: unknown) => Object.defineProperty(entry, key, { value, writable: true, enumerable: true });
    if (!(key in entry)) Object.defineProperty(entry, key, { get, set, configurable: true });
  };
  for (const key of Object.keys(entry.state)) offer(key, () => entry.state[key]);
  offer("get", () => (key: string, fallback?: unknown) => (Object.hasOwn(entry, key) ? entry[key] : fallback));
  return entry;
}

export class Values {
  private readonly sharedKey: string;
  private readonly texts: string[];
  /** Of a branch's state: the references that the body has not followed. */
  private readonly unread = new WeakMap<object, Map<string, unknown>>();

  constructor(firstLine: string) {
    [this.sharedKey = "", ...this.texts] = JSON.parse(firstLine) as string[];
  }

  /** Bodies calculate with plain numbers, and see the view of a Python object. */
  parse(text: string): unknown {
    return parseJson(text, (_, value) => {
      if (value instanceof Float) return value.value;
      if (isMapping(value) && "__tea_pickle__" in value) return value.view;
      if (!isBranchEntry(value)) return value;
      this.copyOnFirstUse(value.state);
      return answeringForState(value);
    });
  }

  format(root: unknown): string {
    return formatJson(root, { replace: (value) => this.storable(value) });
  }

  /** The mapping, and a way to tell another as its difference from it. */
  watch(pairs: Pairs): [Mapping, (after: Mapping) => SentReply["state"]] {
    const mapping = mappingOf(pairs);
    const before = new Map(Object.entries(mapping).map(([key, value], at) => [key, { at, text: this.format(value) }]));
    const difference = (after: Mapping) =>
      Object.entries(after)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]): number | [string, unknown] => {
          const old = before.get(key);
          return old && old.text === this.format(value) ? old.at : [key, value];
        });
    return [mapping, difference];
  }

  private copyOnFirstUse(state: Mapping): void {
    const references = new Map<string, unknown>();
    this.unread.set(state, references);
    for (const [key, reference] of Object.entries(state)) {
      if (!isMapping(reference) || !(this.sharedKey in reference)) continue;
      references.set(key, reference);
      const set = (value: unknown) => {
        references.delete(key);
        Object.defineProperty(state, key, { value, writable: true });
        return value;
      };
      const get = () => set(this.parse(this.texts[Number(reference[this.sharedKey])] ?? "null"));
      Object.defineProperty(state, key, { get, set });
    }
  }

  private storable(value: unknown): unknown {
    if (value instanceof Set) return [...value];
    if (value instanceof Map) return Object.fromEntries(value);
    const references = isMapping(value) && this.unread.get(value);
    return references ? mappingOf(Object.keys(value).map((key) => [key, references.get(key) ?? value[key]])) : value;
  }
}
