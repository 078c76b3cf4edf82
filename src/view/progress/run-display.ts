// Chooses how a run is shown while it goes on, and feeds the events to each display.

import { callForPerson } from "../../facts/notes.ts";
import { isWatching } from "../../facts/run-facts.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { RunEvent } from "../../run/model/events.ts";
import type { RunState } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { disarmedJson, isOnGitHub } from "../../text/formats/escapes.ts";
import type { LogMode } from "../../text/log-modes.ts";
import { annotations, appendStepSummary, speaksToGitHub } from "../logs/github.ts";
import { logModeOf, Outlet } from "../logs/outlet.ts";
import { RunLogs } from "../logs/run-logs.ts";
import { sourceWarningLines } from "../outline.ts";
import { streamLine } from "../script-output.ts";
import { forStderr, isTerminal, paintFor, printLines } from "../style.ts";
import { ringFor } from "../wording.ts";
import { openingLines, PlainProgress, questionLines, watchLine } from "./plain-progress.ts";
import { endingWarnings, failureLines, summaryLines } from "./summary.ts";

export const WATCHING = "Watching for changes. Ctrl-C stops.";

export interface DisplayOptions {
  readonly stream?: boolean | undefined;
  readonly quiet?: boolean | undefined;
  readonly logs?: LogMode | undefined;
}

export interface RunDisplay {
  show(event: RunEvent): void;
  close(): Promise<void>;
  /** The summary, after any logs that are still to be printed. */
  showEnding(): void;
  /** Resolves when the reader has taken everything. */
  drained(): Promise<void>;
  /** Leaves out what remains of the logs. */
  cutShort(): void;
}

export async function openDisplay(
  state: RunState,
  folder: RunFolder,
  opening: readonly RunEvent[],
  options: DisplayOptions,
): Promise<RunDisplay> {
  const { stream, quiet } = options;
  const mode = logModeOf(options, process.env, state.options.logs);
  const outlet = new Outlet(process.stderr);
  const logs = mode && mode !== "none" ? new RunLogs(mode, state, folder, outlet) : undefined;
  // Beside logs, a line waits its turn. Else it would land in the middle of one.
  const print = (lines: readonly string[]) => {
    if (!logs) printLines(process.stderr, lines);
    else if (lines.length > 0) outlet.add([forStderr(`${lines.join("\n")}\n`)]);
  };
  const printEvent = (event: RunEvent) => {
    const line = streamLine(event, state, folder);
    process.stdout.write(isOnGitHub() ? disarmedJson(line) : line);
  };
  if (!quiet) printLines(process.stderr, openingLines(state, opening));
  if (stream) for (const event of opening) printEvent(event);
  // Lines of the stream on the same screen would tear a view that repaints itself.
  const isLive = !quiet && !logs && isTerminal(process.stderr) && !(stream && process.stdout.isTTY);
  const live = isLive ? new (await import("../live/live-view.ts")).LiveView(state, folder) : undefined;
  const plain = isLive ? undefined : new PlainProgress(state);
  if (plain && !quiet) printLines(process.stderr, [watchLine(state)]);
  if (!live) printLines(process.stderr, questionLines(state));
  logs?.adopt(opening);
  let wasAtRest = false;
  return {
    show(event) {
      if (stream) printEvent(event);
      logs?.notice(event);
      // A question holds the run up, so even a quiet run shows it.
      if (
        plain &&
        (!quiet ||
          event.type === "node_waiting" ||
          (event.type === "node_held" && event.detail) ||
          callForPerson(event, state) !== undefined)
      )
        print(plain.linesFor(event));
      const isAtRest = plain !== undefined && isWatching(state);
      // The run goes on, so its summary is far off.
      if (isAtRest && !wasAtRest)
        print([
          ...failureLines(state, folder, paintFor(process.stderr), mode !== "none"),
          ...(quiet ? [] : ["", WATCHING]),
        ]);
      wasAtRest = isAtRest;
      if (plain) ringFor(event, state);
      live?.show(event);
    },
    async close() {
      logs?.close();
      await live?.close();
    },
    showEnding() {
      const [paint, withLogs] = [paintFor(process.stderr), mode !== "none"];
      print(sourceWarningLines(state).map((line) => paint("yellow", line)));
      print(
        quiet
          ? [...failureLines(state, folder, paint, withLogs), ...endingWarnings(state, paint)]
          : ["", ...summaryLines(state, folder, paint, withLogs)],
      );
      if (!speaksToGitHub()) return;
      print(appendStepSummary(state, folder, withLogs));
      outlet.add(annotations(state, folder, withLogs).map((line) => `${line}\n`));
    },
    drained: () => outlet.drained(),
    cutShort: () => logs?.cutShort(),
  };
}

export function printDetached(state: RunState, opening: readonly RunEvent[], { quiet }: DisplayOptions): void {
  const wait = `Wait for it with: ${commandFor(state, "status", "--wait")}`;
  if (!quiet) printLines(process.stderr, [...openingLines(state, opening), watchLine(state), wait]);
  printLines(process.stdout, [state.start.run_id]);
}
