// tea req advance, approve, block, wait, pause, resume and fail

import { approveDesign } from "../../../requirement/approve.ts";
import type { RequirementState } from "../../../requirement/machine.ts";
import { type Choice, findRequirement } from "../../../requirement/store/find.ts";
import type { StateChange } from "../../../requirement/store/history.ts";
import { checkTransition, type Goal, transition } from "../../../requirement/transition.ts";
import { contextOf } from "../../../run/store/context.ts";
import { EXIT } from "../../../text/diagnostic.ts";
import { printLines } from "../../../view/style.ts";
import { afterMove } from "./after-move.ts";
import { messages } from "./messages.ts";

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
