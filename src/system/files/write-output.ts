// Files that a user asked for, such as `--output`. A reader sees the old content or the new, never a part.
import { accessSync, chmodSync, closeSync, constants, existsSync, openSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { reasonOf } from "../system-error.ts";
import { filesRead } from "./text-file.ts";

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

/** For a command that has read its input. `more` are the files that it is about, or will read. */
export function refuseToReplaceInput(output: string | undefined, ...more: (string | null | undefined)[]): void {
  const identityOf = (path: string | null | undefined) => {
    const stats = path && existsSync(path) ? statSync(path, { bigint: true }) : undefined;
    return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  };
  const own = identityOf(output);
  if (own && [...filesRead, ...more].some((path) => identityOf(path) === own))
    throw new TeaError(`-o would overwrite ${output}, which tea reads`, { hint: "Name another file." });
}

/** Takes the next piece only when the last is written, so a slow reader costs no memory. */
export async function writePieces(stream: NodeJS.WritableStream, pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (await new Promise((resolve) => stream.write(piece, resolve))) return;
}

function fill(path: string, pieces: Iterable<string>): void {
  const descriptor = openSync(path, "w");
  try {
    for (const piece of pieces) writeFileSync(descriptor, piece);
  } finally {
    closeSync(descriptor);
  }
}

export async function writeOutput(path: string, content: string | Iterable<string>): Promise<void> {
  const pieces = typeof content === "string" ? [content] : content;
  // The library takes only a whole text, so its temp file is filled here. It sets the old file's mode afterwards.
  const tmpfileCreated = (temp: string) => {
    chmodSync(temp, statSync(temp).mode | constants.S_IWUSR);
    fill(temp, pieces);
  };
  try {
    // A device or a pipe must not be replaced by a file.
    if (path === "/dev/stdout") await writePieces(process.stdout, pieces);
    else if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) fill(path, pieces);
    else (await import("write-file-atomic")).default.sync(path, "", { tmpfileCreated });
  } catch (error) {
    throw new TeaError(`Cannot write ${path}: ${reasonOf(error)}`, { exitCode: EXIT.failure });
  }
}
