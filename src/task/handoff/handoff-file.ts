// Handoff files: where they go, and the first line, from which `tea debug` knows the task.

import { existsSync, linkSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { readSourceFile } from "../../system/files/text-file.ts";
import { createdFirst } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { PERMISSIONS, PRESETS } from "../../text/presets.ts";
import { sandboxFolder } from "../places.ts";
import { conversationShape } from "../progress.ts";

const VERSION = 1;
const MAX_HANDOFF_BYTES = 32 * 2 ** 20;
const HEADER = /^<!-- tea-handoff (.*) -->\s*$/m;

const optionalText = z.optional(z.string());
const shape = z.object({
  version: z.literal(VERSION),
  directory: z.string(),
  test: optionalText,
  shell: optionalText,
  args: z.optional(z.readonly(z.array(z.string()))),
  agent: optionalText,
  /** Of a preset agent. */
  conversation: z.optional(
    z.object({
      preset: z.enum(PRESETS),
      permissions: z.enum(PERMISSIONS),
      confine: z.optional(z.boolean()),
      model: optionalText,
      args: z.array(z.string()),
      conversation: z.optional(conversationShape),
    }),
  ),
  /** What the placeholders in those commands stand for. */
  variables: z.record(z.string(), z.string()),
  /** The node's `env`, and the paths of its `dotenv`. */
  added: z.optional(z.object({ env: z.record(z.string(), z.string()), dotenvFiles: z.array(z.string()) })),
  resume: z.string(),
  /** Why the task failed, when that was not its test. */
  cause: optionalText,
  worktree: z.optional(
    z.object({
      path: z.string(),
      /** Relative to the folder that has `.sandbox`, with which it may be renamed. */
      checkout: z.string(),
      target: z.string(),
      conflictsWith: optionalText,
    }),
  ),
});

export type HandoffHeader = z.infer<typeof shape>;

/** Returns the file's path. */
export function storeHandoff(home: string, header: Omit<HandoffHeader, "version">, body: string): string {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify({ version: VERSION, ...header }).replace(/[<>`\x7f-\x9f\u2028\u2029]/g, escaped);
  // Nothing but whole handoffs goes in their folder.
  const file = join(sandboxFolder(home, ""), `handoff-${process.pid}-${Date.now()}`);
  writeFileSync(file, `<!-- tea-handoff ${json} -->\n\n${body}`, { mode: 0o600 });
  for (let time = Date.now(); ; time++) {
    const path = join(sandboxFolder(home, "handoff"), `${new Date(time).toISOString().replace(/[:.]/g, "-")}.md`);
    if (!createdFirst(() => linkSync(file, path))) continue;
    rmSync(file);
    return path;
  }
}

/** From this directory or the nearest one above it that has any. */
export function newestHandoff(directory: string): string | undefined {
  const folder = join(directory, ".sandbox/handoff");
  const newest = existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => /^\d.*\.md$/.test(name))
        .sort()
        .at(-1)
    : undefined;
  if (newest) return join(folder, newest);
  return dirname(directory) === directory ? undefined : newestHandoff(dirname(directory));
}

export function readHandoff(path: string): { header: HandoffHeader; body: string } {
  const { text } = readSourceFile(path, MAX_HANDOFF_BYTES);
  try {
    return {
      header: shape.parse(JSON.parse(HEADER.exec(text)?.[1] ?? "")),
      body: text.replace(HEADER, "").trimStart(),
    };
  } catch {
    throw new TeaError(`${path} is not a handoff that this tea can read`, {
      hint: `Its first line must be the <!-- tea-handoff ... --> comment that tea wrote, with version ${VERSION}.`,
    });
  }
}
