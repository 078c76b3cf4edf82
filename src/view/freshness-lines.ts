// What displays say about nodes that are up to date, and about those that are not.

import type { Job } from "../plan/plan.ts";
import type { NodeState, RunState } from "../run/model/state.ts";
import { nodeName, oneLine } from "../text/printable.ts";
import type { Outlook } from "./outlook.ts";

export const UP_TO_DATE = "up to date";

/** Empty for the first attempt of a node without sources, which always runs. */
export function runReasonOf({ job, attempts }: NodeState): string {
  return job.work.sources === undefined && attempts.length < 2 ? "" : oneLine(attempts.at(-1)?.run_reason ?? "");
}

export function idleSourcesLines(job: Job, { idle_sources = [] }: Outlook = {}): string[] {
  return idle_sources.map((glob) => `Warning: in the sources of ${nodeName(job)}, "${oneLine(glob)}" matches nothing`);
}

export function sourceWarningLines({ nodes }: RunState): string[] {
  return [...nodes.values()].flatMap(({ job, attempts }) => idleSourcesLines(job, attempts.at(-1)));
}
