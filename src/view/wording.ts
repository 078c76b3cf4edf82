// Phrases and symbols that every display of a run shares.
import { basename, isAbsolute, relative } from "node:path";
import { shortId } from "../run/run-folder.ts";
import type { NodeState, NodeStatus, Outcome, RunState } from "../run/state.ts";
import { oneLine, printable } from "../text/printable.ts";
import { shellQuote } from "../text/shell-words.ts";
import type { Colour, Paint } from "./style.ts";

const LOOKS: Record<NodeStatus, readonly [symbol: string, colour: Colour]> = {
  pending: ["·", "dim"],
  running: ["▸", "cyan"],
  succeeded: ["✓", "green"],
  failed: ["✗", "red"],
  skipped: ["-", "dim"],
  cancelled: ["■", "yellow"],
};

export function statusSymbol(status: NodeStatus, paint: Paint): string {
  return paint(LOOKS[status][1], LOOKS[status][0]);
}

export function failureReason({ error, exit_code }: Outcome): string {
  return error === `Exit code ${exit_code}` ? `exit code ${exit_code}` : oneLine(error ?? "");
}

/** Seconds; undefined for a node that has not run. */
export function elapsedOf({ progress, attempts }: NodeState, now: number): number | undefined {
  if ("attempt" in progress) return Math.max(0, now - progress.attempt.startedAt) / 1000;
  return "elapsed" in progress && attempts.length > 0 ? progress.elapsed : undefined;
}

/** What there is to say beyond a node's status. */
export function noteOn({ progress }: NodeState): string {
  if ("attempt" in progress)
    return { timeout: "timed out; stopping…", cancel: "stopping…", none: "" }[progress.attempt.stopping ?? "none"];
  if (progress.status === "skipped") return progress.reason;
  return progress.status === "failed" ? failureReason(progress) : "";
}

export function shortPath(path: string): string {
  const fromHere = relative(process.cwd(), path);
  return printable(fromHere.startsWith("..") || isAbsolute(fromHere) ? path : fromHere || ".");
}

export function planName({ plan_file }: RunState["start"]): string {
  return plan_file === null ? "<stdin>" : oneLine(basename(plan_file));
}

/** A command that the user can paste. */
export function commandFor(state: RunState, ...words: string[]): string {
  return printable(["tea", ...words, "--run", shortId(state.start.run_id)].map(shellQuote).join(" "));
}

export function phaseCount(state: RunState): number {
  let count = 0;
  for (const { job } of state.nodes.values()) count = Math.max(count, job.phase);
  return count;
}
