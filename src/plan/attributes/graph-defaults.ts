// Reads the graph's attributes, such as `jobs` and `defaults`: what a run takes where no flag says.

import { orFault, TeaError } from "../../text/diagnostic.ts";
import { LOG_MODES } from "../../text/log-modes.ts";
import { type DotGraph, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { findNamed } from "../find-node.ts";
import type { Plan, PlanDefaults } from "../plan.ts";
import { globs, oneOf, text, type ValueType } from "./value-types.ts";
import { assignmentsIn, wordsIn } from "./word-lists.ts";

const jobs: ValueType<number> = {
  kind: "count",
  parse: (value) => (/^\s*0*[1-9]\d{0,8}\s*$/.test(value) ? Number(value) : undefined),
  expected: "a whole number, 1 or more",
  hint: "Give how many nodes run at once, as in jobs=8.",
};

const values: ValueType<Record<string, string>> = {
  kind: "text",
  parse: (value) => {
    const pairs = assignmentsIn(value);
    return pairs && Object.fromEntries(pairs);
  },
  expected: "a list of name=value words",
  hint: `Put spaces between them and close every quote, as in defaults="target=staging note='first try'".`,
};

const names: ValueType<string[]> = {
  kind: "text",
  parse: wordsIn,
  expected: "a list of nodes",
  hint: 'Give their ids with spaces between them, as in default="lint test".',
};

export function readDefaults(graph: DotGraph, faults: FaultList): PlanDefaults | undefined {
  const read = <T>(name: string, type: ValueType<T>): T | undefined => {
    const all = graph.otherAttributes.flatMap(({ owner, attribute }) =>
      owner === "graph" && attribute.name === name ? attribute : [],
    );
    const last = all.pop();
    for (const { offset } of all.filter((each) => isSet(each) && each.value !== last?.value))
      faults.warn({ message: `This ${name} has no effect, since another follows`, offset, hint: "Keep one." });
    if (!last || !isSet(last)) return undefined;
    const parsed = type.parse(last.value);
    if (parsed === undefined) {
      const message = `The ${name} ${quoted(last.value)} is not ${type.expected}`;
      faults.error({ message, offset: last.valueOffset, hint: type.hint });
    }
    return parsed;
  };
  const defaults = {
    max_parallel: read("jobs", jobs),
    schedule: read("schedule", oneOf(["phases", "eager"])),
    on_failure: read("on_failure", oneOf(["stop", "continue", "keep_going"])),
    input: read("defaults", values),
    into: read("into", text),
    setup: read("setup", text),
    copy: read("copy", globs),
    logs: read("logs", oneOf(LOG_MODES)),
    nodes: read("default", names),
  };
  return Object.values(defaults).some((each) => each !== undefined) ? defaults : undefined;
}

export function checkDefault(graph: DotGraph, plan: Plan, faults: FaultList): void {
  const offset = graph.otherAttributes.findLast(({ attribute }) => attribute.name === "default")?.attribute.valueOffset;
  for (const name of plan.defaults?.nodes ?? []) {
    const found = orFault(() => findNamed(plan.nodes, name));
    if (found instanceof TeaError) faults.error({ message: found.message, offset, hint: found.hint ?? "" });
  }
}
