// The commands of `tea req`.

import { BLOCKER_TYPES, DEPENDENCY_TYPES, FAILURE_TYPES, LEVELS, STATES, TYPES } from "../../requirement/machine.ts";
import { attributeOption } from "./attribute-options.ts";
import { choice, type Definition, option } from "./definition.ts";
import { countFrom, duration, nonEmpty, repeated } from "./option-values.ts";
import { ask, inputOptions, logs, outputOptions, serverOptions } from "./run-options.ts";
import { AGENT_SETTINGS, noConfine } from "./task-commands.ts";

const reason = () => option("--reason <text>", "why; it goes into the record");
const json = () => option("--json", "print JSON");
const moves = () => import("../commands/req/move.ts");
const shows = () => import("../commands/req/show.ts");

const COMMANDS: readonly Definition[] = [
  {
    usage: "init [name]",
    summary: "Start a requirement, and print its folder",
    options: () => [
      choice("--type <type>", "its kind (default: feature)", TYPES),
      choice("--level <level>", "L1 has no analysis, design or delivery (default: L2)", LEVELS),
      option("--test <shell>", "its test command", nonEmpty),
      option("--from <path>", "take the documents and the last good state of a failed requirement", nonEmpty),
    ],
    examples: ["tea req init user-auth --test 'npm test'"],
    load: async () => (await import("../commands/req/init.ts")).init,
  },
  {
    usage: "status",
    summary: "Show its path through the states, and its progress",
    options: () => [option("--history", "list every state and hold that it has been in"), json()],
    examples: ["tea req status --history"],
    load: async () => (await shows()).status,
  },
  {
    usage: "list",
    summary: "List the requirements",
    options: () => [json()],
    examples: ["tea req list"],
    load: async () => (await shows()).list,
  },
  {
    usage: "advance",
    summary: "Go to the next state, if its guard allows",
    options: () => [
      choice("--to <state>", "go to this state", STATES),
      option("--validate", "only try the guard and the validate hooks; change nothing"),
      option("--force", "skip the guard; it shows in the history"),
      reason(),
    ],
    examples: ["tea req advance", "tea req advance --validate --to TESTING"],
    load: async () => (await moves()).advance,
  },
  {
    usage: "approve",
    summary: "Approve design.md as it reads now",
    options: () => [option("--by <name>", "who approves it"), reason()],
    examples: ["tea req approve"],
    load: async () => (await moves()).approve,
  },
  {
    usage: "block",
    summary: "Mark it as unable to go on",
    options: () => [
      reason(),
      choice("--type <type>", "the kind of blocker", BLOCKER_TYPES).default("unknown"),
      option("--task <id>", "the task that is affected"),
      option("--action <text>", "a suggested action; repeatable", repeated),
    ],
    examples: ["tea req block --reason 'The API has no sandbox' --type external"],
    load: async () => (await moves()).block,
  },
  {
    usage: "wait",
    summary: "Mark it as waiting for something",
    options: () => [
      reason(),
      choice("--type <type>", "what it waits for", DEPENDENCY_TYPES),
      option("--until <time>", "when that is expected"),
      option("--contact <who>", "whom to ask"),
    ],
    examples: ["tea req wait --reason 'Design review' --type review"],
    load: async () => (await moves()).wait,
  },
  {
    usage: "pause",
    summary: "Set it aside",
    options: () => [reason()],
    examples: ["tea req pause"],
    load: async () => (await moves()).pause,
  },
  {
    usage: "resume",
    summary: "Return from BLOCKED, WAITING or PAUSED",
    options: () => [reason()],
    examples: ["tea req resume"],
    load: async () => (await moves()).resume,
  },
  {
    usage: "fail",
    summary: "End it as failed, for good",
    options: () => [
      reason(),
      choice("--type <type>", "the kind of failure", FAILURE_TYPES).default("unrecoverable_error"),
      option("--code <code>", "the error's code"),
      option("--message <text>", "the error's message"),
      option("--recovery <text>", "a way to recover; repeatable", repeated),
    ],
    examples: ["tea req fail --reason 'No longer wanted' --type user_cancelled"],
    load: async () => (await moves()).fail,
  },
  {
    usage: "run",
    summary: "Run its plan.dot, or else its unticked tasks, or carry that run on",
    options: () => [
      ...AGENT_SETTINGS.map(attributeOption),
      noConfine(),
      option("--into <branch>", "as for tea run", nonEmpty),
      option("-n, --dry-run", "show what would run, and run nothing"),
      option("--fresh", "start a new run, and keep nothing of the last one"),
      option("-j, --max-parallel <n>", "how many nodes run at once", countFrom(1)),
      choice("--schedule <mode>", "as for tea run", ["phases", "eager"]),
      option("--timeout <duration>", "the time limit of each node without its own", duration),
      ...inputOptions(),
      ask(),
      logs(),
      ...serverOptions(),
      ...outputOptions(),
    ],
    examples: ["tea req run --agent claude"],
    load: async () => (await import("../commands/req/run.ts")).run,
  },
  {
    usage: "report",
    summary: "Write the delivery report",
    examples: ["tea req report"],
    load: async () => (await shows()).report,
  },
];

export const REQ_COMMAND: Definition = {
  usage: "req",
  topic: "tasks",
  summary: "Take a requirement through its states, from INIT to DONE",
  examples: ["tea req init user-auth", "tea req advance"],
  commands: COMMANDS.map((command) => ({
    ...command,
    options: () => [
      ...(command.options?.() ?? []),
      option(
        "-r, --root <dir>",
        "the project (default: the nearest with .trae/workflow, else this directory)",
        nonEmpty,
      ),
      option("-p, --path <path>", "the requirement's folder or id (default: the one that is unfinished)", nonEmpty),
    ],
  })),
};
