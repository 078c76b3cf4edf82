// tea req advance, approve, block, wait, pause, resume and fail

import { isHold, type RequirementState } from "../../../requirement/machine.ts";
import { type Overview, overviewOf } from "../../../requirement/overview.ts";
import { readDocument } from "../../../requirement/store/documents.ts";
import { type Choice, findRequirement } from "../../../requirement/store/find.ts";
import type { StateChange } from "../../../requirement/store/history.ts";
import type { Requirement } from "../../../requirement/store/store.ts";
import { approveDesign, checkTransition, type Goal, transition } from "../../../requirement/transition.ts";
import { shortId } from "../../../run/model/commands.ts";
import { contextOf } from "../../../run/store/context.ts";
import { EXIT } from "../../../text/diagnostic.ts";
import { plural } from "../../../text/printable.ts";
import { isTeasDeliveryNote } from "../../../view/listings/delivery-note.ts";
import { printLines } from "../../../view/style.ts";
import { messages } from "./messages.ts";
import { writeDeliveryNote } from "./show.ts";

// What goes with a transition that a person made: its run, gates that no longer hold, and the report.

async function seeToRun({ root, record: { run, status } }: Requirement): Promise<void> {
  const context = contextOf({ directory: root });
  const folder = run && (await import("../../../run/store/find-run.ts")).storedRunFolder(context, run.id);
  if (!run || !folder) return;
  const { isLive, observeRun } = await import("../../../run/store/observe.ts");
  if (!isLive(await observeRun(folder))) return;
  if (status !== "FAILED") {
    messages.warn({ message: `Its run ${run.id} goes on`, hint: `Stop it with: tea cancel --run ${shortId(run.id)}` });
    return;
  }
  await (await import("../../../run/control/send-request.ts")).cancelAndWait(folder, undefined, context);
  messages.tell(`Its run ${run.id} was cancelled`);
}

function warnOfPassedGates({ approval, tasks }: Overview): void {
  const open = tasks.filter(({ isTicked }) => !isTicked).length;
  if (open > 0) messages.warn({ message: `tasks.md has ${plural(open, "unticked task")}` });
  if (approval === "withdrawn") messages.warn({ message: "design.md was edited after its approval" });
}

export async function afterMove(moved: Requirement): Promise<void> {
  const { status } = moved.record;
  if (status === "FAILED" || isHold(status)) return seeToRun(moved);
  if (status === "TESTING" || status === "DELIVERING" || status === "DONE") warnOfPassedGates(await overviewOf(moved));
  // It would otherwise tell for good of the state in which it was written.
  if (status === "DONE" && isTeasDeliveryNote(readDocument(moved, "report.md").text)) await writeDeliveryNote(moved);
}

interface Flags extends Choice {
  reason?: string;
}

async function move(flags: Flags, goal: Goal, details: StateChange = {}): Promise<number> {
  const moved = await transition(findRequirement(flags), goal, { reason: flags.reason, ...details }, messages);
  if (moved) await afterMove(moved);
  return EXIT.success;
}

export async function advance(
  flags: Flags & { to?: RequirementState; validate?: boolean; force?: boolean },
): Promise<number> {
  const goal = flags.to ?? "forward";
  if (!flags.validate) {
    const requirement = findRequirement(flags);
    if (requirement.record.run && requirement.record.status === "IMPLEMENTING") {
      const { settleTicks } = await import("../../../requirement/run/earlier-run.ts");
      await settleTicks(requirement, messages, contextOf({ directory: requirement.root }));
    }
    return move(flags, goal, { force: flags.force });
  }
  const { from, to } = await checkTransition(findRequirement(flags), goal, flags.force, messages);
  printLines(process.stdout, [`It can go from ${from} to ${to}`]);
  return EXIT.success;
}

export async function approve(flags: Flags & { by?: string }): Promise<number> {
  messages.tell(`${(await approveDesign(findRequirement(flags), flags)).record.id}: the design is approved`);
  return EXIT.success;
}

export function block(flags: Flags & { type: string; task?: string; action?: string[] }): Promise<number> {
  return move(flags, "BLOCKED", {
    blocked_info: { blocker_type: flags.type, affected_task: flags.task, suggested_actions: flags.action },
  });
}

export function wait(flags: Flags & { type?: string; until?: string; contact?: string }): Promise<number> {
  return move(flags, "WAITING", {
    waiting_info: { dependency_type: flags.type, expected_resolution: flags.until, contact: flags.contact },
  });
}

export const pause = (flags: Flags) => move(flags, "PAUSED");
export const resume = (flags: Flags) => move(flags, "back");

export function fail(
  flags: Flags & { type: string; code?: string; message?: string; recovery?: string[] },
): Promise<number> {
  const { code, message } = flags;
  const error_details = (code ?? message) === undefined ? undefined : { code, message };
  return move(flags, "FAILED", {
    failure_info: { failure_type: flags.type, error_details, recovery_options: flags.recovery },
  });
}
