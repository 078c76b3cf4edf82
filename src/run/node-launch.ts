// What a node's window runs, where, and with which variables.
import { resolve } from "node:path";
import { bindPlaceholders } from "../plan/placeholders.ts";
import { TAGS_VARIABLE, tagsWith } from "../system/process-tree.ts";
import { splitWords } from "../text/shell-words.ts";
import { type Attempt, tagOf } from "../tmux/attempt.ts";
import { launchScript } from "../tmux/wrapper.ts";
import { stateFolder } from "./run-folder.ts";
import type { NodeState, RunState } from "./state.ts";

/** Fills the attempt's mailbox with all that its wrapper reads. */
export function prepareLaunch(
  state: RunState,
  { job, attempts }: NodeState,
  attempt: Attempt,
  defaultShell: string,
): void {
  const { mailbox } = attempt;
  const { command = "", cwd = ".", shell } = job.work;
  const { script, variables } = bindPlaceholders(command, { input: state.options.input, shell });
  mailbox.create();
  const launch = launchScript({
    cwd: resolve(state.start.cwd, cwd),
    command: [...((shell && splitWords(shell)) || [defaultShell]), mailbox.write("command", `${script}\n`)],
    variables: {
      ...variables,
      TEA_RUN_ID: attempt.runId,
      TEA_NODE: job.id,
      TEA_LABEL: job.label,
      TEA_ATTEMPT: String(attempts.length),
      TEA_OUTPUT: mailbox.path("output"),
      TEA_STATE_DIR: stateFolder(),
      [TAGS_VARIABLE]: tagsWith(tagOf(attempt)),
    },
  });
  mailbox.write("launch", launch);
}
