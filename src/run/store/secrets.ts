// The secrets of one run: a reader learns them, and its controller takes them out of what an attempt leaves.

import { logFileOf, streamFileOf } from "../../mailbox/mailbox.ts";
import { followSecretsIn, learnNamedSecrets, maskKnownOnDisk, saveSecrets } from "../../secrets/logs.ts";
import { learnSecretsOfOutputs, learnSecretsOfPlan } from "../../secrets/of-plan.ts";
import { addSecret, secretsAt } from "../../text/secrets.ts";
import { TempFolder } from "../../tmux/window/temp-folder.ts";
import { inputOf } from "../model/lists.ts";
import { liveAttempts, type RunState } from "../model/state.ts";
import type { RunFolder } from "./run-folder.ts";

const secretsFileOf = ({ start }: RunState) => new TempFolder(start.temp_folder).secretsFile;

/** Before anything of the run is shown. */
export function learnSecretsOfRun(folder: RunFolder, state: RunState): void {
  learnSecretsOfPlan(state.plan, inputOf(state.options), state.start, process.env);
  state.secrets.forEach(addSecret);
  if (state.end) return;
  followSecretsIn(secretsFileOf(state));
  learnNamedSecrets();
  for (const { attempt } of liveAttempts(state)) followSecretsIn(folder.log(attempt.window));
}

/** Returns the file. */
export function shareSecrets(state: RunState): string {
  saveSecrets(secretsFileOf(state));
  return secretsFileOf(state);
}

/** They are shared first, since the log may be the only place that names one. */
export function maskAttempt(state: RunState, mailbox: ReturnType<RunFolder["mailbox"]>): void {
  followSecretsIn(logFileOf(mailbox));
  learnNamedSecrets();
  shareSecrets(state);
  for (const file of [logFileOf(mailbox), streamFileOf(mailbox), mailbox.path("actions")]) maskKnownOnDisk(file);
}

/** For the event that has these outputs. */
export function masksIn(outputs: readonly (readonly [string, string])[] | undefined) {
  if (outputs) learnSecretsOfOutputs(outputs);
  const masks = outputs?.flatMap(([key, value]) =>
    secretsAt(value).map((place): [string, number, number] => [key, ...place]),
  );
  return masks?.length ? masks : undefined;
}
