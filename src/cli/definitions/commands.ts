// Every command and its options.

import { type Definition, option } from "./definition.ts";
import { commandWords, countFrom, duration, nonEmpty, repeated } from "./option-values.ts";
import { REQ_COMMAND } from "./req-commands.ts";
import {
  agentRunOptions,
  ask,
  detach,
  fresh,
  inputOptions,
  keepGoing,
  logs,
  outputOptions,
  RUN_OPTIONS,
  runId,
  schedule,
  skip,
  stopOptions,
} from "./run-options.ts";
import { TASK_COMMANDS } from "./task-commands.ts";
import { VIEW_COMMANDS } from "./view-commands.ts";

// The commands that steer a live run.

const steer = () => import("../commands/steer.ts");
const fromAnotherMachine = () => option("--force", "go on although nodes may still run on another machine");

const STEER_COMMANDS: readonly Definition[] = [
  {
    usage: "retry <node>",
    topic: "steering",
    summary: "Start a node anew, with its attributes read again",
    options: () => [runId(), fromAnotherMachine()],
    examples: ["tea retry build"],
    load: async () => (await steer()).retry,
  },
  {
    usage: "skip <node>",
    topic: "steering",
    summary: "Leave out a pending, waiting or failed node, and let its dependents run",
    options: () => [runId(), fromAnotherMachine()],
    examples: ["tea skip lint"],
    load: async () => (await steer()).skip,
  },
  {
    usage: "pause",
    topic: "steering",
    summary: "Start nothing more until tea resume",
    options: () => [runId()],
    examples: ["tea pause"],
    load: async () => (await steer()).pauseRun,
  },
];

const json = () => option("--json", "print JSON");
export const COMMANDS: readonly Definition[] = [
  {
    usage: "run [file] [node...]",
    topic: "plans",
    summary: "Run a DOT plan (by default plan.dot), each node in its own tmux window, or a YAML workflow",
    options: () => RUN_OPTIONS,
    examples: [
      "tea run",
      "tea run test --skip lint --set target=staging",
      "tea run test -- --grep login",
      "tea run release.dot -j 4",
      "tea run plan.dot --dry-run",
      `tea run review.yaml --input '{"arg": "1.2"}' --fail-on-state status=rejected`,
    ],
    load: async () => (await import("../commands/run.ts")).run,
  },
  {
    usage: "list [plan]",
    topic: "plans",
    summary: "List a plan's nodes, with their descriptions and needs",
    options: () => [json(), ...inputOptions()],
    examples: ["tea list", "tea list release.dot --json"],
    load: async () => (await import("../commands/validate.ts")).list,
  },
  {
    usage: "init",
    topic: "plans",
    summary: "Write a starter plan.dot",
    options: () => [
      option(
        "--backlog <path>",
        "write a plan that has agents do and review the stories in this file, folder or glob",
        nonEmpty,
      ),
      option("--goal <text>", "write such a plan, in which an agent first writes the stories for this goal", nonEmpty),
      option("--skill", "write the guide for coding agents as a skill, under .claude and .agents"),
    ],
    examples: ["tea init && tea run", "tea init --backlog stories && tea run"],
    load: async () => (await import("../commands/init.ts")).init,
  },
  {
    usage: "validate [file]",
    topic: "plans",
    summary: "Report every fault of a plan or workflow, and run nothing",
    options: () => [
      ...inputOptions(),
      option("--workflow <file>", "check the plan as it would run with this workflow", nonEmpty),
      option("--exec <command>", "another program will run --workflow, so leave that unchecked", commandWords),
    ],
    examples: ["tea validate plan.dot"],
    load: async () => (await import("../commands/validate.ts")).validate,
  },
  {
    usage: "doctor [plan]",
    topic: "plans",
    summary: "Check tmux, git and the coding agents, with a remedy for each fault",
    options: inputOptions,
    examples: ["tea doctor", "tea doctor plan.dot"],
    load: async () => (await import("../commands/doctor.ts")).doctor,
  },
  {
    usage: "resume",
    topic: "steering",
    summary: "Carry on a run that failed, was cancelled or lost its controller",
    options: () => [
      runId(),
      option("--from <node>", "also run this node and its descendants again; repeatable", repeated),
      option("-n, --dry-run", "say what would be kept and what would run"),
      option("-j, --max-parallel <n>", "change how many nodes run at once", countFrom(1)),
      option("--timeout <duration>", "change the timeout of nodes without their own", duration),
      skip(),
      fresh(),
      keepGoing(),
      ...stopOptions(),
      schedule(),
      ...inputOptions(),
      ask(),
      logs(),
      ...agentRunOptions(),
      detach(),
      option(
        "--force",
        "go on beside another live run of the plan, or although nodes may still run on another machine",
      ),
      ...outputOptions(),
    ],
    examples: ["tea resume", "tea resume --from build --dry-run"],
    load: async () => (await import("../commands/resume.ts")).resume,
  },
  {
    usage: "take-over <run> <pid>",
    topic: "steering",
    summary: "",
    hidden: true,
    options: outputOptions,
    examples: [],
    load: async () => (await import("../commands/resume.ts")).takeOverDetached,
  },
  {
    usage: "status",
    topic: "seeing",
    summary: "Show a run and the state of its nodes",
    options: () => [
      runId(),
      json(),
      option("--wait", "wait for the run to end, and exit with its exit code"),
      option("--all", "list every node of a large run"),
    ],
    examples: ["tea status", "tea status --wait --json"],
    load: async () => (await import("../commands/status.ts")).status,
  },
  {
    usage: "runs",
    topic: "seeing",
    summary: "List the stored runs, newest first",
    options: () => [json()],
    examples: ["tea runs"],
    load: async () => (await import("../commands/status.ts")).runs,
  },
  {
    usage: "answer <node> <choice>",
    topic: "steering",
    summary: "Answer a waiting node: approve, reject, retry or handoff",
    options: () => [runId(), option("--note <text>", "words for the node's agent", nonEmpty)],
    examples: ["tea answer deploy approve", "tea answer login reject --note 'Keep the old API'"],
    load: async () => (await import("../commands/steer.ts")).answer,
  },
  {
    usage: "say <node> <text...>",
    topic: "steering",
    summary: "Give a running agent a message",
    options: () => [runId()],
    examples: ["tea say login 'Use the rate limiter in lib/'"],
    load: async () => (await import("../commands/steer.ts")).sayToAgent,
  },
  {
    usage: "ask <file>",
    topic: "steering",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../commands/steer.ts")).askAtGate,
  },
  {
    usage: "probe <moment> <mailbox> <test...>",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../../mailbox/ready-probe.ts")).probe,
  },
  {
    usage: "cancel [node]",
    topic: "steering",
    summary: "Stop a run or one node, with all that it started",
    options: () => [runId(), fromAnotherMachine()],
    examples: ["tea cancel", "tea cancel build"],
    load: async () => (await import("../commands/cancel.ts")).cancel,
  },
  {
    usage: "clean",
    topic: "steering",
    summary: "Remove leftover temp folders and windows, and old runs; never a live run's",
    options: () => [
      option("--older-than <duration>", "remove runs that ended this long ago", duration),
      option("--keep <n>", "remove all but the newest n runs", countFrom(0)),
      option("--worktrees", "also remove the worktrees of tasks that no live run has, and keep their work on branches"),
      option("-n, --dry-run", "say what would be removed"),
    ],
    examples: ["tea clean --older-than 30d", "tea clean --keep 10"],
    load: async () => (await import("../commands/clean.ts")).clean,
  },
  ...STEER_COMMANDS,
  ...VIEW_COMMANDS,
  ...TASK_COMMANDS,
  REQ_COMMAND,
  {
    usage: "completion <shell>",
    summary: "Print the completion script for bash, zsh or fish",
    examples: ['eval "$(tea completion bash)"', "tea completion fish | source"],
    load: async () => (await import("../commands/completion.ts")).completion,
  },
  {
    usage: "complete [words...]",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../commands/completion-candidates.ts")).complete,
  },
];
