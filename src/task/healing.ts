// The self-healing loop: test, fix and test again, and ask a person when that runs out.

import { RETRY_OR_HANDOFF } from "../mailbox/questions.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { GuardedFiles } from "./guarded-files.ts";
import type { TaskContext } from "./steps.ts";
import { DEFAULT_MAX_FIXES, performerOf, TaskFailure } from "./task.ts";

/** Undefined when a fix was made; else why none can be. */
async function tryFix(context: TaskContext): Promise<string | undefined> {
  const { task, progress, steps } = context;
  const { fixes, roundStart, failure, objection } = progress.record;
  const limit = roundStart + (task.max_fixes ?? DEFAULT_MAX_FIXES);
  if (!performerOf(task, "fix") || task.max_fixes === 0) return "there is no way to fix it";
  if (fixes.length >= limit) return `${fixes.length === 1 ? "1 fix has" : `${fixes.length} fixes have`} not helped`;
  const number = fixes.length + 1;
  const fix: (typeof fixes)[number] = { failureLog: failure?.log ?? "", analysis: progress.path(`fix-${number}.log`) };
  progress.save({ fixes: [...fixes, fix] });
  steps.enter(`fix ${number}/${limit}`);
  const env = { TEA_FAILURE_LOG: fix.failureLog, TEA_FIX_ATTEMPT: String(number), TEA_NOTE: objection };
  await new GuardedFiles(context).during("fix", async () => {
    fix.exitCode = await steps.write("fix", { log: fix.analysis, env }).catch((error) => {
      // A bad key, a denial or a crash says nothing about the code, so it uses no fix up.
      if (!steps.signal.aborted) progress.save({ fixes });
      throw error;
    });
    progress.save({ outputs: steps.outputs(), ...(!hasAgent(task) && { objection: undefined }) });
  });
  return fix.exitCode === 0 ? undefined : `fix ${number} gave up with exit code ${fix.exitCode}`;
}

/** For a test that has just failed. Returns when it passes. */
export async function heal(context: TaskContext): Promise<void> {
  const { progress, steps } = context;
  do {
    const obstacle = await tryFix(context);
    if (obstacle === undefined) continue;
    const trouble = `The test fails, and ${obstacle}`;
    const choice = await steps.ask({
      text: `${trouble}. Retry, or hand off?`,
      choices: RETRY_OR_HANDOFF,
      isGate: false,
    });
    // Whoever goes on, now or after the handoff, gets as many fixes again.
    progress.save({ roundStart: progress.record.fixes.length });
    if (choice === "handoff") throw new TaskFailure(trouble, { isPermanent: true, handsOff: true });
  } while (!(await steps.test("test")));
}
