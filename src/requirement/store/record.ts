// What workflow.yaml holds. Keys that are not named here stay in the file, untouched.
import * as z from "zod/mini";
import { isHold, isWorking, LEVELS, type Position, pathOf, type RequirementState, STATES } from "../machine.ts";
import { maybe, number, oneOf, text, time } from "./shapes.ts";

const state = oneOf(STATES);
const [words, list, flag] = [maybe(text), maybe(z.array(text)), maybe(z.boolean())];

/** `state` is missing for BLOCKED. */
const period = z.object({
  state: maybe(state),
  reason: words,
  started_at: time,
  resolved_at: maybe(time),
  resolution: words,
});

const entry = z.object({
  state,
  entered_at: time,
  exited_at: maybe(time),
  duration_seconds: maybe(number),
  artifacts: list,
  blocked_periods: maybe(z.array(period)),
  /** It was entered with --force. */
  forced: flag,
  /** It was passed in the requirement that this one came from. */
  inherited: flag,
  reason: words,
  current: flag,
});

export const recordShape = z.object({
  id: text,
  name: words,
  type: words,
  level: oneOf(LEVELS),
  status: state,
  previous_status: maybe(state),
  test: words,
  started_from: words,
  created_at: maybe(time),
  updated_at: maybe(time),
  state_history: maybe(z.array(entry)),
  current_stage: maybe(
    z.object({
      name: words,
      progress: maybe(number),
      current_task: words,
      tasks_completed: maybe(number),
      tasks_total: maybe(number),
    }),
  ),
  design_approval: maybe(z.object({ digest: text, approved_at: maybe(time), approved_by: words, reason: words })),
  /** The run of `tea req run`. `tasks_digest` is of the tasks when it began. Its successes up to `ticked_until` have been ticked. */
  run: maybe(
    z.object({
      id: text,
      of: oneOf(["plan.dot", "tasks.md"]),
      tasks_digest: words,
      ticked_until: maybe(time),
      /** The boxes of tasks.md as tea last left them. */
      boxes: words,
      /** The run was seen at rest, with nothing done in it after this time. Until it goes on, a tick is a person's. */
      at_rest_since: maybe(time),
    }),
  ),
  /** `run` is set when that run made the block, and not a person. */
  blocked_info: maybe(
    z.object({
      blocker_type: words,
      description: words,
      detected_at: words,
      affected_task: words,
      suggested_actions: list,
      resolution_status: words,
      handoff: words,
      run: words,
    }),
  ),
  waiting_info: maybe(
    z.object({
      dependency_type: words,
      description: words,
      waiting_since: words,
      expected_resolution: words,
      contact: words,
      run: words,
    }),
  ),
  failure_info: maybe(
    z.object({
      failure_type: words,
      description: words,
      failed_at: words,
      last_successful_state: maybe(state),
      error_details: maybe(z.object({ code: words, message: words })),
      recovery_options: list,
    }),
  ),
});

export type RequirementRecord = z.infer<typeof recordShape>;
export type HistoryEntry = z.infer<typeof entry>;

export const timestamp = () => new Date().toISOString().replace(/\.\d+Z$/, "Z");

export function secondsBetween(from: string, to: string | undefined): number {
  return Math.max(0, Math.round(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000));
}

export function positionOf({
  level,
  status,
  previous_status,
  failure_info,
  state_history,
}: RequirementRecord): Position {
  if (!isHold(status) && status !== "FAILED") return { level, status, stage: status };
  const latestFirst = [
    status === "FAILED" ? failure_info?.last_successful_state : undefined,
    ...(state_history ?? []).map((each) => each.state).reverse(),
    previous_status,
  ];
  return {
    level,
    status,
    stage: latestFirst.find((each): each is RequirementState => each !== undefined && isWorking(each)) ?? "INIT",
  };
}

export function isOnItsPath(record: RequirementRecord): boolean {
  return pathOf(record.level).includes(positionOf(record).stage);
}

/** Why it is blocked, waiting, paused or failed. */
export function reasonForStatus({
  status,
  blocked_info,
  waiting_info,
  failure_info,
  state_history,
}: RequirementRecord): string | undefined {
  if (status === "PAUSED") return state_history?.at(-1)?.blocked_periods?.at(-1)?.reason;
  return (
    status === "BLOCKED"
      ? blocked_info
      : status === "WAITING"
        ? waiting_info
        : status === "FAILED"
          ? failure_info
          : undefined
  )?.description;
}
