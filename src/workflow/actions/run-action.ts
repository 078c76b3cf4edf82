// The actions that a node can use.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { reasonOf } from "../../system/system-error.ts";
import { readSourceFile } from "../../system/text-file.ts";
import { messageOf } from "../../text/diagnostic.ts";
import { formatJson, type Mapping } from "../../text/exact-json.ts";
import type { Processes } from "../processes.ts";
import { kindOf } from "../values.ts";
import type { ActionBody } from "../workflow.ts";
import { callAgent } from "./call-agent.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;

function pathIn({ path }: Mapping): string {
  if (typeof path !== "string") throw new Error(`"path" must be text, but it is ${kindOf(path)}`);
  if (/^(?!file:)\w+:\/\//.test(path)) throw new Error(`${path} is not a local file`);
  return path.replace(/^file:\/\//, "");
}

function readFile(parameters: Mapping): Mapping {
  const path = pathIn(parameters);
  try {
    return { content: readSourceFile(path, MAX_FILE_BYTES).text, success: true };
  } catch (error) {
    return { success: false, error: messageOf(error) };
  }
}

function writeFile(parameters: Mapping): Mapping {
  const path = pathIn(parameters);
  const { content } = parameters;
  // It is most often a missing key, and would replace the file's text with nothing of use.
  if (content === null) throw new Error(`There is nothing to write to ${path}: "content" is none`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : formatJson(content, { spaced: true }));
  } catch (error) {
    throw new Error(`Cannot write ${path}: ${reasonOf(error)}`);
  }
  return { path, success: true };
}

export async function runAction(
  uses: ActionBody["uses"],
  parameters: Mapping,
  settings: Mapping,
  processes: Processes,
): Promise<Mapping> {
  if (uses === "llm.call") return callAgent(parameters, settings, processes);
  return uses === "file.read" ? readFile(parameters) : writeFile(parameters);
}
