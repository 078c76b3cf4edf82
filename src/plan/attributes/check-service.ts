// Refuses what makes no sense beside `service`, `ready`, `teardown` and `slots`.

import { attributeOf, type DotNode } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { isOnlyAGate } from "../plan.ts";
import { teardownId } from "../teardowns.ts";
import type { Work } from "./table.ts";
import { isTask } from "./task-settings.ts";

const OF_FILES = ["sources", "generates"];

export function checkService(node: DotNode, work: Work, isTaken: (id: string) => boolean, faults: FaultList): void {
  const refuse = (name: string, why: string, hint: string) =>
    faults.error({ message: `${quoted(node.id)} ${why}`, offset: attributeOf(node, name)?.offset, hint });
  const files = OF_FILES.find((name) => attributeOf(node, name));
  if (work.service) {
    const split = "Do that work in a node before it.";
    if (attributeOf(node, "generates"))
      refuse("generates", "is a service, which is never up to date, so it cannot have generates", split);
    if (work.sandbox === "worktree")
      refuse("sandbox", "is a service, which has no work to merge, so it cannot have a worktree", split);
    else if (isTask(work)) refuse("service", "is a task, which must end, so it cannot be a service", split);
    if (isOnlyAGate(work)) refuse("service", "only asks a question, so it cannot be a service", "Give it a command.");
    if (work.executor === "slurm")
      refuse("executor", "is a service, which runs on this machine", "Give it executor=local.");
  }
  for (const name of ["ready", "ready_log"] as const) {
    if (!work.service && work[name] !== undefined && node.own.has(name))
      refuse(name, `has ${name}, but is not a service`, "Give it service=true.");
  }
  if (work.teardown === undefined) return;
  if (files && !work.service)
    refuse(files, `has a teardown, which undoes its work, so it cannot have ${files}`, "Split it into two nodes.");
  if (isTaken(teardownId(node.id)))
    refuse("teardown", `needs the id ${quoted(teardownId(node.id))} for its teardown`, "Rename the other node.");
}
