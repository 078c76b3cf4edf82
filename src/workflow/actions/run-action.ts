// The actions that a node can use.
import { accessSync, constants, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { readSourceFile } from "../../system/files/text-file.ts";
import { errorCode, reasonOf } from "../../system/system-error.ts";
import { formatJson, type Mapping } from "../../text/formats/exact-json.ts";
import { printable } from "../../text/printable.ts";
import { isRemote, remoteRefusal, withHome, withoutScheme } from "../paths.ts";
import type { Processes } from "../processes.ts";
import { Unsupported } from "../unsupported.ts";
import { kindOf } from "../values.ts";
import type { ActionBody } from "../workflow.ts";
import { callAgent } from "./call-agent.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;

function pathIn({ path }: Mapping): string {
  if (typeof path !== "string") throw new Error(`"path" must be text, but it is ${kindOf(path)}`);
  if (isRemote(path)) throw new Unsupported(remoteRefusal(path));
  return withoutScheme(path);
}

function failureOf(error: unknown, path: string, otherType: string): Mapping {
  const code = errorCode(error);
  const [error_type, words] =
    code === "ENOENT"
      ? ["not_found", `File not found: ${path}`]
      : code === "EACCES" || code === "EPERM"
        ? ["permission_denied", `Permission denied: ${path}`]
        : [otherType, code ? `${path}: ${reasonOf(error)}` : reasonOf(error)];
  return { success: false, error: words, error_type };
}

function readFile(parameters: Mapping): Mapping {
  const path = pathIn(parameters);
  const file = withHome(path);
  try {
    // The reader's own errors have no code.
    accessSync(file, constants.R_OK);
    return { content: readSourceFile(file, MAX_FILE_BYTES).text, success: true };
  } catch (error) {
    return failureOf(error, path, "read_error");
  }
}

function writeFile(parameters: Mapping, isChecked: boolean): Mapping {
  const path = pathIn(parameters);
  const file = withHome(path);
  const { content } = parameters;
  // It is most often a missing key, and would replace the file's text with nothing of use.
  if (content === null) throw new Error(`There is nothing to write to ${path}: "content" is none`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : formatJson(content, { spaced: true }));
  } catch (error) {
    const message = `Cannot write ${path}: ${reasonOf(error)}`;
    if (!isChecked) throw new Error(message);
    process.stderr.write(`${printable(message)}\n`);
    return failureOf(error, path, "write_error");
  }
  return { path, success: true };
}

export async function runAction(
  { uses, isChecked }: ActionBody,
  parameters: Mapping,
  settings: Mapping,
  processes: Processes,
): Promise<Mapping> {
  if (uses === "llm.call") return callAgent(parameters, settings, processes);
  return uses === "file.read" ? readFile(parameters) : writeFile(parameters, isChecked);
}
