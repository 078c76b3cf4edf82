// The filters that write or read JSON, HTML and URLs.
import { decodeHTML } from "entities/decode";
import { parseJson } from "../../../text/formats/exact-json.ts";
import { dumps, unicodeEscape } from "../../python/formatting/json.ts";
import { str } from "../../python/formatting/repr.ts";
import { asHtml, escapeHtml, markupOf } from "../../python/markup.ts";
import { asText, type Operations, taking } from "../../python/methods/parameters.ts";
import { isCollection, pairsOf } from "../../python/sequences.ts";
import { fromStored } from "../../python/stored.ts";
import { split } from "../../python/strings.ts";
import { Dict, isTruthy, Marked, plain, refuse, Undefined, type Value } from "../../python/value.ts";
import { asDict } from "./lists.ts";
import { marginOf } from "./text.ts";

const ESCAPED_PAIR = /\\\\|\\ud[89ab]..\\ud[c-f]../g;

function markedJson(text: string, isMarkup: boolean): Marked {
  // In code it often stands between single quotes, and Python's source would keep the halves of an emoji apart.
  const code = text
    .replaceAll("'", unicodeEscape)
    .replace(ESCAPED_PAIR, (found) => (found === "\\\\" ? found : JSON.parse(`"${found}"`)));
  return new Marked(text, isMarkup, code);
}

const indentOf = (indent: Value) => (indent === null ? undefined : marginOf(indent));

/** Text that is not JSON stays as it is. */
function fromJson(given: Value): Value {
  const text = plain(given);
  if (typeof text !== "string") return given;
  const copied = (value: Value): Value =>
    value instanceof Dict
      ? Dict.of(value.entries().map(([key, item]) => [key, copied(item)]))
      : Array.isArray(value)
        ? value.map(copied)
        : value;
  const read = (json: string) => {
    try {
      return copied(fromStored(parseJson(json)));
    } catch {
      return undefined;
    }
  };
  const value = read(text);
  if (value !== undefined) return value;
  return read(text.replace(/NaN|Infinity/g, "0")) === undefined ? given : refuse("NaN or Infinity in JSON");
}

/** Each removal is made before the next is looked for, so what it brings together counts too. */
function without(text: string, opening: string, closing: string): string {
  for (let left = text; ; ) {
    const start = left.indexOf(opening);
    const end = start === -1 ? -1 : left.indexOf(closing, start);
    if (end === -1) return left;
    left = left.slice(0, start) + left.slice(end + closing.length);
  }
}

function stripTags(value: Value): string {
  const text = split(without(without(str(value), "<!--", "-->"), "<", ">"), undefined, -1).join(" ");
  // Python drops a reference to a control character or a non-character.
  const isDropped = (decoded: string) => /[\x01-\x08\x0b\x0e-\x1f\x7f\p{NChar}]/u.test(decoded);
  return decodeHTML(text.replace(/&#(?:\d+|x[\da-f]+);?/gi, (found) => (isDropped(decodeHTML(found)) ? "" : found)));
}

const percentEncoded = (value: Value) =>
  encodeURIComponent(str(value)).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

function urlEncode(value: Value): string {
  if (!(value instanceof Dict || isCollection(value))) return percentEncoded(value).replaceAll("%2F", "/");
  const pairs = pairsOf(value).map((pair) => pair.map(percentEncoded).join("="));
  return pairs.join("&").replaceAll("%20", "+");
}

function xmlAttributes(value: Value, startsWithSpace: Value = true): string {
  const pairs = asDict(value).entries();
  const written = pairs.flatMap(([key, item]) => {
    if (item === null || item instanceof Undefined) return [];
    if (/[\t-\r />=]/.test(asText(key))) throw new Error(`"${str(key)}" cannot be the name of an attribute`);
    return ` ${asHtml(key)}="${asHtml(item)}"`;
  });
  return written.join("").slice(isTruthy(startsWithSpace) ? 0 : 1);
}

const escapeFilter = taking("", (value) => markupOf(asHtml(value)));

export const ENCODING_FILTERS: Operations = {
  tojson: taking("indent?", (value, indent = null) =>
    markedJson(dumps(value, { indent: indentOf(indent), sortsKeys: true }).replace(/[<>&']/g, unicodeEscape), true),
  ),
  json: taking("indent?", (value, indent = null) => markedJson(dumps(value, { indent: indentOf(indent) }), false)),
  fromjson: taking("", fromJson),
  safe: taking("", (value) => new Marked(str(value), true, (value instanceof Marked && value.code) || str(value))),
  escape: escapeFilter,
  e: escapeFilter,
  forceescape: taking("", (value) => markupOf(escapeHtml(str(value)))),
  striptags: taking("", stripTags),
  urlencode: taking("", urlEncode),
  xmlattr: taking("autospace?", xmlAttributes),
};
