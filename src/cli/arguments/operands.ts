// What the words after a command name: a plan, a workflow or nodes, and the plan that is meant without any.

import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { STDIN } from "../../system/files/text-file.ts";
import { TeaError } from "../../text/diagnostic.ts";

// Tells a plan from a workflow by its file's name.

export function kindOfFile(file: string): "plan" | "workflow" {
  return file === STDIN || /\.(dot|gv)$/i.test(file) ? "plan" : "workflow";
}

// Finds the plan of a command that names none.

export const DEFAULT_PLAN = "plan.dot";

export interface PlanPlace {
  readonly file: string;
  /** Where a run of it works, if that is not the present folder. */
  readonly directory?: string | undefined;
}

/** Here, or in the nearest folder above. */
function findDefaultPlan(): PlanPlace | undefined {
  for (let directory = resolve("."); ; directory = dirname(directory)) {
    const file = join(directory, DEFAULT_PLAN);
    if (existsSync(file))
      return { file: relative(".", file), directory: directory === resolve(".") ? undefined : directory };
    if (directory === dirname(directory)) return undefined;
  }
}

export function namedOrDefault(file: string | undefined): PlanPlace {
  const place = file === undefined ? findDefaultPlan() : { file };
  if (place) return place;
  throw new TeaError(`There is no ${DEFAULT_PLAN} here or in a folder above`, {
    hint: "Name a plan or a workflow, or start a plan with: tea init",
  });
}

// Tells the file from the nodes in `tea run [FILE] [NODE...]`.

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
