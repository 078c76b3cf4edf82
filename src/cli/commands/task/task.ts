// tea task, the hidden `tea node-task` and `tea on-branch` that a node's window runs, and the hidden `tea settle-merge`

import { readFileSync } from "node:fs";
import { requireConfinement } from "../../../agent/confinement.ts";
import type { AskMode } from "../../../mailbox/ask.ts";
import { FIRST_KEYS } from "../../../mailbox/messages.ts";
import { NodeLink } from "../../../mailbox/node-link.ts";
import { readPromptFile } from "../../../plan/attributes/prompt-file.ts";
import { FOR_PRESETS, presetFault, presetsOf, reviewerOf, taskFault } from "../../../plan/attributes/task-settings.ts";
import { settingsFor } from "../../../task/agent/host.ts";
import { runTask } from "../../../task/run-task.ts";
import { digest, say, type Task } from "../../../task/task.ts";
import { checkBranch } from "../../../task/worktree/branch-check.ts";
import { Delivery } from "../../../task/worktree/delivery.ts";
import { mergesOfRun } from "../../../task/worktree/once.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { PRESETS, presetNamed } from "../../../text/presets.ts";
import { shellQuote } from "../../../text/shell/words.ts";
import {
  optionNameOf,
  requireWorktreeFor,
  settingsIn,
  withNeededWorktree,
} from "../../definitions/attribute-options.ts";

interface TaskFlags {
  ask?: AskMode;
  restart?: boolean;
}

export async function task({ ask, restart, ...flags }: TaskFlags): Promise<number> {
  const given = withNeededWorktree(settingsIn(flags));
  const { prompt_file: file } = given;
  if (file !== undefined && given.prompt !== undefined) throw new TeaError("Give --prompt or --prompt-file, not both");
  requireWorktreeFor(given, given.sandbox);
  const settings = file === undefined ? given : { ...given, prompt: readPromptFile(file) };
  const fault = taskFault(settings, optionNameOf) ?? presetFault(settings, optionNameOf);
  const stray = !presetNamed(settings.agent) && FOR_PRESETS.find((name) => settings[name] !== undefined);
  if (stray)
    throw new TeaError(`${optionNameOf(stray)} is for a preset agent`, {
      hint: `Give --agent one of: ${PRESETS.join(", ")}.`,
    });
  if (fault) throw new TeaError(`The task ${fault.message}`, fault);
  for (const preset of presetsOf(settings))
    requireConfinement(
      { ...settingsFor(settings, preset), isScreen: settings.interactive },
      process.env,
      "--no-confine",
    );
  for (const rights of reviewerOf(settings)) requireConfinement(rights, process.env, "--no-confine");
  const { TEA_RUN_ID: run, TEA_NODE: node } = process.env;
  const home = process.cwd();
  const again = process.argv.slice(2).filter((word) => word !== "--restart");
  const resume = run
    ? `tea resume --run ${run}`
    : `cd ${shellQuote(home)} && ${["tea", ...again].map(shellQuote).join(" ")}`;
  // A test or a fix may be mended between tries. Another piece of work is another task.
  const identity = JSON.stringify([
    run,
    node,
    settings.strategy,
    settings.command,
    file ?? settings.prompt,
    settings.sandbox,
  ]);
  const name = node ?? "task";
  const mark = settings.once
    ? { id: name, rest: digest(settings.command), text: settings.prompt ?? "", file, needs: [], isByPlace: true }
    : undefined;
  const { merge } = mark ? (await mergesOfRun(home, [], process.env)).of(mark) : {};
  if (merge && !restart) {
    say(`The task is done already, in ${merge.commit.slice(0, 12)}. --restart would do it again.`);
    return EXIT.success;
  }
  const link = NodeLink.asGuest();
  const keys = link?.mailbox.read("keys") ?? FIRST_KEYS;
  return runTask(
    { ...settings, ...keys, name, mark, isMergedBefore: !!merge, home, identity, isBoundToHome: true, resume },
    { link, askMode: ask, restart },
  );
}

export function nodeTask(file: string): Promise<number> {
  // The controller wrote it a moment ago, from a checked plan.
  const written: Task = JSON.parse(readFileSync(file, "utf8"));
  return runTask(written, { link: NodeLink.launchedWith(file), askMode: undefined, restart: false });
}

export function onBranch(file: string, moment: string): Promise<number> {
  return checkBranch(JSON.parse(readFileSync(file, "utf8")), NodeLink.launchedWith(file), moment === "after");
}

export async function settleMerge(gitFolder: string): Promise<number> {
  await new Delivery(gitFolder).exclusively(async () => undefined);
  return EXIT.success;
}
