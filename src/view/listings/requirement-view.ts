// A requirement's status and history, and the list of requirements, as text and JSON.
import { basename } from "node:path";
import { isHold, pathOf, type RequirementState } from "../../requirement/machine.ts";
import type { Overview } from "../../requirement/overview.ts";
import { type HistoryEntry, reasonForStatus, secondsBetween } from "../../requirement/store/record.ts";
import type { Requirement } from "../../requirement/store/store.ts";
import { formatDuration } from "../../text/duration.ts";
import { oneLine } from "../../text/printable.ts";
import { type Colour, type Paint, tableLines } from "../style.ts";
import { progressBar, shortPath, statusSymbol } from "../wording.ts";

const BAR_COLUMNS = 24;

const colourOf = (state: RequirementState): Colour =>
  state === "DONE" ? "green" : state === "FAILED" ? "red" : isHold(state) ? "yellow" : "cyan";

/** No time passes in a final state. */
function timeIn(entries: readonly HistoryEntry[]): string {
  const timed = entries.filter(({ state, inherited }) => state !== "DONE" && state !== "FAILED" && !inherited);
  const seconds = timed.map((entry) => entry.duration_seconds ?? secondsBetween(entry.entered_at, entry.exited_at));
  return timed.length === 0 ? "" : formatDuration(seconds.reduce((sum, each) => sum + each));
}

function notesOn({ forced, inherited, artifacts = [], reason }: HistoryEntry): string[] {
  return [
    ...(forced ? ["forced"] : []),
    ...(inherited ? ["inherited"] : []),
    ...artifacts,
    ...(reason ? [reason] : []),
  ];
}

/** State, when it was entered, time spent, notes. A hold follows the state that it was in. */
export function historyRows({ record }: Requirement): string[][] {
  return (record.state_history ?? []).flatMap((entry) => [
    [entry.state, entry.entered_at, timeIn([entry]), notesOn(entry).join(", ")],
    ...(entry.blocked_periods ?? []).map(({ state = "BLOCKED", started_at, resolved_at, reason, resolution }) => [
      `  ${state}`,
      started_at,
      formatDuration(secondsBetween(started_at, resolved_at)),
      [reason, resolution].filter(Boolean).join("; then: "),
    ]),
  ]);
}

function pathLines({ record, level, stage, status }: Overview, paint: Paint): string[] {
  const path = pathOf(level);
  const here =
    status === "DONE" ? "succeeded" : status === "FAILED" ? "failed" : isHold(status) ? "waiting" : "running";
  const rows = path.map((state, place) => {
    const entries = record.state_history?.filter((entry) => entry.state === state) ?? [];
    const symbol = statusSymbol(state === stage ? here : place < path.indexOf(stage) ? "succeeded" : "pending", paint);
    const notes = [
      ...new Set(entries.flatMap(notesOn)),
      ...(entries.length > 1 ? [`entered ${entries.length} times`] : []),
    ];
    return [` ${symbol}`, state, timeIn(entries), oneLine(notes.join(", "))];
  });
  return tableLines(["", "", "", ""], rows, paint).slice(1);
}

function progressLine({ level, stage, progress }: Overview, paint: Paint): string {
  const path = pathOf(level);
  const { tasks_completed, tasks_total, current_task } = progress;
  if (stage !== "IMPLEMENTING")
    return `${progressBar(path.indexOf(stage) / (path.length - 1), BAR_COLUMNS, "green", paint)} state ${path.indexOf(stage) + 1} of ${path.length}`;
  const percent = Math.min(100, Math.max(0, progress.progress ?? 0));
  const facts = [
    `${percent}% implemented`,
    tasks_total && `${tasks_completed ?? 0}/${tasks_total} tasks`,
    current_task && `now ${oneLine(current_task)}`,
  ];
  return `${progressBar(percent / 100, BAR_COLUMNS, "green", paint)} ${facts.filter(Boolean).join(" · ")}`;
}

function details({ record, status, next, approval }: Overview): string[] {
  const { blocked_info: blocked, waiting_info: waiting, failure_info: failure } = record;
  const named = (name: string, value: string | undefined) => value && `${name}: ${value}`;
  const lines = [
    named(status, reasonForStatus(record)),
    ...(status === "BLOCKED" ? [named("Task", blocked?.affected_task), ...(blocked?.suggested_actions ?? [])] : []),
    ...(status === "WAITING"
      ? [named("Contact", waiting?.contact), named("Expected", waiting?.expected_resolution)]
      : []),
    status === "WAITING" && waiting?.run && `See the question with: tea status --run ${waiting.run}`,
    ...(status === "FAILED"
      ? [named("Error", Object.values(failure?.error_details ?? {}).join(" ")), ...(failure?.recovery_options ?? [])]
      : []),
    isHold(status) && "Lift it with: tea req resume",
    approval !== "none" && `Design: ${approval === "approved" ? "approved" : "edited since its approval"}`,
    next && `Next: ${next.to}${next.guard ? ` (needs: ${next.guard})` : ""}, with tea req advance`,
  ];
  return lines.flatMap((line) => (line ? oneLine(line) : []));
}

export function requirementLines(overview: Overview, showsHistory: boolean, paint: Paint): string[] {
  const { record, level, status, folder } = overview;
  const history = historyRows(overview).map(([state = "", ...rest]) => [state, ...rest.map(oneLine)]);
  return [
    `${paint("bold", oneLine(record.id))} (${level}): ${paint(colourOf(status), status)}`,
    paint("dim", shortPath(folder)),
    "",
    ...(showsHistory ? tableLines(["STATE", "ENTERED", "TIME", ""], history, paint) : pathLines(overview, paint)),
    "",
    progressLine(overview, paint),
    ...details(overview),
  ];
}

export function requirementJson({ record, folder, status, progress, approval, next }: Overview) {
  return {
    version: 1,
    ...record,
    path: folder,
    state_history: record.state_history ?? [],
    current_stage: progress,
    design_approved: approval === "approved",
    next: next ? { state: next.to, guard: next.guard ?? null } : null,
    blocked_info: status === "BLOCKED" ? record.blocked_info : undefined,
  };
}

export function requirementListLines(all: readonly Requirement[], paint: Paint): string[] {
  const rows = all.map(({ folder, record }) => [
    oneLine(basename(folder)),
    record.level,
    paint(colourOf(record.status), record.status),
    record.updated_at ? `${formatDuration(secondsBetween(record.updated_at, undefined))} ago` : "",
    oneLine(reasonForStatus(record) ?? ""),
  ]);
  return tableLines(["REQUIREMENT", "LEVEL", "STATUS", "UPDATED", ""], rows, paint);
}

export function requirementListJson(all: readonly Requirement[]) {
  const listed = all.map(({ folder, record: { id, name, type, level, status, updated_at } }) => ({
    id,
    name,
    type,
    level,
    status,
    updated_at,
    path: folder,
  }));
  return { version: 1, requirements: listed };
}
