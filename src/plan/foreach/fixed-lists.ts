// Expands, as a plan is read, each `foreach` whose values depend on no file and no output.

import { dirname } from "node:path";
import { TeaError } from "../../text/diagnostic.ts";
import { PLACEHOLDER } from "../../text/shell/slots.ts";
import { attributeOf, type DotGraph } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { MAX_NODES } from "../limits.ts";
import { type Job, jobsOf, type Plan, type ReadOptions } from "../plan.ts";
import { axesIn } from "./axes.ts";
import { instanceFor, withMembers } from "./instances.ts";
import { itemsOf, secretNamesIn } from "./items.ts";

function isFixed(foreach: string, { input }: ReadOptions): boolean {
  const hasGlob = axesIn(foreach)?.some(({ parts }) => parts.some((part) => "globs" in part));
  const mayBeOutput = (name: string) => name.includes(".") && !Object.hasOwn(input, name);
  return !hasGlob && ![...foreach.matchAll(PLACEHOLDER)].some(([, name = ""]) => mayBeOutput(name.trim()));
}

export function withFixedLists(plan: Plan, graph: DotGraph, options: ReadOptions, faults: FaultList): Plan {
  const { input, directory = ".", earlier } = options;
  const around = {
    input,
    directory,
    earlier,
    secretNames: secretNamesIn(plan),
    planFolder: dirname(faults.source.name),
  };
  const members = new Map<string, Job[]>();
  const offsetOf = (id: string | undefined) => {
    const node = graph.nodes.find((each) => each.id === id);
    return node && attributeOf(node, "foreach")?.valueOffset;
  };
  const orReported = <T>(id: string | undefined, make: () => T): T | undefined => {
    try {
      return make();
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;

      faults[options.missingWork]({
        message: `${id === undefined ? "A foreach" : `The foreach of ${quoted(id)}`} cannot be expanded. ${error.message}`,
        offset: offsetOf(id),
        hint: error.hint ?? "Change its values.",
      });
      return undefined;
    }
  };
  let room = MAX_NODES - plan.nodes.length;
  for (const job of jobsOf(plan)) {
    if (job.work.foreach === undefined || job.work.backlog !== undefined || !isFixed(job.work.foreach, options))
      continue;
    const items = orReported(job.id, () => itemsOf(job, around, room + 1)) ?? [];
    const blank = axesIn(job.work.foreach)?.find(({ parts }) => parts.length === 0);
    if (blank)
      faults.warn({
        message: `The foreach of ${quoted(job.id)} gives ${blank.name} no values, so it runs nothing`,
        offset: offsetOf(job.id),
        hint: `Write them after the sign, as in ${blank.name}=one,two.`,
      });
    if (items.length === 0) continue;
    room -= items.length - 1;
    members.set(
      job.id,
      items.map((item) => instanceFor(job, item, false)),
    );
  }
  return orReported(undefined, () => withMembers(plan, members)) ?? plan;
}
