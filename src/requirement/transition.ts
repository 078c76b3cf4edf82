// Moves a requirement: the table, then the guard, then the hooks around one locked write.
import { type Diagnostic, EXIT, TeaError } from "../text/diagnostic.ts";
import { readConfig } from "./config.ts";
import { GUARDS } from "./guards.ts";
import { type Move, recordMove } from "./history.ts";
import { type Messages, type Occasion, perform } from "./hook-actions.ts";
import { type Hook, hooksAfter, hooksBefore, readHooks } from "./hooks.ts";
import { isFinished, isHold, type State, type Transition, transitionsFrom } from "./machine.ts";
import { positionOf, type RequirementRecord } from "./record.ts";
import {
  LOCKED_VARIABLE,
  type Location,
  loadRequirement,
  type Requirement,
  saveRequirement,
  withLock,
} from "./store.ts";

/** A state, the next one forward, or the one that a hold returns to. */
export type Goal = State | "forward" | "back";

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

const variablesOf = (from: State | undefined, to: State, reason: string | undefined) => ({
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

/** Yields each failure. */
async function* fire(hooks: readonly Hook[], names: readonly string[], occasion: Occasion): AsyncGenerator<Diagnostic> {
  for (const { name, action } of names.flatMap((each) => hooks.filter((hook) => hook.name === each))) {
    const failure = await perform(action, { ...occasion, variables: { ...occasion.variables, TEA_REQ_HOOK: name } });
    if (failure) yield { message: `The hook ${name} failed: ${failure.message}`, hint: failure.hint };
  }
}

/** Outside the lock, so that such a hook may move the requirement on. */
export async function fireAfter(
  requirement: Requirement,
  from: State | undefined,
  reason: string | undefined,
  messages: Messages,
): Promise<void> {
  const to = requirement.record.status;
  const occasion = { requirement, to, reason, messages, variables: variablesOf(from, to, reason) };
  for await (const { message } of fire(readHooks(requirement.root, requirement.source), hooksAfter(from, to), occasion))
    messages.warn({ message, hint: `The requirement is ${to} all the same.` });
}

/** Throws as the transition would, but changes nothing and fires no hook. */
export async function checkTransition(
  requirement: Requirement,
  goal: Goal,
  force: boolean | undefined,
): Promise<Transition> {
  readHooks(requirement.root, requirement.source);
  const way = transitionTo(requirement.record, goal);
  if (!force) await passGuard(requirement, way, variablesOf(way.from, way.to, undefined));
  return way;
}

/** Does nothing unless `applies` still holds under the lock. */
export async function transition(
  location: Location,
  goal: Goal,
  move: Move,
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
    for await (const failure of fire(hooks, hooksBefore(from, to), {
      requirement,
      to,
      reason: move.reason,
      variables,
      messages,
    }))
      throw refusal(`Cannot go from ${from} to ${to}`, failure);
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
