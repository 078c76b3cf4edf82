// A requirement as it stands now, for its status and its report.

import type { ChecklistItem } from "../plan/backlog/checklist.ts";
import { isWorking, type Position, type RequirementState, type Transition, transitionsFrom } from "./machine.ts";
import { approvalOf } from "./store/documents.ts";
import { taskProgress, tasksOf } from "./store/history.ts";
import { positionOf, type RequirementRecord } from "./store/record.ts";
import type { Requirement } from "./store/store.ts";

export interface Overview extends Requirement, Position {
  readonly tasks: readonly ChecklistItem[];
  readonly progress: NonNullable<RequirementRecord["current_stage"]> & { readonly name: RequirementState };
  readonly approval: Awaited<ReturnType<typeof approvalOf>>;
  readonly next: Transition | undefined;
}

export async function overviewOf(requirement: Requirement): Promise<Overview> {
  const { record } = requirement;
  const position = positionOf(record);
  const tasks = tasksOf(requirement);
  // People tick by hand, so the file counts, except for how far a plan's run is.
  const ofRun = record.run?.of === "plan.dot" && {
    progress: record.current_stage?.progress,
    current_task: record.current_stage?.current_task,
  };
  const counted = position.stage === "IMPLEMENTING" && tasks.length > 0 && { ...taskProgress(tasks), ...ofRun };
  const progress = { ...record.current_stage, ...counted, name: position.stage };
  const next = isWorking(position.status) ? transitionsFrom(position)[0] : undefined;
  return { ...requirement, ...position, tasks, progress, approval: await approvalOf(requirement), next };
}
