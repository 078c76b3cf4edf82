// The attribute names that tea knows, and which of them an unknown name was meant to be.

import { nearName } from "../../text/near-name.ts";
import { GRAPHVIZ_ATTRIBUTES } from "./graphviz.ts";
import { ATTRIBUTE_NAMES } from "./table.ts";

export const NODE_ATTRIBUTES: ReadonlySet<string> = new Set([...ATTRIBUTE_NAMES, "label"]);

export const GRAPH_ATTRIBUTES: ReadonlySet<string> = new Set([
  "pools",
  "jobs",
  "schedule",
  "on_failure",
  "defaults",
  "into",
  "setup",
  "copy",
  "default",
  "logs",
]);

/** Likely slips that spelling alone would miss, or would take for another name. */
const SHORT_FORMS = new Map([
  ["cmd", "command"],
  ["retry", "retries"],
]);

/** The one of `names` that `name` is a near miss of. */
export function meantAttribute(name: string, names: ReadonlySet<string>): string | undefined {
  if (names.has(name) || GRAPHVIZ_ATTRIBUTES.has(name)) return undefined;
  const longForm = SHORT_FORMS.get(name.toLowerCase());
  return longForm !== undefined && names.has(longForm) ? longForm : nearName(name, names);
}
