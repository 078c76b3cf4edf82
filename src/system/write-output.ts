// Files that a user asked for, such as `--output`. A reader sees the old content or the new, never a part.
import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { reasonOf } from "./system-error.ts";

/** Fails now, rather than after hours of work. */
export function checkOutputPath(path: string): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (path === "" || path.endsWith("/") || existing?.isDirectory()) throw new Error("it is a folder");
    accessSync(existing && !existing.isFile() ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw new TeaError(`Cannot write ${path}: ${reasonOf(error)}`);
  }
}

export async function writeOutput(path: string, content: string | Iterable<string>): Promise<void> {
  try {
    const text =
      typeof content === "string" ? content : Buffer.concat(Array.from(content, (piece) => Buffer.from(piece)));
    // A device or a pipe must not be replaced by a file.
    if (path === "/dev/stdout") process.stdout.write(text);
    else if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(path, text);
    else (await import("write-file-atomic")).default.sync(path, text);
  } catch (error) {
    throw new TeaError(`Cannot write ${path}: ${reasonOf(error)}`, { exitCode: EXIT.failure });
  }
}
