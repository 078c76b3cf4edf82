// What scripts read: the lines of `--stream`, and the list of runs.

import { answerCommand } from "../facts/notes.ts";
import type { RunEvent } from "../run/model/events.ts";
import { nodeOf, type RunState } from "../run/model/state.ts";
import type { ListedRun } from "../run/store/list-runs.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { maskedData } from "../text/secrets.ts";

export function runListJson(runs: readonly ListedRun[]) {
  const listed = runs.map((run) => {
    const known = { run_id: run.folder.runId, status: run.status, started_at: new Date(run.startedAt).toISOString() };
    if (run.status === "unreadable") return { ...known, error: run.problem };
    const { start, end, counts } = run;
    return {
      ...known,
      ended_at: end?.timestamp ?? null,
      plan_file: start.plan_file,
      asked: start.asked,
      parent: start.parent,
      counts,
    };
  });
  return { version: 1, runs: listed };
}

/** An event as `--stream` and the library give it. */
export function streamed(event: RunEvent, state: RunState, folder: RunFolder) {
  switch (event.type) {
    // Every stream opens with `start`.
    case "resume":
      return { ...state.start, ...event, type: "start" as const, resumed: true };
    case "plan":
      return { ...event, nodes: event.nodes.map(({ shown: _, ...node }) => node) };
    case "node_waiting":
      return { ...event, answer_command: answerCommand(state, nodeOf(state, event.node)) };
    case "retry":
    case "skip":
      return { ...event, node: event.name, plan: undefined };
    case "change":
      return { ...event, plan: undefined };
    // A short secret could be guessed from its digest, and a stream may end up in a public log.
    case "expand":
      return { ...event, basis: undefined };
    case "node_up_to_date":
    case "node_complete":
      return {
        ...event,
        basis: undefined,
        evidence: undefined,
        rewrote: undefined,
        masks: undefined,
        outputs: event.outputs && Object.fromEntries(event.outputs),
      };
    case "node_start":
      return { ...event, basis: undefined, stamps: undefined, log: folder.log(event.window) };
    default:
      return event;
  }
}

export function streamLine(event: RunEvent, state: RunState, folder: RunFolder): string {
  return `${JSON.stringify(maskedData(streamed(event, state, folder)))}\n`;
}
