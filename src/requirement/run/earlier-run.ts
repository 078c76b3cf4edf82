// Whether a requirement may be run, and which of its runs is to go on.

import { RunIsControlled } from "../../run/control/take-over.ts";
import { shortId } from "../../run/model/commands.ts";
import { RUN_ID } from "../../run/model/events.ts";
import type { Context } from "../../run/store/context.ts";
import { storedRunFolder } from "../../run/store/find-run.ts";
import { isLive, type ObservedRun, observeRun } from "../../run/store/observe.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { Messages } from "../hook-actions.ts";
import { isHold } from "../machine.ts";
import { timestamp } from "../store/record.ts";
import { type Location, type Requirement, saveRequirement, withLock } from "../store/store.ts";
import { refusal } from "../transition.ts";
import { takeBackTicks, takenBack } from "./boxes.ts";
import { isHeldByRun, RunLink } from "./run-link.ts";

export function requireImplementing({ record }: Requirement): void {
  if (record.status === "IMPLEMENTING" || isHeldByRun(record)) return;
  const isHeld = isHold(record.status);
  const hint = isHeld ? "A person set that. Lift it with: tea req resume" : undefined;
  throw refusal("Cannot run it", { message: `it is ${record.status}, and not IMPLEMENTING`, hint });
}

/** Puts the boxes right after a run that nobody followed to its end, so that a guard does not go by an agent's ticks. */
export async function settleTicks(requirement: Requirement, messages: Messages, context: Context): Promise<void> {
  const { run } = requirement.record;
  if (!run?.boxes || !RUN_ID.test(run.id)) return;
  const folder = storedRunFolder(context, run.id);
  if (!folder) return settleWithoutRun(requirement, messages);
  const { state, controller } = await observeRun(folder);
  // A controller that left it marked as at rest is that of `tea resume`, which does not watch the boxes.
  if (!controller || run.at_rest_since) await new RunLink(requirement, run, state, messages).recordProgress();
}

/** For a run that is no longer stored. */
function settleWithoutRun(location: Location, messages: Messages): Promise<void> {
  return withLock(location, async (requirement) => {
    const { run } = requirement.record;
    if (!run?.boxes || run.at_rest_since) return;
    const { foreign } = takeBackTicks(location, run.boxes);
    if (foreign.length > 0) messages.warn(takenBack(foreign));
    await saveRequirement(requirement, (record) => {
      record.run = { ...run, at_rest_since: timestamp() };
    });
  });
}

/** The run to carry on, with what it did since the last look ticked. */
export async function earlierRun(
  requirement: Requirement,
  of: string,
  fresh: boolean | undefined,
  messages: Messages,
  context: Context,
): Promise<ObservedRun | undefined> {
  const { run } = requirement.record;
  if (!run || !RUN_ID.test(run.id)) return undefined;
  const folder = storedRunFolder(context, run.id);
  if (!folder) {
    await settleWithoutRun(requirement, messages);
    if (fresh || run.of === "tasks.md" || of === "tasks.md") return undefined;
    throw new TeaError(`Its run ${run.id} is not stored here, so tea cannot tell what has finished`, {
      hint: "To run the whole plan, add --fresh.",
    });
  }
  const earlier = await observeRun(folder);
  if (earlier.controller) throw new RunIsControlled(folder, earlier.controller);
  await new RunLink(requirement, run, earlier.state, messages).recordProgress();
  if (!fresh && run.of === of) return earlier;
  if (isLive(earlier))
    throw new TeaError(`Run ${run.id} still has live nodes`, {
      hint: `Stop them with: tea cancel --run ${shortId(run.id)}`,
    });
  return undefined;
}
