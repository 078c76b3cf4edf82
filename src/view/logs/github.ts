// What a run tells GitHub Actions at its end: an annotation for each failure, and the step's summary.

import { appendFileSync } from "node:fs";
import { failureReason } from "../../facts/notes.ts";
import { failsTheRun, type RunState } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { reasonOf } from "../../system/system-error.ts";
import { isOnGitHub, runnerCommand } from "../../text/formats/escapes.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import { tailOf } from "../progress/summary.ts";
import { markdownReport } from "../report/markdown.ts";

/** A run inside a node leaves this to the outer one. Folds do not nest, and its failure may be expected. */
export const speaksToGitHub = (): boolean => isOnGitHub() && !process.env.TEA_RUN_ID;

/** Made from the final state, since a node that fails may yet be retried or skipped. */
export function annotations(state: RunState, folder: RunFolder, withLogs: boolean): string[] {
  return [...state.byStatus.failed].flatMap((node) => {
    const { job, progress } = node;
    if (!("error" in progress)) return [];
    const lines = [
      `${nodeName(job)} failed (${failureReason(progress)})`,
      ...(progress.remedy ? [oneLine(progress.remedy)] : []),
      ...(withLogs ? tailOf(node, folder) : []),
    ];
    return [runnerCommand(failsTheRun(node) ? "error" : "warning", lines.join("\n"), nodeName(job))];
  });
}

/** Returns the lines of a warning, if it cannot be written. */
export function appendStepSummary(state: RunState, folder: RunFolder, withLogs: boolean): string[] {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (!file || !state.end) return [];
  try {
    // The empty line ends whatever the step wrote before.
    appendFileSync(file, `\n${markdownReport({ state, folder, status: state.end.status }, Date.now(), withLogs)}`);
    return [];
  } catch (error) {
    return [`warning: Cannot write the step summary to ${oneLine(file)}: ${reasonOf(error)}`];
  }
}
