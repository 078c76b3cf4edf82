// Jinja's `Markup`: text that counts as HTML already, and escapes what is put into it.
import { str } from "./formatting/repr.ts";
import { isTuple, Marked, refuse, Sequence, type Value } from "./value.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&#39;", '"': "&#34;" };

export const isMarkup = (value: Value): boolean => value instanceof Marked && value.isMarkup;
export const markupOf = (text: string) => new Marked(text, true);
export const escapeHtml = (text: string) => text.replace(/[&<>'"]/g, (character) => ENTITIES[character] ?? character);
export const asHtml = (value: Value) => (isMarkup(value) ? str(value) : escapeHtml(str(value)));

/** What is made of markup is markup. It is no longer code. */
export function madeFrom(subject: Value, result: Value): Value {
  if (!isMarkup(subject)) return result;
  const marked = (part: Value) => (typeof part === "string" ? markupOf(part) : part);
  if (isTuple(result)) return new Sequence("tuple", result.items.map(marked));
  return Array.isArray(result) ? result.map(marked) : marked(result);
}

/** The versions of `Markup` disagree on which arguments they escape. */
export function refuseToEscape(subject: Value, parts: readonly Value[], operation: string): void {
  if (isMarkup(subject) && parts.some((part) => asHtml(part) !== str(part)))
    refuse(`${operation} with one of & < > ' " on the result of safe, escape or tojson`);
}
