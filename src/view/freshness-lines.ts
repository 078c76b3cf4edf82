// What displays say about nodes that are up to date, and about those that are not.

import type { Job } from "../plan/plan.ts";
import type { RunState } from "../run/model/state.ts";
import { nodeName, oneLine } from "../text/printable.ts";
import type { Outlook } from "./outlook.ts";

export function idleSourcesLines(job: Job, { idle_sources = [] }: Outlook = {}): string[] {
  return idle_sources.map((glob) => `Warning: in the sources of ${nodeName(job)}, "${oneLine(glob)}" matches nothing`);
}

export function sourceWarningLines({ nodes }: RunState): string[] {
  return [...nodes.values()].flatMap(({ job, attempts }) => idleSourcesLines(job, attempts.at(-1)));
}
