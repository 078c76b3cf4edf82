// What a command that needs a sound file says about a faulty one.
import { type Findings, TeaError } from "./diagnostic.ts";
import { plural } from "./printable.ts";
import { shellQuote } from "./shell/words.ts";

export const SHOWN_WARNINGS = 10;

/** The first fault, with the way to see the others. */
export function firstFault({ errors }: Findings, file: string): TeaError {
  const [first = { message: `Cannot read ${file}` }] = errors;
  const others = `${plural(errors.length - 1, "more fault")}; see all with: tea validate ${shellQuote(file)}`;
  const hint = [first.hint, errors.length > 1 && others].filter(Boolean).join("\n");
  return new TeaError(first.message, { place: first.place, hint });
}
