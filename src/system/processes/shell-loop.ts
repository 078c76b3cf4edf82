// Tells whether a shell's loop has started this tea.

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { readLogPart } from "../files/log-file.ts";
import { readProcesses } from "./process-table.ts";

/** A `tea run` without a variable among its words, in the body of a shell's loop. */
const IN_A_LOOP = /\bdo\s(?:(?!\bdone\b)[\s\S])*?\btea run\b[^\n;&|$`]*[\n;&|]/;

const SCRIPT_BYTES = 1 << 16;

/** By the text of the shell that started this process. */
export async function isStartedInALoop(directory: string): Promise<boolean> {
  const [parent] = await readProcesses([process.ppid]);
  const line = parent?.commandLine() ?? "";
  const paths = line
    .split(/[\0 ]/, 4)
    .slice(1)
    .map((word) => resolve(directory, word));
  const scripts = paths.filter((path) => existsSync(path) && statSync(path).isFile());
  return [line, ...scripts.map((path) => readLogPart(path, 0, SCRIPT_BYTES).bytes.toString())].some((text) =>
    IN_A_LOOP.test(text),
  );
}
