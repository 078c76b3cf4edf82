// The commands of verified tasks.

import { TASK_SETTINGS, type TaskSettings } from "../../plan/attributes/table.ts";
import { FOR_PRESETS, WORKTREE_SETTINGS } from "../../plan/attributes/task-settings.ts";
import { attributeOption } from "./attribute-options.ts";
import { choice, type Definition, option } from "./definition.ts";
import { nonEmpty } from "./option-values.ts";

/** Those that `tea req run` takes too. */
export const AGENT_SETTINGS: readonly (keyof TaskSettings)[] = [
  "strategy",
  "max_fixes",
  "agent",
  "sandbox",
  "allow_empty",
  ...WORKTREE_SETTINGS,
  "protect",
  "test_changes",
  ...FOR_PRESETS,
  "stall",
  "review",
  "review_prompt",
  "review_model",
  "max_reviews",
];

export const noConfine = () => option("--no-confine", "the same as --confine no");

export const TASK_COMMANDS: readonly Definition[] = [
  {
    usage: "task",
    topic: "tasks",
    summary: "Do one piece of work, test it, and fix it until the test passes",
    options: () => [
      ...[...new Set([...AGENT_SETTINGS, ...TASK_SETTINGS])].map(attributeOption),
      noConfine(),
      choice(
        "--ask <mode>",
        "whether a question waits for a person, or gets its safe answer at once (default: wait on a terminal)",
        ["wait", "never"],
      ),
      option("--restart", "also do the steps that an earlier try finished"),
    ],
    examples: [
      "tea task --command ./implement.sh --test 'npm test' --fix ./fix.sh",
      "tea task --strategy tdd --agent claude --prompt 'Add login throttling' --test 'npm test'",
    ],
    load: async () => (await import("../commands/task/task.ts")).task,
  },
  {
    usage: "undo <node>",
    topic: "tasks",
    summary: "Revert the merge of a task with once, as a tested commit",
    options: () => [
      option("--with-dependents", "also revert the merged tasks that rest on it"),
      option("--run <id>", "the run whose plan, values and branch count (default: the latest)", nonEmpty),
      option("--plan <file>", "the plan that has it (default: that of the latest run, else plan.dot)", nonEmpty),
      option("--into <branch>", "the branch that has its merge (default: that of the run or the plan)", nonEmpty),
    ],
    examples: ["tea undo 'stories[3]'"],
    load: async () => (await import("../commands/task/undo.ts")).undo,
  },
  {
    usage: "node-task <file>",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../commands/task/task.ts")).nodeTask,
  },
  {
    usage: "on-branch <file> <moment>",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../commands/task/task.ts")).onBranch,
  },
  {
    usage: "settle-merge <folder>",
    summary: "",
    hidden: true,
    examples: [],
    load: async () => (await import("../commands/task/task.ts")).settleMerge,
  },
  {
    usage: "debug [file]",
    topic: "tasks",
    summary: "Open a handoff in a debugger, then run its test",
    options: () => [
      option("--debugger <shell>", "it gets the handoff on stdin (default: the task's agent, else a shell)", nonEmpty),
    ],
    examples: ["tea debug", "tea debug --debugger claude"],
    load: async () => (await import("../commands/task/debug.ts")).debug,
  },
];
