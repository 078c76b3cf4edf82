// What a node's window runs, where, and with which variables.

import { resolve } from "node:path";
import { executorFor } from "../../executor/executors.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import { itemValuesOf } from "../../plan/foreach/instances.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { workflowCommand, workflowInput } from "../../plan/node-workflow.ts";
import { isTooLong } from "../../plan/placeholders/placeholders.ts";
import { isOnlyAGate, type Job, runsTask } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { TAGS_VARIABLE, tagsWith } from "../../system/processes/process-tree.ts";
import { thisTea } from "../../system/processes/this-tea.ts";
import { digest } from "../../task/task.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { type Mapping, parseMapping } from "../../text/formats/exact-json.ts";
import { type AttemptFiles, tagOf } from "../../tmux/window/attempt-files.ts";
import { launchScript, type Step } from "../../tmux/window/launch-script.ts";
import { TempFolder } from "../../tmux/window/temp-folder.ts";
import { withoutTerminal } from "../../tmux/window/without-terminal.ts";
import { exportable } from "../../tmux/window/wrapper.ts";
import { outputsFor } from "../model/lists.ts";
import { targetOf } from "../model/set-ups.ts";
import type { NodeState, RunState } from "../model/state.ts";
import { requireLiveAttempt, unfinishedAttempts, wasHeldAtGate } from "../model/state.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { taskOf } from "./node-task.ts";
import { NodeTexts } from "./node-texts.ts";
import type { AddedVariables } from "./node-variables.ts";
import { addedVariables } from "./node-variables.ts";
import { unattendedVariables } from "./unattended.ts";

export class NodeLaunches {
  private readonly input: Mapping;

  constructor(
    private readonly state: RunState,
    private readonly folder: RunFolder,
    private readonly environment: Environment,
  ) {
    this.input = parseMapping(state.options.input);
  }

  /** Fills the attempt's mailbox with all that its wrapper reads. */
  prepare(node: NodeState, attempt: AttemptFiles): void {
    const { attempts } = node;
    // A teardown sees the names and values of its node.
    const job = { ...(targetOf(this.state, node) ?? node).job, work: node.job.work };
    const { seat } = requireLiveAttempt(node);
    const { mailbox } = attempt;
    mailbox.create();
    const basis = attempts.at(-1)?.basis;
    const earlier = unfinishedAttempts(node).map((each) => ({ window: each.window, goesOn: each.basis === basis }));
    if (earlier.length > 0) mailbox.write("earlier", earlier);
    const outputsOf = (id: string) => outputsFor(this.state, job, id);
    const texts = new NodeTexts(job, scopeOf(job, { input: this.input, outputsOf }), mailbox, this.environment);
    const { env, dotenv, fault } = this.addedTo(job, texts);
    const added = Object.keys({ ...dotenv, ...env });
    const environment = { ...dotenv, ...this.environment, ...env };
    const steps: Step[] = fault ? [{ kind: "fail", message: fault }] : this.stepsOf(node, texts, attempt, added);
    const secretsFile =
      added.length > 0 ? new TempFolder(attempt.tempFolder).writeEnvironmentOf(attempt.window, environment) : undefined;
    const variables = {
      ...(this.state.options.ask === "never" && unattendedVariables(environment)),
      ...exportable(env),
      ...texts.variables,
      TEA_RUN_ID: attempt.runId,
      TEA_NODE: job.id,
      TEA_LABEL: job.label,
      TEA_ATTEMPT: String(attempts.length),
      TEA_SLOT: String(seat.slot),
      TEA_POOL_SLOT: String(seat.pool?.slot ?? ""),
      TEA_OUTPUT: mailbox.path("output"),
      TEA_MAILBOX: mailbox.folder,
      TEA_ASK: this.state.options.ask,
      TEA_STATE_DIR: this.folder.stateFolder,
      [TAGS_VARIABLE]: tagsWith(tagOf(attempt), this.environment),
    };
    mailbox.write("launch", launchScript({ cwd: this.cwdOf(job), steps, variables, secretsFile }));
  }

  private addedTo(job: Job, texts: NodeTexts): AddedVariables & { fault?: string | undefined } {
    try {
      return { ...addedVariables(job, this.state.start, (text) => texts.plain(text)), fault: texts.fault };
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      return { env: {}, dotenv: {}, fault: texts.fault ?? error.message };
    }
  }

  private cwdOf({ work }: Job): string {
    return resolve(this.state.start.cwd, work.cwd ?? ".");
  }

  private stepsOf(node: NodeState, texts: NodeTexts, attempt: AttemptFiles, added: readonly string[]): Step[] {
    const { mailbox } = attempt;
    const { when, approve, tty, service, ready } = node.job.work;
    const wired = (command: string[]) => (tty === false ? withoutTerminal(command) : command);
    const steps: Step[] = [];
    if (when !== undefined) {
      const command = wired(texts.script("when", when));
      if (texts.fault) return [{ kind: "fail", message: texts.fault }];
      const condition = digest(when, texts.variables);
      mailbox.write("condition", condition);
      if (!this.hasStartedOn(condition, node, mailbox)) steps.push({ kind: "condition", command });
    }
    if (approve !== undefined && !node.isApproved)
      steps.push({ kind: "run", command: [...thisTea(), "ask", mailbox.write("gate", texts.plain(approve))] });
    const command = this.commandOf(node, texts, mailbox);
    if (service)
      steps.push({ kind: "serve", test: ready === undefined ? undefined : texts.script("ready-test", ready) });
    // A false condition comes first, since it may be why the output is missing. Nobody is asked in vain, though.
    if (texts.fault)
      return [...steps.filter(({ kind }) => kind === "condition"), { kind: "fail", message: texts.fault }];
    return command
      ? [...steps, { kind: "run", command: this.placed(node.job, wired(command), attempt, added) }]
      : steps;
  }

  private placed(job: Job, command: string[], files: AttemptFiles, added: readonly string[]): readonly string[] {
    const { work } = job;
    const placement = { files, work, cwd: this.cwdOf(job), environment: this.environment, added };
    return executorFor(work, this.state.options.executor).wrap(command, placement);
  }

  /** A node that has started is not tested again: what it left half done could turn its failure into a skip. */
  private hasStartedOn(condition: string, node: NodeState, own: Mailbox): boolean {
    return unfinishedAttempts(node).some((attempt) => {
      const { window, ended } = attempt;
      const mailbox = this.folder.mailbox(window);
      if (!mailbox.has("met") || wasHeldAtGate(attempt) || ended?.error?.startsWith("Rejected, with nobody to ask;"))
        return false;
      // The first release wrote no digest.
      return mailbox.has("condition")
        ? mailbox.read("condition") === condition
        : mailbox.read("when") === own.read("when");
    });
  }

  private commandOf(node: NodeState, texts: NodeTexts, mailbox: Mailbox): string[] | undefined {
    const { work } = node.job;
    if (isOnlyAGate(work)) return undefined;
    const workflow = isTeardown(node.job) || work.service ? undefined : this.workflowOf(node.job, mailbox);
    if (!runsTask(work)) return workflow ?? texts.script("command", work.command ?? "");
    return [
      ...thisTea(),
      "node-task",
      mailbox.write("task.json", JSON.stringify(taskOf(this.state, node, texts, workflow, this.folder))),
    ];
  }

  private workflowOf(job: Job, mailbox: Mailbox): string[] | undefined {
    const { workflow } = this.state.options;
    if (!workflow) return undefined;
    const json = workflowInput(job.label, { ...this.input, ...itemValuesOf(job) });
    return workflowCommand(workflow, isTooLong(json) ? `@${mailbox.write("input.json", json)}` : json, thisTea());
  }
}
