// Tells the file from the nodes in `tea run [FILE] [NODE...]`.

import { existsSync, statSync } from "node:fs";
import { TeaError } from "../../text/diagnostic.ts";
import { findDefaultPlan, namedOrDefault, type PlanPlace } from "./default-plan.ts";
import { kindOfFile } from "./file-kind.ts";

export interface RunOperands extends PlanPlace {
  readonly kind: "plan" | "workflow";
  readonly targets: readonly string[];
  /** The words after `--`, if there are any. */
  readonly args?: readonly string[] | undefined;
}

const hasKnownEnding = (word: string) => kindOfFile(word) === "plan" || /\.ya?ml$/i.test(word);

/** A node is often named after the file that it builds, so that a file exists does not settle it. */
async function isNodeOfDefaultPlan(word: string): Promise<boolean> {
  const place = hasKnownEnding(word) ? undefined : findDefaultPlan();
  if (!place) return false;
  if (!existsSync(word) || statSync(word).isDirectory()) return true;
  const { namesIn } = await import("../../plan/node-names.ts");
  return namesIn(place.file).includes(word);
}

export async function runOperandsOf(words: readonly string[], fromDot: string | undefined): Promise<RunOperands> {
  const [first, ...rest] = words;
  if (fromDot !== undefined) {
    if (first !== undefined && hasKnownEnding(first) && existsSync(first))
      throw new TeaError(`Give one file, not both ${first} and --from-dot ${fromDot}`);
    return { kind: "plan", file: fromDot, targets: words };
  }
  if (first === undefined || (await isNodeOfDefaultPlan(first)))
    return { kind: "plan", ...namedOrDefault(undefined), targets: words };
  return { kind: kindOfFile(first), file: first, targets: rest };
}
