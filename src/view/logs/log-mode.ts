// Which logs a run prints.

import type { LogMode } from "../../text/log-modes.ts";

/** Undefined leaves it at the last lines of each failure, in the summary. */
export function logModeOf(
  { logs, quiet }: { readonly logs?: LogMode | undefined; readonly quiet?: boolean | undefined },
  { CI = "" }: NodeJS.ProcessEnv,
  ofGraph?: LogMode,
): LogMode | undefined {
  return logs ?? (quiet ? undefined : (ofGraph ?? (/^(|0|false)$/i.test(CI) ? undefined : "group")));
}
