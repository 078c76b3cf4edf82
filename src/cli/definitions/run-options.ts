// The options of `tea run`.

import { EXECUTORS } from "../../plan/attributes/table.ts";
import { budget } from "../../plan/attributes/value-types.ts";
import { DEFAULT_OPTIONS, DEFAULT_SESSION } from "../../run/model/state.ts";
import { LOG_MODES } from "../../text/log-modes.ts";
import { checkedBy } from "./attribute-options.ts";
import { choice, group, option } from "./definition.ts";
import {
  assignments,
  commandWords,
  countFrom,
  duration,
  exitConditions,
  interval,
  nonEmpty,
  repeated,
  socketName,
} from "./option-values.ts";

export const runId = () =>
  option("--run <id>", "the run, by a unique prefix of its id (default: the latest)", nonEmpty);

export const inputOptions = () => [
  option("--set <key=value>", "one value for {{ placeholders }}; repeatable", assignments),
  option("-i, --input <json>", "all values at once: a JSON object, @file.json, @file.yaml, or - for stdin"),
];

export const detach = () => option("--detach", "run in the background, and print the run id").conflicts("stream");

export const ask = () =>
  choice(
    "--ask <mode>",
    "whether a question waits for a person, or gets its safe answer at once (default: wait on a terminal or with --detach)",
    ["wait", "never"],
  );

export const logs = () =>
  choice(
    "--logs <mode>",
    "print each line, each whole log, those of failures, or none (default: group in CI)",
    LOG_MODES,
  ).conflicts("detach");

export const agentRunOptions = () => [
  option("--budget <amount>", "what all agents together may spend before a person is asked, or none", (text) =>
    /^none$/i.test(text) ? "none" : checkedBy(budget)(text),
  ),
  option("--notify <shell>", "runs when a node needs a person or fails, and when the run ends", nonEmpty),
];

export const keepGoing = () =>
  option("-k, --keep-going", "skip only the descendants of a failed node").conflicts("stopOnFailure");

export const stopOptions = () => [
  option("--stop-on-failure", "finish the phase with a failure and skip the later ones (the default)"),
  option("--no-stop-on-failure", "run every node, even after a failed dependency"),
];

export const skip = () => option("--skip <node>", "leave this node out; its dependents run; repeatable", repeated);

export const fresh = () => option("--fresh", "also run the nodes whose sources have not changed");

export const schedule = () =>
  choice("--schedule <mode>", "phase by phase (the default), or each node as soon as its dependencies are done", [
    "phases",
    "eager",
  ]);

// What the graph can set has no default here, which would pass for the user's word.
const commonOptions = group("Common", [
  option(
    "-j, --max-parallel <n>",
    `how many nodes run at once (default: ${DEFAULT_OPTIONS.max_parallel})`,
    countFrom(1),
  ),
  option("-n, --dry-run", "print the phases and commands, and run nothing"),
  keepGoing(),
  skip(),
  schedule(),
  logs(),
  detach(),
]);

const valueOptions = group("Common", inputOptions());

const planOptions = [
  ...group("What runs", [
    option("--from-dot <plan>", "the DOT plan to run, whatever its name; - reads stdin", nonEmpty),
    option("--only <node>", "run this node and its ancestors, as naming it does; repeatable", repeated),
    option("--all", "run every node but the manual ones, whatever the graph's default says"),
    fresh(),
    option("--redo <node>", "do this task again, although it has once and is merged; repeatable", repeated),
    option("--start-from <node>", "start at this node's phase and step").conflicts(["startWave", "startStep"]),
    option("--start-wave <n>", "skip the phases before this one", countFrom(1)),
    option("--start-step <m>", "skip the nodes before this one, in the first phase that runs", countFrom(1)),
    option("--workflow <file>", "run this workflow in every node, with its label as state.arg", nonEmpty),
    option("--exec <command>", "the program that runs --workflow (default: this tea)", commandWords),
  ]),
  ...group("How it runs", [
    ...stopOptions(),
    option(
      "--into <branch>",
      "merge tasks into this branch, run all else in a worktree of it, and leave the checkout alone",
      nonEmpty,
    ),
    option("--base <ref>", "where the run's own branch starts, if it is not there (default: HEAD)", nonEmpty),
    option(
      "--timeout <duration>",
      "the time limit of each node without its own, in seconds or as 10m; 0 is none",
      duration,
    ).default(DEFAULT_OPTIONS.timeout),
    choice("--executor <where>", "where each node without its own executor runs", EXECUTORS).default(
      DEFAULT_OPTIONS.executor,
    ),
    ask(),
    ...agentRunOptions(),
    option("--watch", "after the run, wait for a change of sources or of the plan, and run what it affects").conflicts([
      "detach",
      "dryRun",
    ]),
    option("--force", "start beside a live run of the same nodes, and share nothing with it"),
  ]),
];

const jsonOption = group("Output", [option("--json", "print the dry run as JSON")]);

export const serverOptions = () => [
  option("--session <name>", "the tmux session", nonEmpty).default(DEFAULT_SESSION),
  option("--socket <name>", "use a separate tmux server, as tmux -L does", socketName),
];

const tmuxOptions = group("tmux", [
  ...serverOptions(),
  choice("--keep-windows <which>", "leave finished windows open", ["none", "failed", "all"]).default("none"),
  option(
    "--poll-interval <duration>",
    "how often to look for an ended node, in case its signal was missed",
    interval,
  ).default(DEFAULT_OPTIONS.poll_interval),
  option("--tmpdir <dir>", "where the private temp folder goes (default: the system's)", nonEmpty),
]);

const workflowOptions = group("Workflows", [
  option("-g, --show-graph", "print the graph with each node's progress").conflicts("stream"),
  option("--max-steps <n>", "stop a workflow that runs more nodes than this", countFrom(1)).default(10_000),
]);

/** Each of these would have no effect on the other kind of file. */
export const ONLY_FOR = {
  plan: [...commonOptions, ...planOptions, ...jsonOption, ...tmuxOptions],
  workflow: workflowOptions,
};

const sharedOptions = group("Workflows", [
  option(
    "--fail-on-state <key=value>",
    "exit 1 when a workflow's final state has this value; repeatable",
    exitConditions,
  ),
  option("--input-timeout <seconds>", "accepted for existing scripts; it has no effect", duration),
  option("-v, --verbose", "accepted for existing scripts; it has no effect"),
]);

export const outputOptions = () =>
  group("Output", [
    option("-s, --stream", "print events as NDJSON on stdout"),
    option("-o, --output <file>", "write the result, or a workflow's final state, as JSON", nonEmpty),
    option("-q, --quiet", "print only errors, and warnings that may change what runs"),
  ]);

export const RUN_OPTIONS = [
  ...commonOptions,
  ...valueOptions,
  ...planOptions,
  ...outputOptions(),
  ...jsonOption,
  ...tmuxOptions,
  ...workflowOptions,
  ...sharedOptions,
];
