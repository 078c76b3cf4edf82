// What an agent is told for each step.
import { startAndEnd } from "../secrets/logs.ts";
import { fenced } from "../text/formats/escapes.ts";
import type { ProgressRecord } from "./progress.ts";
import type { Task, WritingStep } from "./task.ts";

const FAILURE_BYTES = 30_000;
const ANALYSIS_BYTES = 3000;
const EARLIER_FIXES = 10;
const NAMED_TESTS = 50;
const OLDER_TESTS =
  "You may add tests. Work that passes only by a change to an older test, or to the test runner's settings, needs a person's approval.";

const DONE_BEFORE = "An earlier version of this task has been merged. Work on top of what is there.";
const ASKING =
  "If you cannot go on without an answer from a person, do not guess: end your message with a line `QUESTION: ...` that asks it.";
const JUDGING = "Otherwise, end your message with the line `VERDICT: approve` or the line `VERDICT: reject`.";

function instruction(
  { strategy, test, permissions, verdict }: Task,
  step: WritingStep,
  { wasIdle }: ProgressRecord,
): string {
  if (permissions === "read" && step === "implement")
    return "Do the task without changing any file. Your last message is its result.";
  if (verdict && step === "implement") return "Do the task.";
  if (step === "fix") {
    return `The tests fail. Find the cause and fix it. Do not delete or weaken a test to make it pass.
Print a short analysis: the cause, and what you changed.`;
  }
  if (step === "write test") {
    return strategy === "tdd"
      ? "Write a test that captures the task, and nothing else. Do not implement it yet: the test must fail now."
      : `${wasIdle ? "No file was changed for the task" : "The task has been implemented"}. Write tests for it.`;
  }
  if (strategy === "tdd")
    return "A failing test has been written. Write the least code that makes it pass, and leave the test as it is.";
  return test === undefined ? "Implement the task." : "Implement the task. Writing its tests is a later step.";
}

function protectedParts({ protect, test, test_changes }: Task, progress: ProgressRecord, step: WritingStep): string[] {
  const tests = step === "write test" ? [] : (progress.protected?.slice(0, NAMED_TESTS).map(({ path }) => path) ?? []);
  return [
    ...(tests.length > 0 ? ["You may not change the tests in these files:", fenced(tests.join("\n"))] : []),
    ...(protect === undefined ? [] : ["You may not change or delete files that match these globs:", fenced(protect)]),
    ...(test === undefined || test_changes === "allow" ? [] : [OLDER_TESTS]),
  ];
}

function failureParts({ failure, fixes }: ProgressRecord): string[] {
  const earlier = fixes.slice(0, -1).map(({ analysis }, index) => ({ analysis, number: index + 1 }));
  return [
    ...(failure
      ? [`# Failing output (exit code ${failure.exitCode})`, fenced(startAndEnd(failure.log, FAILURE_BYTES))]
      : []),
    ...(earlier.length > 0 ? ["# Earlier attempts, after which the tests still failed"] : []),
    ...earlier
      .slice(-EARLIER_FIXES)
      .flatMap(({ analysis, number }) => [`## Attempt ${number}`, fenced(startAndEnd(analysis, ANALYSIS_BYTES))]),
  ];
}

export function withMessages(
  prompt: string,
  messages: readonly string[],
  notes: readonly string[] = [],
  replies: ProgressRecord["replies"] = [],
): string {
  return [
    prompt,
    ...(notes.length > 0 ? [`# What happened after your last turn\n\n${notes.join("\n\n")}\n`] : []),
    ...replies.map(
      ([question, reply]) => `# You asked\n\n${question}\n\n# The person who runs this task replied\n\n${reply}\n`,
    ),
    ...messages.map((text) => `# A message from the person who runs this task\n\n${text}\n`),
  ].join("\n");
}

/** For a further turn. An agent that is a shell command remembers nothing, so the task is told again. */
export function followUpPrompt(task: Task, message = "Act on the message below."): string {
  const rules = [ASKING, ...(task.verdict ? [JUDGING] : [])];
  return `${["# Task", task.prompt, "# Step: go on", "You have worked on this task already.", ...rules, message].join("\n\n")}\n`;
}

export function promptFor(task: Task, step: WritingStep, progress: ProgressRecord): string {
  const parts = [
    "# Task",
    task.prompt,
    `# Step: ${step}`,
    instruction(task, step, progress),
    ...(task.isMergedBefore && step === "implement" ? [DONE_BEFORE] : []),
    ASKING,
    ...(task.verdict && step === "implement" ? [JUDGING] : []),
    ...(task.test === undefined
      ? []
      : ["The work is done when this command passes. It is run for you after your step.", fenced(task.test, "sh")]),
    ...protectedParts(task, progress, step),
    ...(step === "fix" ? failureParts(progress) : []),
  ];
  return `${parts.join("\n\n")}\n`;
}
