// A run as scripts read it: the result of `--output`, and the lines of `--stream`.
import type { RunEvent } from "../run/events.ts";
import type { RunFolder } from "../run/run-folder.ts";
import type { NodeState, RunState } from "../run/state.ts";
import { skippedPhases } from "../run/verdict.ts";

function nodeJson({ job, progress, attempts }: NodeState, folder: RunFolder) {
  const outcome = "error" in progress ? progress : undefined;
  const window = attempts.at(-1)?.window;
  return {
    id: job.id,
    label: job.label,
    phase: job.phase,
    status: progress.status,
    success: progress.status === "succeeded",
    exit_code: outcome?.exit_code ?? null,
    error: outcome?.error ?? null,
    elapsed: "attempt" in progress ? (Date.now() - progress.attempt.startedAt) / 1000 : (outcome?.elapsed ?? 0),
    attempts: attempts.length,
    window: window ?? null,
    log: window ? folder.log(window) : null,
    skip_reason: progress.status === "skipped" ? progress.reason : undefined,
  };
}

export function resultJson(state: RunState, folder: RunFolder) {
  return {
    version: 1,
    run_id: state.start.run_id,
    status: state.end?.status ?? "running",
    skipped_phases: skippedPhases(state),
    nodes: [...state.nodes.values()].map((node) => nodeJson(node, folder)),
  };
}

export function streamLine(event: RunEvent, folder: RunFolder): string {
  return `${JSON.stringify(event.type === "node_start" ? { ...event, log: folder.log(event.window) } : event)}\n`;
}
