// What a node's window runs, where, and with which variables.
import { resolve } from "node:path";
import { workflowCommand, workflowInput } from "../plan/node-workflow.ts";
import { bindPlaceholders, isTooLong } from "../plan/placeholders.ts";
import type { Job } from "../plan/plan.ts";
import { defaultShell } from "../system/find-program.ts";
import type { Mailbox } from "../system/mailbox.ts";
import { TAGS_VARIABLE, tagsWith } from "../system/process-tree.ts";
import { thisTea } from "../system/this-tea.ts";
import { type Mapping, parseMapping } from "../text/exact-json.ts";
import { splitWords } from "../text/shell-words.ts";
import { type Attempt, tagOf } from "../tmux/attempt.ts";
import { type Launch, launchScript } from "../tmux/wrapper.ts";
import { stateFolder } from "./run-folder.ts";
import type { NodeState, RunState } from "./state.ts";

export class NodeLaunches {
  private readonly shell = defaultShell();
  private readonly input: Mapping;

  constructor(private readonly state: RunState) {
    this.input = parseMapping(state.options.input);
  }

  /** Fills the attempt's mailbox with all that its wrapper reads. */
  prepare({ job, attempts }: NodeState, attempt: Attempt): void {
    const { mailbox } = attempt;
    mailbox.create();
    const { command, variables } = this.commandOf(job, mailbox);
    const launch = launchScript({
      cwd: resolve(this.state.start.cwd, job.work.cwd ?? "."),
      command,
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

  private commandOf({ label, work }: Job, mailbox: Mailbox): Pick<Launch, "command" | "variables"> {
    const { workflow } = this.state.options;
    if (workflow) {
      const json = workflowInput(label, this.input);
      const input = isTooLong(json) ? `@${mailbox.write("input.json", json)}` : json;
      return { command: workflowCommand(workflow, input, thisTea()), variables: {} };
    }
    const { script, variables } = bindPlaceholders(work.command ?? "", { input: this.input, shell: work.shell });
    const shell = (work.shell && splitWords(work.shell)) || [this.shell];
    return { command: [...shell, mailbox.write("command", `${script}\n`)], variables };
  }
}
