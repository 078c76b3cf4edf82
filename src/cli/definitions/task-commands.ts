// The commands of verified tasks.
import { SANDBOXES, STRATEGIES } from "../../plan/attributes/task-settings.ts";
import { choice, type Definition, option } from "./definition.ts";
import { countFrom, nonEmpty } from "./option-values.ts";

export const agentOptions = () => [
  choice("--strategy <name>", "the order of the steps (default: classic, with --test)", STRATEGIES),
  option("--max-fixes <n>", "fixes before a person is asked (default: 3)", countFrom(0)),
  option("--agent <shell>", "does each step that was not given, from a prompt on its stdin", nonEmpty),
  choice("--sandbox <kind>", "work in a git worktree, and merge on success", SANDBOXES),
];

export const TASK_COMMANDS: readonly Definition[] = [
  {
    usage: "task",
    summary: "Do one piece of work, test it, and fix it until the test passes",
    options: [
      ...agentOptions(),
      option("--command <shell>", "the step that implements it", nonEmpty),
      option("--test <shell>", "the test that decides", nonEmpty),
      option("--write-test <shell>", "the step that writes the test", nonEmpty),
      option("--fix <shell>", "the step after a failing test; it gets TEA_FAILURE_LOG and TEA_FIX_ATTEMPT", nonEmpty),
      option("--prompt <text>", "the task, in words for the agent", nonEmpty),
      choice("--ask <mode>", "never takes the safe answer at once, as does having no terminal", ["wait", "never"]),
      option("--restart", "also do the steps that an earlier try finished"),
    ],
    examples: [
      "tea task --command ./implement.sh --test 'npm test' --fix ./fix.sh",
      "tea task --strategy tdd --agent 'claude -p' --prompt 'Add login throttling' --test 'npm test'",
    ],
    load: async () => (await import("../commands/task.ts")).task,
  },
  {
    usage: "node-task <file>",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../commands/task.ts")).nodeTask,
  },
  {
    usage: "debug [file]",
    summary: "Open a handoff in a debugger, then run its test",
    options: [
      option("--debugger <shell>", "it gets the handoff on stdin (default: the task's agent, else a shell)", nonEmpty),
    ],
    examples: ["tea debug", "tea debug --debugger claude"],
    load: async () => (await import("../commands/debug.ts")).debug,
  },
];
