// What a node's window runs, where, and with which variables.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { executorFor } from "../../executor/executors.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import { type BranchCheck, FIRST_KEYS, type Receipt, type TaskKeys } from "../../mailbox/messages.ts";
import { isWrittenSince, readPromptFile } from "../../plan/attributes/prompt-file.ts";
import { ATTRIBUTES, TASK_SETTINGS, type TaskSettings, type Work } from "../../plan/attributes/table.ts";
import { withPresetFilled } from "../../plan/attributes/task-settings.ts";
import { type AddedVariables, addedVariables, appsKeys, variableSources } from "../../plan/dotenv.ts";
import { itemValuesOf } from "../../plan/foreach/instances.ts";
import { ancestorsOf, dependentsOf, oncePerPlan, reachableFrom } from "../../plan/graph.ts";
import { workflowCommand, workflowInput } from "../../plan/node-workflow.ts";
import { isTooLong } from "../../plan/placeholders/placeholders.ts";
import { hasGenerates, isOnlyAGate, isSetUp, type Job, jobsOf, runsTask } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { followSecretsIn } from "../../secrets/logs.ts";
import { type Claims, standInFor } from "../../sharing/claims.ts";
import { LeaseUsers } from "../../sharing/lease-users.ts";
import { isWithin, realPath } from "../../system/files/paths.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { thisTea } from "../../system/processes/find-program.ts";
import { TAGS_VARIABLE, tagsWith } from "../../system/processes/process-tree.ts";
import { learnVariables } from "../../system/secret-variables.ts";
import type { Task } from "../../task/task.ts";
import { branchCheckCommands } from "../../task/worktree/branch-check.ts";
import { variablesOn } from "../../task/worktree/run-branch.ts";
import { orFault, TeaError } from "../../text/diagnostic.ts";
import { maskedData } from "../../text/secrets.ts";
import { shellQuote, splitWords } from "../../text/shell/words.ts";
import { type AttemptFiles, tagOf } from "../../tmux/window/attempt-files.ts";
import { launchScript, type Step, unattendedVariables, withoutTerminal } from "../../tmux/window/launch-script.ts";
import { NodeTexts } from "../../tmux/window/node-texts.ts";
import { TempFolder } from "../../tmux/window/temp-folder.ts";
import { exportable } from "../../tmux/window/wrapper.ts";
import { shortId } from "../model/commands.ts";
import { targetOf, undoScope } from "../model/leases.ts";
import { argumentsOf, inputOf, nodeScope } from "../model/lists.ts";
import type { Attempt, Lease, NodeState, Origin, RunState } from "../model/state.ts";
import { planFilesOf, requireLiveAttempt, unfinishedAttempts, wasHeldAtGate, workFolderOf } from "../model/state.ts";
import { differing, variablesBasis } from "../results/basis.ts";
import { goesOnFrom, hasLostItsGround, hasSameCondition } from "../results/carry-over.ts";
import type { Checker } from "../results/checker.ts";
import { isOnce, onceMarkOf } from "../results/once.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { RunStore } from "../store/run-store.ts";
import { shareSecrets } from "../store/secrets.ts";
import { ledgersFor } from "./agents.ts";

// What `tea task` is told in a node's window, and what a node that comes after a merge must find.

const afterMerges = oncePerPlan((nodes) => {
  const merging = jobsOf({ nodes }).filter(({ work }) => work.sandbox === "worktree" && work.merge !== "never");
  return reachableFrom(
    merging.map(({ id }) => id),
    dependentsOf({ nodes }),
  );
});

/** Undefined unless an ancestor has merged something into the repository in which the node works. */
function branchCheckOf(state: RunState, { job }: NodeState, cwd: string, folder: RunFolder): BranchCheck | undefined {
  const { branches = [], into } = state.options;
  if (branches.length === 0 || isTeardown(job) || isOnlyAGate(job.work) || !afterMerges(state.plan).has(job.id))
    return undefined;
  const repositoryOf = (path: string) =>
    branches
      .filter(([top]) => isWithin(realPath(path), top))
      .sort()
      .at(-1);
  const [repository, branch = ""] = repositoryOf(cwd) ?? [];
  const merges = [...ancestorsOf(state.plan, [job])].flatMap((node) => {
    const { job: { work } = job, progress, attempts = [], result } = state.nodes.get(node) ?? {};
    if (progress?.status !== "succeeded" || work.sandbox !== "worktree" || work.merge === "never") return [];
    const merge = result?.evidence?.merge ?? folder.mailbox(attempts.at(-1)?.window ?? "").read("receipt")?.merge;
    return merge && repositoryOf(resolve(workFolderOf(state), work.cwd ?? "."))?.[0] === repository
      ? { ...merge, node }
      : [];
  });
  const hasWorktree = job.work.sandbox === "worktree";
  return repository && merges.length > 0
    ? { repository, branch, merges, hasWorktree, isOwn: repository === into?.worktree }
    : undefined;
}

/** A stop or a crash can come between the end of a task and its exit code. Without this, it would be merged twice. */
function unrecordedReceipt({ attempts }: NodeState, folder: RunFolder): Receipt | undefined {
  const sinceLastResult = attempts.slice(attempts.findLastIndex(({ ended }) => ended?.exit_code === 0) + 1);
  return sinceLastResult.map(({ window }) => folder.mailbox(window).read("receipt")).findLast(Boolean);
}

/** On a run's own branch, a node before this one may have written its `prompt_file`. */
function promptNow(state: RunState, work: Work, texts: NodeTexts): string | undefined {
  if (!state.options.into || work.prompt_file === undefined) return work.prompt;
  const name = texts.plain(work.prompt_file.trim());
  const path = resolve(workFolderOf(state), work.cwd ?? ".", name);
  // An earlier run may have written it, by a node that is up to date now. A later edit in the checkout wins over that.
  const edited = statSync(resolve(state.start.cwd, work.cwd ?? ".", name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const since = Math.min(Date.parse(state.start.timestamp), Math.max(edited, state.options.into.since ?? Infinity));
  if (work.prompt !== name && !isWrittenSince(path, since)) return work.prompt;
  const prompt = orFault(() => readPromptFile(path));
  if (typeof prompt === "string") return prompt;
  texts.fault ??= `Its prompt_file cannot be used. ${prompt.message}`;
  return undefined;
}

/** `workflow` takes the place of the node's command. */
function taskOf(
  state: RunState,
  node: NodeState,
  texts: NodeTexts,
  workflow: readonly string[] | undefined,
  folder: RunFolder,
): Omit<Task, keyof TaskKeys> {
  const { start, options, limits } = state;
  const { id } = node.job;
  const named = withPresetFilled(node.job.work, (text) => texts.plain(text));
  const work = { ...named, prompt: promptNow(state, named, texts) };
  const story = node.job.instance?.story;
  const filled = (name: keyof TaskSettings) => {
    const [value, kind] = [work[name], ATTRIBUTES[name].text];
    if (name === "command" && workflow) return workflow.map(shellQuote).join(" ");
    return kind && typeof value === "string" ? texts[kind](value) : value;
  };
  return {
    ...Object.fromEntries(TASK_SETTINGS.map((name) => [name, filled(name)])),
    ...(story && { prompt: [filled("prompt"), story.text].filter(Boolean).join("\n\n"), title: story.title }),
    ...(work.sandbox !== "worktree" && { review: undefined }),
    mark: isOnce(node.job) ? onceMarkOf(state, node.job) : undefined,
    isMergedBefore: node.attempts.at(-1)?.basis.over !== undefined,
    shell: work.shell,
    args: texts.args,
    stopSeconds: work.stop_timeout,
    name: id,
    home: start.cwd,
    identity: JSON.stringify([start.run_id, id]),
    // Only the run of a requirement has a name.
    mustChange: start.name !== undefined,
    receipt: unrecordedReceipt(node, folder),
    branches: options.branches,
    ownBranch: options.into?.worktree,
    planFiles: [...planFilesOf(state), ...(story?.isShared ? [resolve(start.cwd, work.cwd ?? ".", story.file)] : [])],
    added: variableSources(node.job, start, (text) => texts.plain(text)),
    limits: Object.fromEntries(limits),
    resume: `cd ${shellQuote(start.cwd)} && tea resume --run ${shortId(start.run_id)}`,
  };
}

const ONLY_READS_A_FILE = /^\s*(?:test|\[\[?|cat|grep|ls|stat)\s[^;&|`(\n]*$/;

export class NodeLaunches {
  constructor(
    private readonly state: RunState,
    private readonly folder: RunFolder,
    private readonly environment: Environment,
    private readonly checker: Checker,
    private readonly claims: Claims,
  ) {}

  /** Fills the attempt's mailbox with all that its wrapper reads. */
  prepare(node: NodeState, attempt: AttemptFiles): void {
    const { state } = this;
    const { slot, poolSlot, shares } = requireLiveAttempt(node);
    const [{ mailbox, window }, temp] = [attempt, new TempFolder(attempt.tempFolder)];
    // A teardown has the name, the values and the variables that its set-up had. Only its text is the plan's.
    const target = targetOf(state, node);
    const undone = target?.lease;
    const { cwd, shell, env: envText, dotenv: files } = (undone ?? node).job.work;
    const job = { ...(undone ?? node).job, work: { ...node.job.work, cwd, shell, env: envText, dotenv: files } };
    const kept = undone && temp.keptEnvironmentOf(undone.attempt.window);
    mailbox.create();
    const keys = this.carryOver(node, mailbox);
    const scope = undone ? undoScope(state, undone) : nodeScope(state, job);
    const texts = new NodeTexts(job, scope, mailbox, this.environment, argumentsOf((undone ?? state).options, job));
    const { env, dotenv, fault } = kept ? { env: {}, dotenv: {}, fault: undefined } : this.addedTo(job, texts, undone);
    const added = Object.keys({ ...dotenv, ...env });
    const environment = { ...dotenv, ...this.environment, ...env, ...kept };
    if (job.work.teardown !== undefined && node.lease) temp.keepEnvironmentOf(node.lease.attempt.window, environment);
    const stepsOf = () =>
      shares ? this.standIn(node, shares, mailbox) : this.stepsOf(node, texts, attempt, added, keys);
    const user = target && this.claims.takeBack(target);
    const message = user ? `Run ${user} has set up ${job.id} since, and still uses it` : fault;
    const steps: Step[] = message ? [{ kind: "fail", message }] : stepsOf();
    if (isSetUp(job.work) && !undone && !shares) new LeaseUsers(this.folder, { run: attempt.runId, window }).open();
    if (added.length > 0 || job.work.secrets)
      learnVariables({ ...environment, ...dotenv, ...env }, splitWords(job.work.secrets ?? ""));
    learnVariables(texts.variables);
    followSecretsIn(attempt.log);
    const values = [...texts.values, ...(texts.args ? [['"$@"', texts.args.map(shellQuote).join(" ")] as const] : [])];
    if (values.length > 0 || envText !== undefined || undone)
      mailbox.write("given", maskedData({ cwd: this.cwdOf(job), values, env: Object.entries(env) }));
    const secretsFile = added.length > 0 || kept ? temp.writeEnvironmentOf(window, environment) : undefined;
    const variables = {
      ...(state.options.ask === "never" && unattendedVariables(environment)),
      ...(state.options.into && variablesOn(state.options.into, state.start.cwd, environment, node.job.work)),
      ...exportable(env),
      ...texts.variables,
      ...appsKeys({ env, dotenv }, this.environment, job.work.agent_env),
      ...ledgersFor(state, job, this.folder, mailbox, this.environment),
      TEA_RUN_ID: attempt.runId,
      TEA_NODE: job.id,
      TEA_LABEL: job.label,
      TEA_ATTEMPT: String(node.attempts.length),
      TEA_SLOT: String(slot),
      TEA_POOL_SLOT: String(poolSlot ?? ""),
      TEA_OUTPUT: mailbox.path("output"),
      TEA_MAILBOX: mailbox.folder,
      TEA_MASKS: shareSecrets(state),
      TEA_ASK: state.options.ask,
      TEA_STATE_DIR: this.folder.stateFolder,
      [TAGS_VARIABLE]: tagsWith(tagOf(attempt), this.environment),
    };
    mailbox.write("launch", launchScript({ cwd: this.cwdOf(job), steps, variables, secretsFile }));
  }

  /** Tells the tasks and the runs inside the attempt what they may go on from. */
  private carryOver(node: NodeState, mailbox: Mailbox): TaskKeys {
    const { window } = requireLiveAttempt(node);
    // An attempt whose controller died before it was prepared has no keys.
    const before = node.attempts.slice(0, -1).findLast((each) => this.folder.mailbox(each.window).has("launch"));
    // Steps may be left of a node of the same name, which the plan has lost and gained again.
    if (!before) return { ...FIRST_KEYS, version: window };
    const hasProducts = (job: Job) => hasGenerates(job.work) && !this.checker.missingProduct(job);
    const goesOn = (earlier: typeof before) => goesOnFrom(this.state, node, earlier, hasProducts);
    const unfinished = unfinishedAttempts(node);
    // The command may give a run inside it anything, such as variables. A task's steps notice their own edits.
    const lastBreak = unfinished.findLastIndex((each) => !goesOn(each) || each.work.command !== node.job.work.command);
    mailbox.write(
      "earlier",
      unfinished.map((earlier, index) => ({ window: earlier.window, goesOn: index > lastBreak })),
    );
    const last = this.folder.mailbox(before.window);
    const { version, basis }: TaskKeys = last.read("keys") ?? {
      ...FIRST_KEYS,
      ...JSON.parse(last.read("task.json") ?? "{}"),
    };
    const keys = {
      version: goesOn(before) ? version : window,
      basis: basis + Number(hasLostItsGround(this.state, node, before)),
    };
    mailbox.write("keys", keys);
    return keys;
  }

  private addedTo(
    job: Job,
    texts: NodeTexts,
    undone: Lease | undefined,
  ): AddedVariables & { fault?: string | undefined } {
    try {
      const added = addedVariables(this.environment, job, this.state.start, (text) => texts.plain(text));
      // Nothing that lasts may hold the values of a dotenv file, so once the run has ended they can only be compared.
      const had = undone?.attempt.basis.variable_names;
      const now = undone && variablesBasis(undone.job, added, this.environment).variable_names;
      const changed = had && differing(had, now).find((name) => !(name in added.env) && new Map(had).has(name));
      const fault =
        changed && `${changed} is not what it was when ${job.id} was set up. Put it back, or skip this teardown`;
      return { ...added, fault: texts.fault ?? fault };
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      return { env: {}, dotenv: {}, fault: texts.fault ?? error.message };
    }
  }

  private cwdOf({ work }: Job): string {
    return resolve(workFolderOf(this.state), work.cwd ?? ".");
  }

  private stepsOf(
    node: NodeState,
    texts: NodeTexts,
    attempt: AttemptFiles,
    added: readonly string[],
    keys: TaskKeys,
  ): Step[] {
    const { mailbox } = attempt;
    const { when, approve, tty, service, ready } = node.job.work;
    const wired = (command: string[]) => (tty === false ? withoutTerminal(command) : command);
    const check = branchCheckOf(this.state, node, this.cwdOf(node.job), this.folder);
    const { before, after } = check ? branchCheckCommands(check, mailbox) : {};
    const steps: Step[] = before ? [{ kind: "run", command: before }] : [];
    if (when !== undefined) {
      const command = wired(texts.script("when", when));
      if (texts.fault) return [{ kind: "fail", message: texts.fault }];
      if (!this.hasMetCondition(node)) steps.push({ kind: "condition", command });
    }
    if (approve !== undefined && !node.isApproved)
      steps.push({ kind: "run", command: [...thisTea(), "ask", mailbox.write("gate", texts.plain(approve))] });
    const command = this.commandOf(node, texts, mailbox, keys);
    const test = service && ready !== undefined ? texts.script("ready-test", ready) : undefined;
    const probe = (moment: string) => test && [...thisTea(), "probe", "--", moment, mailbox.folder, ...test];
    if (test && !this.hasServed(node)) steps.push({ kind: "run", command: probe("before") ?? [] });
    if (service) steps.push({ kind: "serve", probe: probe("after") });
    // A false condition comes first, since it may be why the output is missing. Nobody is asked in vain, though.
    if (texts.fault)
      return [...steps.filter(({ kind }) => kind === "condition"), { kind: "fail", message: texts.fault }];
    if (command) steps.push({ kind: "run", command: this.placed(node.job, wired(command), attempt, added) });
    return after && !service ? [...steps, { kind: "run", command: after }] : steps;
  }

  private standIn({ job }: NodeState, origin: Origin, mailbox: Mailbox): Step[] {
    const theirs = new RunStore(this.folder.stateFolder).folderOf(origin.run).mailbox(origin.window);
    mailbox.write("output", theirs.read("output") ?? "");
    const run: Step = { kind: "run", command: standInFor(origin, this.folder) };
    return job.work.service ? [{ kind: "serve", probe: undefined }, run] : [run];
  }

  /** A file that `ready` finds at once may be left of the service's own earlier start. A server that answers is not. */
  private hasServed({ job, attempts }: NodeState): boolean {
    const hasBegun = ({ isReady, window }: Attempt) => isReady || this.folder.mailbox(window).has("unready");
    const isRestart = this.state.options.watch?.served.includes(job.id) || attempts.some(hasBegun);
    return isRestart && ONLY_READS_A_FILE.test(job.work.ready ?? "");
  }

  private placed(job: Job, command: string[], files: AttemptFiles, added: readonly string[]): readonly string[] {
    const { work } = job;
    const placement = { files, work, cwd: this.cwdOf(job), environment: this.environment, added };
    return executorFor(work, this.state.options.executor).wrap(command, placement);
  }

  /** A node that has started is not tested again: what it left half done could turn its failure into a skip. */
  private hasMetCondition(node: NodeState): boolean {
    return unfinishedAttempts(node).some(
      (each) =>
        this.folder.mailbox(each.window).has("met") && !wasHeldAtGate(each) && hasSameCondition(this.state, node, each),
    );
  }

  private commandOf(node: NodeState, texts: NodeTexts, mailbox: Mailbox, keys: TaskKeys): string[] | undefined {
    const { work } = requireLiveAttempt(node);
    if (isOnlyAGate(work)) return undefined;
    const workflow = isTeardown(node.job) || work.service ? undefined : this.workflowOf(node.job, mailbox);
    if (!runsTask(work)) return workflow ?? texts.script("command", work.command ?? "");
    const task = { ...taskOf(this.state, node, texts, workflow, this.folder), ...keys };
    return [...thisTea(), "node-task", mailbox.write("task.json", JSON.stringify(task))];
  }

  private workflowOf(job: Job, mailbox: Mailbox): string[] | undefined {
    const { workflow } = this.state.options;
    if (!workflow) return undefined;
    const json = workflowInput(job.label, { ...inputOf(this.state.options), ...itemValuesOf(job) });
    return workflowCommand(workflow, isTooLong(json) ? `@${mailbox.write("input.json", json)}` : json, thisTea());
  }
}
