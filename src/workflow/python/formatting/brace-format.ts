// Python's `"{} of {name!r:>8}".format(...)`.

import { itemAt } from "../sequences.ts";
import { type Arguments, Dict, refuse, type Value } from "../value.ts";
import { formatValue } from "./format-spec.ts";
import { CONVERTERS } from "./percent-format.ts";

const TOKEN = /\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}|[{}]/g;
const FIELD = /^([^.[!:]*)((?:\.[^.[!:]+|\[[^\]]+\])*)(?:!(.))?(?::(.*))?$/s;

function follow(start: Value, path: string): Value | undefined {
  let value: Value | undefined = start;
  for (const [, name, key = ""] of path.matchAll(/\.([^.[]+)|\[([^\]]+)\]/g)) {
    if (value === undefined) break;
    const index = /^\d+$/.test(key) ? BigInt(key) : undefined;
    if (name !== undefined)
      value = value instanceof Dict && value.traits.isDotted ? value.get(name) : refuse(`".${name}" in a format`);
    else if (value instanceof Dict) value = value.get(index ?? key);
    else value = index === undefined ? undefined : itemAt(value, Number(index));
  }
  return value;
}

export function braceFormat(format: string, { positional, named }: Arguments): string {
  let unnumbered = 0;
  let isNumbered = false;
  const fill = (text: string): string =>
    text.replace(TOKEN, (token, field: string | undefined) => {
      if (token === "{{" || token === "}}") return token.slice(1);
      const [, name, path = "", conversion, spec = ""] = (field !== undefined && FIELD.exec(field)) || [];
      const convert = conversion === undefined ? (value: Value) => value : CONVERTERS[conversion];
      if (name === undefined || !convert) throw new Error(`"${token}" is not a place in a format`);
      const index = name === "" ? unnumbered++ : /^\d+$/.test(name) ? Number(name) : undefined;
      isNumbered ||= name !== "" && index !== undefined;
      if (isNumbered && unnumbered > 0) throw new Error("a format cannot mix {} with numbered places");
      const start = index === undefined ? named.get(name) : positional[index];
      const value = start === undefined ? undefined : follow(start, path);
      if (value === undefined) throw new Error(`the format has no value for "${token}"`);
      return formatValue(convert(value), fill(spec));
    });
  return fill(format);
}
