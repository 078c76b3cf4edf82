// Writes down all that somebody needs to take a failed task over.

import { relative } from "node:path";
import { startAndEnd } from "../../secrets/logs.ts";
import { fenced, inline } from "../../text/formats/escapes.ts";
import { presetNamed } from "../../text/presets.ts";
import { masked } from "../../text/secrets.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { settingsFor } from "../agent/host.ts";
import { diffSince } from "../changes.ts";
import { NEW_AGENT, type ProgressRecord } from "../progress.ts";
import type { TaskContext } from "../steps.ts";
import type { Task, TaskFailure } from "../task.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { storeHandoff } from "./handoff-file.ts";

const BYTES = { output: 40_000, diff: 120_000, analysis: 6000, earlierOutput: 1500 };
const PLACEHOLDER_VARIABLE = /TEA_(?:INPUT_\w+|FROM_\w+|NODE|LABEL)/g;

function variablesOf({ test, agent }: Task): Record<string, string> {
  const names = `${test} ${agent}`.match(PLACEHOLDER_VARIABLE) ?? [];
  return Object.fromEntries(names.map((name) => [name, process.env[name] ?? ""]));
}

/** `tea debug` then takes these from its own environment. */
const withoutSecrets = (variables: Record<string, string>) =>
  Object.fromEntries(Object.entries(variables).filter(([, value]) => masked(value) === value));

function taskParts(task: Task): string[] {
  const commands = { Command: task.command, Agent: task.agent, "Writing the test": task.write_test, Fix: task.fix };
  return [
    "## Task",
    `Strategy: ${task.strategy ?? (task.test === undefined ? "none" : "classic")}`,
    ...(task.prompt === undefined ? [] : [fenced(task.prompt)]),
    ...Object.entries(commands).flatMap(([name, text]) => (text === undefined ? [] : [`${name}:`, fenced(text, "sh")])),
  ];
}

function attemptParts({ fixes }: ProgressRecord): string[] {
  if (fixes.length === 0) return ["## Attempts", "No fix was tried."];
  const ending = (code: number | undefined) =>
    code === undefined ? " (interrupted)" : code === 0 ? "" : ` (gave up with exit code ${code})`;
  return [
    "## Attempts",
    ...fixes.flatMap(({ failureLog, analysis, exitCode }, index) => [
      `### Attempt ${index + 1}${ending(exitCode)}`,
      ...["The failure before it:", fenced(startAndEnd(failureLog, BYTES.earlierOutput))],
      ...["Its analysis:", fenced(startAndEnd(analysis, BYTES.analysis))],
    ]),
  ];
}

/** Returns the file's path. */
export async function handOff(
  { task, progress, steps }: TaskContext,
  why: TaskFailure,
  worktree: Worktree | undefined,
): Promise<string> {
  const { directory } = steps;
  const { failure, snapshot } = progress.record;
  const before = worktree ? await worktree.base().catch(() => undefined) : snapshot;
  const diff = before && (await diffSince(before, directory, progress));
  const variables = variablesOf(task);
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellQuote(value)}`);
  const parts = [
    `# Handoff: ${inline(task.name)}`,
    `${inline(why.message)}.`,
    ...(why.details.more ? [fenced(why.details.more)] : []),
    ...(steps.handoffNote ? ["The note of the person who handed it off:", fenced(steps.handoffNote)] : []),
    ...(worktree
      ? [
          "Nothing was merged. The work is kept in this worktree:",
          fenced(`${worktree.path}\nbranch ${worktree.branch}`),
        ]
      : []),
    ...taskParts(task),
    ...(failure && task.test !== undefined
      ? [
          "## Failing test",
          fenced(task.test, "sh"),
          `Its output, with exit code ${failure.exitCode}:`,
          fenced(startAndEnd(failure.log, BYTES.output)),
        ]
      : []),
    "## Code that was written",
    diff ? fenced(startAndEnd(diff, BYTES.diff) || "Nothing was changed.", "diff") : "git could not make a diff.",
    ...attemptParts(progress.record),
    "## How to reproduce it",
    fenced([`cd ${shellQuote(directory)}`, ...exports, task.test ?? task.command ?? ""].join("\n"), "sh"),
    "Mend it there, by hand or with `tea debug`. This then goes on from the step that it had reached:",
    fenced(task.resume, "sh"),
  ];
  const { test, shell, args, agent, added, resume } = task;
  const place = worktree && {
    path: worktree.path,
    checkout: relative(task.home, worktree.checkout),
    target: worktree.target,
    conflictsWith: why.details.conflictsWith,
  };
  const cause = failure ? undefined : masked(why.message);
  const { preset = presetNamed(agent), conversations } = progress.record.agent ?? NEW_AGENT;
  const conversation = preset && { ...settingsFor(task, preset), conversation: conversations[preset] };
  const appsKeys: Record<string, string> = process.env.TEA_APP_KEYS ? { TEA_APP_KEYS: process.env.TEA_APP_KEYS } : {};
  const header = {
    directory,
    test,
    shell,
    args,
    agent,
    conversation,
    variables: withoutSecrets({ ...variables, ...appsKeys }),
    added: added && { ...added, env: withoutSecrets(added.env) },
    resume,
    cause,
    worktree: place,
  };
  return storeHandoff(task.home, header, masked(`${parts.join("\n\n")}\n`));
}
