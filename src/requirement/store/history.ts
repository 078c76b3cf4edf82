// Writes a transition into a requirement's record.

import { type ChecklistItem, readChecklist } from "../../plan/backlog/checklist.ts";
import { isHold, type RequirementState } from "../machine.ts";
import { ARTIFACTS, hasContent, readDocument } from "./documents.ts";
import { type HistoryEntry, positionOf, type RequirementRecord, secondsBetween, timestamp } from "./record.ts";
import type { Location } from "./store.ts";

export interface StateChange extends Pick<RequirementRecord, "blocked_info" | "waiting_info" | "failure_info"> {
  readonly reason?: string | undefined;
  readonly force?: boolean | undefined;
}

export const tasksOf = (location: Location): ChecklistItem[] => readChecklist(readDocument(location, "tasks.md"));

export function taskProgress(tasks: readonly ChecklistItem[]) {
  const next = tasks.find(({ isTicked }) => !isTicked);
  const tasks_completed = tasks.filter(({ isTicked }) => isTicked).length;
  const progress = Math.floor((100 * tasks_completed) / (tasks.length || 1));
  return { progress, current_task: next && (next.id ?? next.number), tasks_completed, tasks_total: tasks.length };
}

export function stageRecord(location: Location, name: RequirementState): RequirementRecord["current_stage"] {
  return name === "IMPLEMENTING"
    ? { name, ...taskProgress(tasksOf(location)) }
    : { name, progress: name === "DONE" ? 100 : 0 };
}

function close(location: Location, entry: HistoryEntry, now: string): void {
  const artifact = ARTIFACTS[entry.state];
  Object.assign(entry, { exited_at: now, duration_seconds: secondsBetween(entry.entered_at, now), current: undefined });
  if (artifact && !entry.artifacts?.includes(artifact) && hasContent(readDocument(location, artifact)))
    entry.artifacts = [...(entry.artifacts ?? []), artifact];
}

function noteWhy(record: RequirementRecord, to: RequirementState, move: StateChange, now: string): void {
  const description = move.reason;
  if (record.status === "WAITING") record.waiting_info = undefined;
  if (record.status === "BLOCKED" && record.blocked_info && to !== "FAILED")
    record.blocked_info.resolution_status = "resolved";
  if (to === "BLOCKED")
    record.blocked_info = {
      blocker_type: "unknown",
      description,
      detected_at: now,
      ...move.blocked_info,
      resolution_status: "pending",
    };
  if (to === "WAITING") record.waiting_info = { description, waiting_since: now, ...move.waiting_info };
  if (to !== "FAILED") return;
  const last_successful_state = positionOf(record).stage;
  record.failure_info = {
    failure_type: "unrecoverable_error",
    description,
    failed_at: now,
    last_successful_state,
    ...move.failure_info,
  };
}

/** A hold is a period within its state's entry. Every other state has an entry of its own. */
export function recordMove(
  location: Location,
  record: RequirementRecord,
  to: RequirementState,
  move: StateChange,
): void {
  const now = timestamp();
  const { reason } = move;
  const { status: from, stage } = positionOf(record);
  noteWhy(record, to, move, now);
  const history = record.state_history ?? [];
  const enter = (state: RequirementState, more: Partial<HistoryEntry> = {}) => {
    const last = history.at(-1);
    if (last) close(location, last, now);
    const entry: HistoryEntry = { state, entered_at: now, ...more, current: true };
    history.push(entry);
    return entry;
  };
  // The status may have been edited by hand, and the history not.
  const entry = history.at(-1)?.state === stage ? history.at(-1) : enter(stage);
  const period = entry?.blocked_periods?.at(-1);
  if (period && !period.resolved_at) Object.assign(period, { resolved_at: now, resolution: reason });
  if (entry && isHold(to))
    entry.blocked_periods = [
      ...(entry.blocked_periods ?? []),
      { state: to === "BLOCKED" ? undefined : to, reason, started_at: now },
    ];
  else if (to !== stage) enter(to, { forced: move.force || undefined, reason });
  if (!isHold(to) && to !== stage && to !== "FAILED") record.current_stage = stageRecord(location, to);
  Object.assign(record, { status: to, previous_status: from, state_history: history });
}
