// Finds and reads the files that `plan` names. A file that many nodes name is read once.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { realPath } from "../../system/files/paths.ts";
import { readSourceFile } from "../../system/files/text-file.ts";
import { type Findings, type Place, type Source, TeaError } from "../../text/diagnostic.ts";
import { formatJson } from "../../text/formats/exact-json.ts";
import { attributeOf, type DotNode } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { MAX_NESTING, MAX_PLAN_BYTES } from "../limits.ts";
import { fillPlaceholders, type Input } from "../placeholders/placeholders.ts";
import type { Plan } from "../plan.ts";

export interface Reading extends Findings {
  readonly plan: Plan | undefined;
  /** Where each node's `dotenv` is written, by its id. */
  readonly dotenvs: ReadonlyMap<string, Place>;
}

export interface InnerPlan {
  /** From the folder in which the plan around it works. */
  readonly file: string;
  readonly plan: Plan;
  readonly dotenvs: Reading["dotenvs"];
}

interface Setting {
  readonly input: Input;
  readonly directory?: string | undefined;
}

export class InnerFiles {
  /** The files that are being read, the outermost first. */
  readonly #open: string[];
  readonly #known = new Map<string, Reading>();
  readonly #read: (source: Source, setting: Setting) => Reading;

  constructor(outermost: string, read: (source: Source, setting: Setting) => Reading) {
    this.#open = [outermost];
    this.#read = read;
  }

  /** Undefined when it has faults, which `faults` then has too. */
  planOf(node: DotNode, { input, directory = "." }: Setting, faults: FaultList): InnerPlan | undefined {
    const { value = "", valueOffset: offset = node.offset } = attributeOf(node, "plan") ?? {};
    const label = attributeOf(node, "label")?.value ?? node.id;
    const name = fillPlaceholders(value.trim(), { input }, { id: node.id, label }).script;
    const from = (folder: string) => (isAbsolute(name) ? name : join(folder, name));
    const beside = from(dirname(faults.source.name));
    const path = [beside, from(directory)].find(existsSync) ?? beside;
    try {
      const { plan, dotenvs } = this.#reading(path, input, faults, offset);
      return plan && { file: relative(directory, path), plan, dotenvs };
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      const hint = error.hint ?? "Name a DOT file, from the folder of this one. It is read before anything runs.";
      faults.error({ message: `The plan of ${quoted(node.id)} cannot be used. ${error.message}`, offset, hint });
      return undefined;
    }
  }

  #reading(path: string, input: Input, faults: FaultList, offset: number): Reading {
    if (/\.ya?ml$/i.test(path))
      throw new TeaError(`${path} is a workflow`, { hint: 'Run a workflow as command="tea run FILE".' });
    const key = formatJson([resolve(path), input]);
    const known = this.#known.get(key);
    if (known) {
      faults.adopt({ errors: known.errors, warnings: [] }, path, offset);
      return known;
    }
    const source = readSourceFile(path, MAX_PLAN_BYTES);
    const start = this.#open.map(realPath).indexOf(realPath(path));
    if (start !== -1)
      throw new TeaError(`The plans form a circle: ${[...this.#open.slice(start), path].join(" -> ")}`, {
        hint: "Remove one of these plan attributes: a plan cannot be a part of itself.",
      });
    if (this.#open.length > MAX_NESTING)
      throw new TeaError(`Plans are nested more than ${MAX_NESTING} deep`, {
        hint: "Name them side by side in one plan.",
      });
    this.#open.push(path);
    const reading = this.#read(source, { input, directory: dirname(path) });
    this.#open.pop();
    this.#known.set(key, reading);
    faults.adopt(reading, path, offset);
    return reading;
  }
}
