// Takes a task through the steps of its strategy, passing over those that an earlier try finished.

import { ask } from "../mailbox/ask.ts";
import { APPROVAL } from "../mailbox/questions.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { oneLine, shorten } from "../text/printable.ts";
import { say } from "./announce.ts";
import { heal, type TaskContext } from "./healing.ts";
import { Protection } from "./protection.ts";
import { canBeTold, digest, headlineOf, performerOf, TaskFailure } from "./task.ts";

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
  const write = async () => {
    const code = await steps.write(step);
    // A node that is only sandboxed keeps its command's exit code.
    if (code !== 0 && (task.strategy ?? task.test) === undefined)
      throw new TaskFailure(`Exit code ${code}`, { exitCode: code });
    if (code !== 0) throw new TaskFailure(`The step "${step}" failed with exit code ${code}`);
  };
  const noteDone = () => progress.save({ done: { ...progress.record.done, [step]: given }, outputs: steps.outputs() });
  const protection = new Protection(context);
  if (step === "write test" && task.strategy === "tdd") await protection.learnFrom(write).then(noteDone);
  else await protection.during(step, () => write().then(noteDone));
}

async function seeItFail(context: TaskContext): Promise<void> {
  if (context.progress.record.hasImplemented) return;
  if (!(await new Protection(context).exceptOutputOf(() => context.steps.test("see the test fail")))) return;
  throw new TaskFailure("The new test already passes, so it does not test what is to be implemented");
}

export async function verify(context: TaskContext): Promise<void> {
  if (context.task.test !== undefined && !(await context.steps.test("test"))) await heal(context);
}

export async function anotherRound(context: TaskContext, note?: string): Promise<void> {
  const code = await new Protection(context).during("message", () => context.steps.tell("message", note));
  if (code !== 0) throw new TaskFailure(`The step "message" failed with exit code ${code}`);
  await verify(context);
}

/** False when the work was sent back with a note. */
async function askForApproval(context: TaskContext): Promise<boolean> {
  const { task, steps, askMode } = context;
  steps.enter("review");
  const text = `Check the work in ${steps.directory}. Is "${shorten(headlineOf(task) ?? oneLine(task.name), 60)}" done?`;
  const { choice, wasAsked, note } = await ask(
    { text, choices: APPROVAL, isGate: false },
    { link: steps.link, mode: askMode, signal: steps.signal },
  );
  if (hasAgent(task)) steps.inbox.add(note);
  if (choice === "approve") return true;
  if (!note || !canBeTold(task))
    throw new TaskFailure(wasAsked ? "Rejected" : "Rejected, with nobody to ask", { isFinal: true });
  await anotherRound(context, hasAgent(task) ? undefined : note);
  return false;
}

export async function followStrategy(context: TaskContext): Promise<void> {
  const { strategy, test } = context.task;
  new Protection(context).check();
  if (strategy === "tdd") {
    await writeOnce(context, "write test");
    await seeItFail(context);
  }
  await writeOnce(context, "implement");
  if (test !== undefined && strategy !== "tdd" && strategy !== "manual") await writeOnce(context, "write test");
  await verify(context);
  if (strategy === "manual") {
    while (!(await askForApproval(context)));
    // A reviewer may well have edited something.
    await verify(context);
  }
  while (hasAgent(context.task) && !context.steps.inbox.close()) await anotherRound(context);
}
