// The flags that every command takes that controls a run, as the run API wants them.

import type { AskMode } from "../../mailbox/ask.ts";
import type { RunSettings } from "../../run/control/run-settings.ts";
import type { RunOptions } from "../../run/model/events.ts";
import { type Diagnostic, SHOWN_WARNINGS } from "../../text/diagnostic.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import type { DisplayOptions } from "../../view/progress/run-display.ts";

export interface OutputFlags extends DisplayOptions {
  output?: string | undefined;
}

export interface ControlFlags extends OutputFlags {
  detach?: boolean;
  ask?: AskMode;
  budget?: string;
  notify?: string;
}

export function runSettingsOf({ ask, detach, output, budget, notify }: ControlFlags): RunSettings {
  // Every node has a terminal, so a run inside one goes by the run around it.
  const isAttended = detach || (process.stderr.isTTY && process.env.TEA_ASK !== "never");
  return { ask, isAttended, output, budget, notify };
}

export interface FailureFlags {
  stopOnFailure?: boolean;
  keepGoing?: boolean;
}

/** Undefined when no flag says. */
export function onFailureOf({ keepGoing, stopOnFailure }: FailureFlags): RunOptions["on_failure"] | undefined {
  if (keepGoing) return "keep_going";
  return stopOnFailure === undefined ? undefined : stopOnFailure ? "stop" : "continue";
}

// Shows what reading a plan or a workflow warned of.

export function printWarnings(warnings: readonly Diagnostic[], { quiet }: { quiet?: boolean | undefined }): void {
  // The list is cut short, and harmless ones must not push the others off it.
  const grave = warnings.filter(({ isHarmless }) => !isHarmless);
  const harmless = quiet ? [] : warnings.filter(({ isHarmless }) => isHarmless);
  printDiagnostics([...grave, ...harmless], "warning", SHOWN_WARNINGS);
}
