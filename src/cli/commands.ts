// Every command and its options.
import { type Definition, option } from "./definition.ts";
import { countFrom, nonEmpty } from "./option-values.ts";
import { dotInput, RUN_OPTIONS } from "./run-options.ts";

const runId = () => option("--run <id>", "the run, by a unique prefix of its id (default: the latest)", nonEmpty);

export const COMMANDS: readonly Definition[] = [
  {
    usage: "run [file]",
    summary: "Run a DOT plan, each node in its own tmux window, or a YAML workflow",
    options: RUN_OPTIONS,
    examples: [
      "tea run --from-dot plan.dot -j 4",
      "tea run plan.dot --dot-dry-run",
      `tea run review.yaml --input '{"arg": "1.2"}' --fail-on-state status=rejected`,
    ],
    load: async () => (await import("./run.ts")).run,
  },
  {
    usage: "validate <file>",
    summary: "Report every fault of a plan or workflow, and run nothing",
    options: [
      dotInput(),
      option("--dot-workflow <file>", "check the plan as it would run with this workflow", nonEmpty),
    ],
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
