// Moves a requirement: the table, then the guard, then the hooks around one locked write.

import { type Diagnostic, EXIT, TeaError } from "../text/diagnostic.ts";
import { GUARDS, unwritten } from "./guards.ts";
import { type Messages, type Occasion, perform } from "./hook-actions.ts";
import { type Hook, hooksAfter, hooksBefore, readHooks } from "./hooks.ts";
import { isFinished, isHold, pathOf, type RequirementState, type Transition, transitionsFrom } from "./machine.ts";
import { readConfig } from "./store/config.ts";
import { designDigest } from "./store/documents.ts";
import { recordMove, type StateChange } from "./store/history.ts";
import { positionOf, type RequirementRecord, timestamp } from "./store/record.ts";
import type { Location, Requirement } from "./store/store.ts";
import { LOCKED_VARIABLE, loadRequirement, saveRequirement, withLock } from "./store/store.ts";

/** A state, the next one forward, or the one that a hold returns to. */
export type Goal = RequirementState | "forward" | "back";

export function refusal(what: string, { message, hint }: Diagnostic): TeaError {
  return new TeaError(`${what}: ${message.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())}`, {
    hint,
    exitCode: EXIT.failure,
  });
}

function transitionTo(record: RequirementRecord, goal: Goal): Transition {
  const position = positionOf(record);
  const { status, level } = position;
  const ways = transitionsFrom(position);
  const way =
    goal === "forward" || goal === "back"
      ? isHold(status) === (goal === "back")
        ? ways[0]
        : undefined
      : ways.find(({ to }) => to === goal);
  if (way) return way;
  const what =
    goal === "forward" ? "Cannot advance" : goal === "back" ? "Cannot resume" : `Cannot go from ${status} to ${goal}`;
  if (isFinished(status)) {
    const hint = status === "FAILED" ? `Start again from it with: tea req init --from ${record.id}` : undefined;
    throw refusal(what, { message: `${status} is final`, hint });
  }
  const hint = isHold(status)
    ? "Lift that with: tea req resume"
    : `From there, ${level} can go to ${ways.map(({ to }) => to).join(", ")}.`;
  throw refusal(what, {
    message:
      goal === "forward" || goal === "back" || goal === status ? `it is ${status}` : "there is no such transition",
    hint,
  });
}

const variablesOf = (from: RequirementState | undefined, to: RequirementState, reason: string | undefined) => ({
  TEA_REQ_FROM: from ?? "",
  TEA_REQ_TO: to,
  TEA_REQ_REASON: reason ?? "",
});

async function passGuard(
  requirement: Requirement,
  { from, to, guard }: Transition,
  variables: Occasion["variables"],
): Promise<void> {
  const missing = guard && (await GUARDS[guard](requirement, variables));
  if (missing) throw refusal(`Cannot go from ${from} to ${to}`, missing);
}

const hooksNamed = (hooks: readonly Hook[], names: readonly string[]) =>
  names.flatMap((each) => hooks.filter(({ name }) => name === each));

/** Yields each failure. */
async function* fire(hooks: readonly Hook[], occasion: Occasion): AsyncGenerator<Diagnostic & { hook: string }> {
  for (const { name, action } of hooks) {
    const failure = await perform(action, { ...occasion, variables: { ...occasion.variables, TEA_REQ_HOOK: name } });
    if (failure) yield { hook: name, message: `The hook ${name} failed: ${failure.message}`, hint: failure.hint };
  }
}

/** An exit hook guards the way forward. Work that is stuck cannot satisfy it, and must still be able to say so. */
async function passHooks(hooks: readonly Hook[], { from, to }: Transition, occasion: Occasion): Promise<void> {
  for await (const { hook, ...failure } of fire(hooks, occasion)) {
    const mayStop = hook !== `on_exit_${from}` || !(isHold(to) || to === "FAILED");
    if (mayStop) throw refusal(`Cannot go from ${from} to ${to}`, failure);
    occasion.messages.warn({ message: failure.message, hint: `That does not keep it from being ${to}.` });
  }
}

/** Outside the lock, so that such a hook may move the requirement on. */
export async function fireAfter(
  requirement: Requirement,
  from: RequirementState | undefined,
  reason: string | undefined,
  messages: Messages,
): Promise<void> {
  const to = requirement.record.status;
  const occasion = { requirement, to, reason, messages, variables: variablesOf(from, to, reason) };
  const hooks = hooksNamed(readHooks(requirement.root, requirement.source), hooksAfter(from, to));
  for await (const { message } of fire(hooks, occasion))
    messages.warn({ message, hint: `The requirement is ${to} all the same.` });
}

/** Throws as the transition would, but changes nothing. Of the hooks, it tries only the checks. */
export async function checkTransition(
  requirement: Requirement,
  goal: Goal,
  force: boolean | undefined,
  messages: Messages,
): Promise<Transition> {
  const all = readHooks(requirement.root, requirement.source);
  const way = transitionTo(requirement.record, goal);
  const { from, to } = way;
  const variables = { ...variablesOf(from, to, undefined), [LOCKED_VARIABLE]: requirement.folder };
  if (!force) await passGuard(requirement, way, variables);
  const hooks = hooksNamed(all, hooksBefore(from, to));
  // A check that follows a command may look for what that command makes.
  const firstCommand = hooks.findIndex(({ action }) => action.action === "run" || action.action === "invoke_skill");
  const untried = firstCommand === -1 ? [] : hooks.splice(firstCommand);
  const checks = hooks.filter(({ action }) => action.action === "validate");
  await passHooks(checks, way, { requirement, to, reason: undefined, variables, messages });
  if (untried.length > 0) {
    const names = [...new Set(untried.map(({ name }) => name))].join(", ");
    messages.warn({
      message: `A hook may still refuse it: ${names}`,
      hint: "--validate stops at a hook that does more than check.",
    });
  }
  return way;
}

/** Does nothing unless `applies` still holds under the lock. */
export async function transition(
  location: Location,
  goal: Goal,
  move: StateChange,
  messages: Messages,
  applies = (_: RequirementRecord) => true,
): Promise<Requirement | undefined> {
  const moved = await withLock(location, async (requirement) => {
    if (!applies(requirement.record)) return undefined;
    const hooks = readHooks(requirement.root, requirement.source);
    readConfig(requirement.root);
    const way = transitionTo(requirement.record, goal);
    const { from, to } = way;
    const variables = { ...variablesOf(from, to, move.reason), [LOCKED_VARIABLE]: location.folder };
    if (!move.force) await passGuard(requirement, way, variables);
    const occasion = { requirement, to, reason: move.reason, variables, messages };
    await passHooks(hooksNamed(hooks, hooksBefore(from, to)), way, occasion);
    // A hook or a person may have edited the files meanwhile.
    const latest = loadRequirement(location);
    if (latest.record.status !== from)
      throw refusal(`Cannot go from ${from} to ${to}`, { message: "its status was edited meanwhile" });
    if (!move.force && way.guard !== "tests pass") await passGuard(latest, way, variables);
    return saveRequirement(latest, (record) => recordMove(location, record, to, move));
  });
  if (!moved) return undefined;
  const { id, previous_status, status } = moved.record;
  messages.tell(`${id}: ${previous_status} -> ${status}${move.force ? " (forced)" : ""}`);
  await fireAfter(moved, previous_status, move.reason, messages);
  return moved;
}

// Records that the design, as it reads now, is approved.

export function approveDesign(
  location: Location,
  { by, reason }: { by?: string; reason?: string },
): Promise<Requirement> {
  return withLock(location, async (requirement) => {
    const { level, status, stage } = positionOf(requirement.record);
    const path = pathOf(level);
    const refuse = (message: string) => refusal("Cannot approve the design", { message });
    if (!path.includes("DESIGNING")) throw refuse(`${level} has none`);
    if (isFinished(status) || path.indexOf(stage) < path.indexOf("DESIGNING"))
      throw refuse(`it is ${status}, and not DESIGNING`);
    const missing = unwritten(requirement, "design.md");
    if (missing) throw refusal("Cannot approve the design", missing);
    const digest = await designDigest(requirement);
    return saveRequirement(requirement, (record) => {
      record.design_approval = { digest, approved_at: timestamp(), approved_by: by, reason };
    });
  });
}
