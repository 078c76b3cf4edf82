// Chooses how a run is shown while it goes on, and feeds the events to each display.

import { callForPerson } from "../../run/model/agents.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { RunEvent } from "../../run/model/events.ts";
import type { RunState } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { streamLine } from "../../run/store/run-json.ts";
import { isTerminal, paintFor, printLines } from "../style.ts";
import { ringFor } from "../wording.ts";
import { openingLines, PlainProgress, questionLines, watchLine } from "./plain-progress.ts";
import { failureLines, summaryLines } from "./summary.ts";

export interface DisplayOptions {
  readonly stream?: boolean | undefined;
  readonly quiet?: boolean | undefined;
}

export interface RunDisplay {
  show(event: RunEvent): void;
  close(): Promise<void>;
}

export async function openDisplay(
  state: RunState,
  folder: RunFolder,
  opening: readonly RunEvent[],
  { stream, quiet }: DisplayOptions,
): Promise<RunDisplay> {
  if (!quiet) printLines(process.stderr, openingLines(state, opening));
  if (stream) for (const event of opening) process.stdout.write(streamLine(event, state, folder));
  // Lines of the stream on the same screen would tear a view that repaints itself.
  const isLive = !quiet && isTerminal(process.stderr) && !(stream && process.stdout.isTTY);
  const live = isLive ? new (await import("./live-view.ts")).LiveView(state, folder) : undefined;
  const plain = isLive ? undefined : new PlainProgress(state);
  if (plain && !quiet) printLines(process.stderr, [watchLine(state)]);
  if (!live) printLines(process.stderr, questionLines(state));
  return {
    show(event) {
      if (stream) process.stdout.write(streamLine(event, state, folder));
      // A question holds the run up, so even a quiet run shows it.
      if (plain && (!quiet || event.type === "node_waiting" || callForPerson(event, state) !== undefined))
        printLines(process.stderr, plain.linesFor(event));
      if (plain) ringFor(event, state);
      live?.show(event);
    },
    close: async () => live?.close(),
  };
}

export function printDetached(state: RunState, opening: readonly RunEvent[], { quiet }: DisplayOptions): void {
  const wait = `Wait for it with: ${commandFor(state, "status", "--wait")}`;
  if (!quiet) printLines(process.stderr, [...openingLines(state, opening), watchLine(state), wait]);
  printLines(process.stdout, [state.start.run_id]);
}

export function printEnding(state: RunState, folder: RunFolder, { quiet }: DisplayOptions): void {
  const paint = paintFor(process.stderr);
  printLines(process.stderr, quiet ? failureLines(state, folder, paint) : ["", ...summaryLines(state, folder, paint)]);
}
