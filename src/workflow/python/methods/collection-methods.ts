// The methods of Python's list, tuple and dict.
import { areEqual, sorted } from "../compare.ts";
import { repr } from "../formatting/repr.ts";
import { iterate, pairsOf } from "../sequences.ts";
import { isStored } from "../stored.ts";
import { type Arguments, Dict, hashOf, isTruthy, refuse, Sequence, tupleOf, type Value } from "../value.ts";
import { asInteger, type Operation, type Operations, taking, withinLimit } from "./parameters.ts";

/** In Python the change would last in the state, where no node's result shows it. */
function changing<Subject extends Value[] | Dict>(methods: Operations<Subject>): Operations<Subject> {
  const guarded =
    (change: Operation<Subject>): Operation<Subject> =>
    (subject, given) => {
      if (isStored(subject)) throw new Error("a template cannot change the workflow's values; change a .copy()");
      return change(subject, given);
    };
  return Object.fromEntries(Object.entries(methods).map(([name, change]) => [name, guarded(change)]));
}

/** For the methods that give none. */
function doing<Subject>(signature: string, change: (subject: Subject, ...parameters: Value[]) => unknown) {
  return taking<Subject>(signature, (subject, ...parameters) => {
    change(subject, ...parameters);
    return null;
  });
}

function indexOf(items: readonly Value[], wanted: Value, start = 0, end?: number): number {
  const at = items.slice(start, end).findIndex((item) => areEqual(item, wanted));
  if (at === -1) throw new Error(`${repr(wanted)} is not in the list`);
  return at + items.slice(0, start).length;
}

function append(list: Value[], items: readonly Value[]): void {
  withinLimit(list.length + items.length);
  for (const item of items) list.push(item);
}

export const SEQUENCE_METHODS: Operations<readonly Value[]> = {
  count: taking("value", (items, wanted) => BigInt(items.filter((item) => areEqual(item, wanted)).length)),
  index: taking("value start? stop?", (items, wanted, start = 0n, end = BigInt(items.length)) =>
    BigInt(indexOf(items, wanted, asInteger(start), asInteger(end))),
  ),
};

export const LIST_METHODS: Operations<Value[]> = {
  ...SEQUENCE_METHODS,
  copy: taking("", (list) => [...list]),
  ...changing<Value[]>({
    append: doing("object", (list, item) => append(list, [item])),
    extend: doing("iterable", (list, items) => append(list, [...iterate(items)])),
    insert: doing("index object", (list, index, item) => list.splice(asInteger(index), 0, item)),
    remove: doing("value", (list, item) => list.splice(indexOf(list, item), 1)),
    clear: doing("", (list) => list.splice(0)),
    reverse: doing("", (list) => list.reverse()),
    sort: doing("key? reverse?", (list, key = null, isReversed = false) => {
      if (key !== null) refuse("a key");
      append(
        list,
        sorted(list.splice(0), (item) => item, isTruthy(isReversed)),
      );
    }),
    pop: taking("index?", (list, index = -1n) => {
      if (list.at(asInteger(index)) === undefined) throw new Error(`the list has no item ${repr(index)}`);
      return list.splice(asInteger(index), 1)[0] ?? null;
    }),
  }),
};

/** As the arguments of `dict()` and `update()` say. */
export function updated(dict: Dict, { positional, named }: Arguments): Dict {
  if (positional.length > 1) throw new Error("too many arguments");
  for (const [key, value] of [...positional.flatMap(pairsOf), ...named]) dict.set(key, value);
  return dict;
}

const view = (type: Sequence["type"], part: (pair: readonly [Value, Value]) => Value) =>
  taking<Dict>("", (dict) => new Sequence(type, () => dict.entries().map(part)));

export const DICT_METHODS: Operations<Dict> = {
  get: taking("key default?", (dict, key, fallback = null) => {
    const value = dict.get(key);
    return value === undefined ? fallback : value;
  }),
  keys: view("dict_keys", ([key]) => key),
  values: view("dict_values", ([, value]) => value),
  items: view("dict_items", (pair) => tupleOf(...pair)),
  copy: taking("", (dict) => Dict.of(dict.entries())),
  fromkeys: taking("iterable value?", (_, keys, value = null) =>
    Dict.of(Array.from(iterate(keys), (key) => [key, value])),
  ),
  ...changing<Dict>({
    update: (dict, given) => {
      updated(dict, given);
      return null;
    },
    clear: doing("", (dict) => dict.pairs.clear()),
    setdefault: taking("key default?", (dict, key, fallback = null) => {
      if (dict.get(key) === undefined) dict.set(key, fallback);
      return dict.get(key) ?? null;
    }),
    pop: taking("key default?", (dict, key, fallback?: Value) => {
      const [, value = fallback] = dict.pairs.get(hashOf(key)) ?? [];
      if (value === undefined) throw new Error(`the mapping has no key ${repr(key)}`);
      dict.pairs.delete(hashOf(key));
      return value;
    }),
    popitem: taking("", (dict) => {
      const last = dict.entries().at(-1);
      if (!last) throw new Error("the mapping is empty");
      dict.pairs.delete(hashOf(last[0]));
      return tupleOf(...last);
    }),
  }),
};
