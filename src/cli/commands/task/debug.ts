// tea debug
import { resolve } from "node:path";
import { debugHandoff } from "../../../task/handoff/debug.ts";
import { newestHandoff } from "../../../task/handoff/handoff-file.ts";
import { TeaError } from "../../../text/diagnostic.ts";

export function debug(named: string | undefined, flags: { debugger?: string }): Promise<number> {
  const file = named ?? newestHandoff(process.cwd());
  if (file === undefined)
    throw new TeaError("There is no handoff in .sandbox/handoff", {
      hint: "Name a file, or go to where the task was started.",
    });
  return debugHandoff(resolve(file), flags.debugger);
}
