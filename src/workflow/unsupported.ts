// Refuses what The Edge Agent has and tea has not, and tells the way around it.

import type { Field } from "../text/formats/yaml-file.ts";
import { nearName } from "../text/near-name.ts";

export const OTHER_PROGRAM =
  "In a plan, --dot-exec can run the original program in each node: --dot-workflow FILE --dot-exec tea-python";

/** For code that does not know the place in the file. */
export class Unsupported extends Error {}

export const orOtherProgram = (hint: string) => `${hint}\n${OTHER_PROGRAM}`;

export function allowOnly(field: Field, known: readonly string[], where: string): void {
  for (const key of field.keys.filter((each) => !known.includes(each))) {
    const near = nearName(key, known);
    const hint = near ? `Did you mean "${near}"?` : orOtherProgram(`tea knows: ${known.join(", ")}.`);
    field.get(key).keyFault("errors", `"${key}" is not supported ${where}`, hint);
  }
}
