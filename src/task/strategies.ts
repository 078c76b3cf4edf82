// Takes a task through the steps of its strategy, passing over those that an earlier try finished.

import { hasAgent } from "../plan/attributes/task-settings.ts";
import { presetNamed } from "../text/presets.ts";
import { askForApproval, titleOf } from "./approval.ts";
import { judgeImplementation, noteTests } from "./empty-work.ts";
import { GuardedFiles } from "./guarded-files.ts";
import { unapprovedChanges } from "./guarded-steps.ts";
import { heal } from "./healing.ts";
import type { TaskContext } from "./steps.ts";
import { digest, performerOf, say, TaskFailure } from "./task.ts";
import { exceptOutputOf, learnTests } from "./written-tests.ts";

/** A step whose command or prompt has changed since is done again. */
async function writeOnce(context: TaskContext, step: "implement" | "write test"): Promise<void> {
  const { task, progress, steps } = context;
  const performer = performerOf(task, step);
  if (!performer) return;
  const given = digest(task.version, performer.isAgent ? task.prompt : performer.script);
  if (progress.record.done[step] === given) {
    say(`The step "${step}" was done in an earlier try.`);
    return;
  }
  steps.enter(step);
  // What the step had made is being overwritten, so going back to its old text must not find it done.
  const { [step]: _, ...done } = progress.record.done;
  progress.save({ done, hasImplemented: progress.record.hasImplemented || step === "implement" });
  if (step === "implement") progress.save({ wasIdle: undefined });
  const write = async () => {
    const code = await steps.write(step);
    // A node that is only sandboxed keeps its command's exit code.
    if (code !== 0 && (task.strategy ?? task.test) === undefined)
      throw new TaskFailure(`Exit code ${code}`, { exitCode: code });
    if (code !== 0) throw new TaskFailure(`The step "${step}" failed with exit code ${code}`);
  };
  const noteDone = () => progress.save({ done: { ...progress.record.done, [step]: given }, outputs: steps.outputs() });
  const guard = new GuardedFiles(context);
  if (step === "write test" && task.strategy === "tdd")
    await learnTests(steps, () => guard.during(step, write)).then(noteDone);
  else await guard.during(step, () => write().then(noteDone));
}

async function seeItFail(context: TaskContext): Promise<void> {
  if (context.progress.record.hasImplemented) return;
  if (!(await exceptOutputOf(context.steps, () => context.steps.test("see the test fail")))) return;
  throw new TaskFailure("The new test already passes, so it does not test what is to be implemented");
}

export async function verify(context: TaskContext): Promise<void> {
  if (context.task.test !== undefined && !(await context.steps.test("test"))) await heal(context);
}

async function anotherRound(context: TaskContext, note?: string): Promise<void> {
  const code = await new GuardedFiles(context).during("message", () => context.steps.tell("message", note));
  if (code !== 0) throw new TaskFailure(`The step "message" failed with exit code ${code}`);
  context.progress.save({ objection: undefined, wasIdle: false });
  await verify(context);
}

/** A round for what people have said since the last one. False when there is nothing. */
export async function workInNotes(context: TaskContext): Promise<boolean> {
  const { progress, steps } = context;
  const { objection } = progress.record;
  if (objection === undefined && !steps.inbox.hasWaiting()) return false;
  await anotherRound(context, objection);
  return true;
}

/** False when the work was sent back with a note. */
async function isReviewed(context: TaskContext): Promise<boolean> {
  const { task, steps, progress } = context;
  const changed = await unapprovedChanges(steps);
  if (task.strategy !== "manual" && changed.length === 0) return true;
  steps.enter("review");
  const text = `Check the work in ${steps.directory}. Is ${titleOf(task)} done?`;
  const isApproved = await askForApproval(context, text, changed);
  progress.save(isApproved ? { unapproved: undefined } : { offered: "" });
  // A reviewer may well have edited something.
  if (!(await workInNotes(context))) await verify(context);
  return isApproved && (await unapprovedChanges(steps)).length === 0;
}

export async function followStrategy(context: TaskContext): Promise<void> {
  const { strategy, test, write_test, command, agent, permissions, verdict } = context.task;
  if (strategy === "tdd") {
    await writeOnce(context, "write test");
    await seeItFail(context);
    await noteTests(context);
  }
  await writeOnce(context, "implement");
  await judgeImplementation(context);
  // An agent that only reads or judges has nothing to write tests for.
  const writesTests =
    write_test !== undefined || !((permissions === "read" && presetNamed(agent)) || verdict) || command !== undefined;
  if (test !== undefined && strategy !== "tdd" && strategy !== "manual" && writesTests)
    await writeOnce(context, "write test");
  await verify(context);
  while (await workInNotes(context));
  while (!(await isReviewed(context)));
  while (hasAgent(context.task) && !context.steps.inbox.close()) {
    await anotherRound(context);
    while ((await unapprovedChanges(context.steps)).length > 0) await isReviewed(context);
  }
}
