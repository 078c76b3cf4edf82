// Every command and its options.
import { DEFAULT_OPTIONS } from "../run/state.ts";
import { type Definition, group, option } from "./definition.ts";
import { countFrom, duration, interval, nonEmpty, socketName } from "./option-values.ts";

const runId = () => option("--run <id>", "the run, by a unique prefix of its id (default: the latest)", nonEmpty);
const dotInput = () => option("--dot-input <json>", "values for {{ placeholders }}: a JSON object, or @file");

const planOptions = group("Plans", [
  option("--from-dot <plan>", "the DOT plan to run; - reads stdin", nonEmpty),
  option("-j, --dot-max-parallel <n>", "how many nodes run at once", countFrom(1)).default(
    DEFAULT_OPTIONS.max_parallel,
  ),
  option("--dot-stop-on-failure", "finish the phase with a failure and skip the later ones (the default)"),
  option("--no-dot-stop-on-failure", "run every node, even after a failed dependency"),
  option("--dot-timeout <duration>", "for each node without its own; 0 is none", duration).default(
    DEFAULT_OPTIONS.timeout,
  ),
  dotInput(),
  option("--dot-dry-run", "print the phases and commands, and run nothing"),
  option("--json", "print the dry run as JSON"),
  option("--dot-start-wave <n>", "skip the phases before this one", countFrom(1)),
  option("--dot-start-step <m>", "skip the nodes before this one, in the first phase that runs", countFrom(1)),
  option("--dot-start-from <node>", "start at this node's phase and step").conflicts(["dotStartWave", "dotStartStep"]),
]);

const tmuxOptions = group("tmux", [
  option("--dot-session <name>", "the tmux session", nonEmpty).default("tea-dot"),
  option("--dot-socket <name>", "use a separate tmux server, as tmux -L does", socketName),
  option("--dot-keep-windows <which>", "leave finished windows open")
    .choices(["none", "failed", "all"])
    .default("none"),
  option("--dot-poll-interval <duration>", "the backstop poll", interval).default(DEFAULT_OPTIONS.poll_interval),
  option("--dot-tmpdir <dir>", "where the private temp folder goes (default: the system's)", nonEmpty),
]);

const outputOptions = () =>
  group("Output", [
    option("-s, --stream", "print events as NDJSON on stdout"),
    option("-o, --output <file>", "write the result as JSON", nonEmpty),
    option("-q, --quiet", "print errors only"),
  ]);

export const COMMANDS: readonly Definition[] = [
  {
    usage: "run [file]",
    summary: "Run a DOT plan, each node in its own tmux window",
    options: [...planOptions, ...tmuxOptions, ...outputOptions()],
    examples: ["tea run --from-dot plan.dot -j 4", "tea run plan.dot --dot-dry-run"],
    load: async () => (await import("./run.ts")).run,
  },
  {
    usage: "validate <file>",
    summary: "Report every fault of a plan, and run nothing",
    options: [dotInput()],
    examples: ["tea validate plan.dot"],
    load: async () => (await import("./validate.ts")).validate,
  },
  {
    usage: "attach [node]",
    summary: "Go to a node's live window, also from inside tmux",
    options: [runId()],
    examples: ["tea attach", "tea attach build"],
    load: async () => (await import("./attach.ts")).attach,
  },
  {
    usage: "logs <node>",
    summary: "Print a node's output",
    options: [
      runId(),
      option("--attempt <n>", "an earlier attempt (default: the last)", countFrom(1)),
      option("--raw", "the bytes as the terminal got them, with escape codes and CRLF"),
    ],
    examples: ["tea logs build"],
    load: async () => (await import("./logs.ts")).logs,
  },
];
