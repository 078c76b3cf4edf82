// Keeps text as text in HTML and XML.
import { printable } from "../printable.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** For an element or a quoted attribute. What XML forbids even as an entity is left out. */
export function escaped(text: string): string {
  return printable(text).replace(/[&<>"'\p{Cs}\ufffe\uffff]/gu, (char) => ENTITIES[char] ?? "\ufffd");
}
