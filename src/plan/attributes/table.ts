// Every attribute of a node, in one row each. Types, the journal's schema, options and hints all derive from it.

import { PERMISSIONS, PRESETS } from "../../text/presets.ts";
import { axes } from "../foreach/axes.ts";
import {
  budget,
  count,
  duration,
  globs,
  oneOf,
  pattern,
  poolName,
  signalName,
  slotCount,
  text,
  type ValueType,
  words,
  yesOrNo,
} from "./value-types.ts";
import { fileGlobs, variableNames, variables } from "./word-lists.ts";

export const EXECUTORS = ["local", "slurm"] as const;

export interface AttributeRow {
  readonly type: ValueType<unknown>;
  /** Placeholders work in it: as variables where a shell reads it, and else as plain text. */
  readonly text?: "shell" | "plain";
  /** It only says when, where or for how long a node may run, so changing it does not undo a success. */
  readonly keepsSuccess?: true;
  /** Written on a node, it says that the node is meant to run, whatever its shape. */
  readonly isWork?: true;
  /** It is a setting of a verified task, and an option of `tea task` whose value has this name in the help. */
  readonly taskOption?: string;
  readonly help: string;
}

/** The order of the texts is a part of the keys under which durations are cached. */
const TABLE = {
  command: { type: text, text: "shell", isWork: true, taskOption: "shell", help: "the shell text that does the work" },
  timeout: { type: duration, keepsSuccess: true, help: "how long an attempt may run; 0 is no limit" },
  cwd: { type: text, help: "where it runs, relative to where the run started" },
  plan: { type: text, isWork: true, help: "another plan's file, whose nodes run in its place" },
  shell: {
    type: words("a program with its arguments", 'Name a program and close every quote, as in shell="bash -e".'),
    help: "the program that gets the command's file",
  },
  retries: { type: count, keepsSuccess: true, help: "further attempts after a failure" },
  retry_delay: { type: duration, keepsSuccess: true, help: "the wait before the first retry; it doubles each time" },
  pool: { type: poolName, keepsSuccess: true, help: "the pool in which it takes a place" },
  estimate: { type: duration, keepsSuccess: true, help: "its expected duration, until there is history" },
  when: { type: text, text: "shell", help: "a test; exit 1 skips the node" },
  allow_failure: { type: yesOrNo, keepsSuccess: true, help: "its failure does not fail the run" },
  always: { type: yesOrNo, keepsSuccess: true, help: "it also runs after a failure has stopped the run" },
  approve: { type: text, text: "plain", isWork: true, help: "a question that a person answers before it runs" },
  strategy: {
    type: oneOf(["tdd", "classic", "manual"]),
    isWork: true,
    taskOption: "name",
    help: "the order of a task's steps (default: classic, if there is a test)",
  },
  test: {
    type: text,
    text: "shell",
    isWork: true,
    taskOption: "shell",
    help: "the test that must pass before the task is done",
  },
  write_test: { type: text, text: "shell", isWork: true, taskOption: "shell", help: "the step that writes the test" },
  fix: {
    type: text,
    text: "shell",
    isWork: true,
    taskOption: "shell",
    help: "the step after a failing test; it gets TEA_FAILURE_LOG and TEA_FIX_ATTEMPT",
  },
  max_fixes: {
    type: count,
    keepsSuccess: true,
    isWork: true,
    taskOption: "n",
    help: "fixes before a person is asked (default: 3)",
  },
  agent: {
    type: text,
    text: "shell",
    isWork: true,
    taskOption: "shell",
    help: "claude, codex, gemini, opencode, or a shell command that reads a prompt on stdin; it does each step that was not given",
  },
  prompt: { type: text, text: "plain", isWork: true, taskOption: "text", help: "the task, in words for the agent" },
  sandbox: {
    type: oneOf(["worktree", "none"]),
    isWork: true,
    taskOption: "kind",
    help: "work in a git worktree, and merge on success",
  },
  prompt_file: {
    type: text,
    // Its content becomes the node's `prompt`, which is what a resume compares.
    keepsSuccess: true,
    isWork: true,
    taskOption: "file",
    help: "a file that holds the prompt",
  },
  setup: {
    type: text,
    text: "shell",
    keepsSuccess: true,
    taskOption: "shell",
    help: "prepares a new worktree; what it makes is not committed",
  },
  copy: {
    type: globs,
    keepsSuccess: true,
    taskOption: "globs",
    help: "ignored files that a new worktree gets from the checkout",
  },
  protect: { type: globs, keepsSuccess: true, taskOption: "globs", help: "files that no step may change" },
  test_changes: {
    type: oneOf(["check", "allow"]),
    keepsSuccess: true,
    taskOption: "mode",
    help: "whether work that rests on an agent's change to an older test needs approval (default: check)",
  },
  merge: {
    type: oneOf(["auto", "ask", "never"]),
    keepsSuccess: true,
    taskOption: "mode",
    help: "whether a worktree is merged once its test has passed (default: auto)",
  },
  message: {
    type: text,
    text: "plain",
    keepsSuccess: true,
    taskOption: "text",
    help: "the message of a worktree's commit",
  },
  model: { type: text, text: "plain", taskOption: "name", help: "the model of a preset agent" },
  agent_args: {
    type: words("a list of words", 'Close every quote, as in agent_args="--add-dir ../lib".'),
    taskOption: "words",
    help: "further words for a preset's command line",
  },
  permissions: { type: oneOf(PERMISSIONS), taskOption: "level", help: "what a preset may do unasked (default: edit)" },
  confine: {
    type: yesOrNo,
    keepsSuccess: true,
    taskOption: "yes|no",
    help: "whether a preset is kept from writing outside its folder (default: true)",
  },
  verdict: { type: yesOrNo, taskOption: "", help: "the agent must end with a line VERDICT: approve" },
  agent_env: {
    type: variableNames,
    keepsSuccess: true,
    help: "keys of a model's service that the agent may take from dotenv",
  },
  interactive: { type: yesOrNo, keepsSuccess: true, taskOption: "", help: "run the preset's own screen" },
  fallback: {
    type: oneOf(PRESETS),
    keepsSuccess: true,
    taskOption: "preset",
    help: "the preset that takes over while the agent is at its usage limit",
  },
  budget: {
    type: budget,
    keepsSuccess: true,
    taskOption: "amount",
    help: "what a preset may spend before a person is asked",
  },
  stall: { type: duration, keepsSuccess: true, taskOption: "duration", help: "fail after this long without output" },
  allow_empty: {
    type: yesOrNo,
    keepsSuccess: true,
    taskOption: "",
    help: "an agent may end without a change; in a plan, a glob of foreach may also match nothing",
  },
  review: {
    type: text,
    text: "shell",
    keepsSuccess: true,
    taskOption: "shell",
    help: "a preset, or a shell command, that judges the work before it is merged",
  },
  review_prompt: {
    type: text,
    text: "plain",
    keepsSuccess: true,
    taskOption: "text",
    help: "further words for the reviewer",
  },
  review_model: {
    type: text,
    text: "plain",
    keepsSuccess: true,
    taskOption: "name",
    help: "the model of a preset reviewer",
  },
  max_reviews: {
    type: count,
    keepsSuccess: true,
    taskOption: "n",
    help: "rounds of review before a person is asked (default: 3)",
  },
  once: {
    type: yesOrNo,
    keepsSuccess: true,
    taskOption: "",
    help: "the task is done for as long as the branch has its merge",
  },
  executor: { type: oneOf(EXECUTORS), keepsSuccess: true, help: "where its command runs" },
  slurm: {
    type: words("a list of options", 'Close every quote, as in slurm="-c 4 --mem=8G".'),
    keepsSuccess: true,
    help: "options for srun",
  },
  sources: { type: fileGlobs, text: "plain", help: "the files that it reads; it does not run while it is up to date" },
  generates: { type: fileGlobs, text: "plain", help: "the files that it writes" },
  sources_env: { type: variableNames, help: "further variables whose change makes it run" },
  env: { type: variables, text: "plain", help: "variables for it, as NAME=value words" },
  dotenv: {
    type: words("a list of files", 'Close every quote, as in dotenv=".env .env.local".'),
    text: "plain",
    help: "files of variables for it",
  },
  service: { type: yesOrNo, help: "it runs until its descendants have ended" },
  ready: { type: text, text: "shell", keepsSuccess: true, help: "a test that passes once the service can be used" },
  ready_log: { type: pattern, keepsSuccess: true, help: "matches a line that the service prints once it can be used" },
  teardown: { type: text, text: "shell", keepsSuccess: true, help: "cleans up once its descendants have ended" },
  refill: {
    type: yesOrNo,
    keepsSuccess: true,
    help: "false says that a service or a set-up keeps its content when it is started anew",
  },
  slots: { type: slotCount, keepsSuccess: true, help: "how many of the run's slots it takes" },
  tty: { type: yesOrNo, keepsSuccess: true, help: "false gives it pipes for its output, and nothing on stdin" },
  foreach: { type: axes, text: "plain", help: "names and their values; it runs once for each combination" },
  backlog: { type: fileGlobs, text: "plain", isWork: true, help: "files of stories; it runs once for each open one" },
  backlog_tag: { type: text, text: "plain", help: "the tag of a Task Master file" },
  manual: { type: yesOrNo, keepsSuccess: true, help: "it runs only when it is named, or when a named node needs it" },
  description: { type: text, keepsSuccess: true, help: "what it is for, in tea list and in completion" },
  secrets: { type: variableNames, keepsSuccess: true, help: "further variables whose values are masked" },
  stop_signal: { type: signalName, keepsSuccess: true, help: "the signal that asks it to stop (default: TERM)" },
  stop_timeout: {
    type: duration,
    keepsSuccess: true,
    help: "how long it may take to stop before it is killed (default: 5s, and 30s for a service)",
  },
} as const satisfies Record<string, AttributeRow>;

type Table = typeof TABLE;
export type AttributeName = keyof Table;
type NamesWith<Column> = { [Name in AttributeName]: Table[Name] extends Column ? Name : never }[AttributeName];

/** What a node does, under the names of its DOT attributes. Texts still have their placeholders. */
export type Work = { readonly [Name in AttributeName]?: ReturnType<Table[Name]["type"]["parse"]> };
export type TaskSettings = Pick<Work, NamesWith<{ taskOption: string }>>;

export const ATTRIBUTES: Readonly<Record<AttributeName, AttributeRow>> = TABLE;
export const ATTRIBUTE_NAMES = Object.keys(TABLE) as AttributeName[];

function namesWhere<Name extends AttributeName>(fits: (row: AttributeRow) => unknown): readonly Name[] {
  return ATTRIBUTE_NAMES.filter((name): name is Name => Boolean(fits(ATTRIBUTES[name])));
}

export const SHELL_TEXT = namesWhere<NamesWith<{ text: "shell" }>>((row) => row.text === "shell");
export const PLAIN_TEXT = namesWhere<NamesWith<{ text: "plain" }>>((row) => row.text === "plain");
export const TASK_SETTINGS = namesWhere<keyof TaskSettings>((row) => row.taskOption !== undefined);
export const WORK: readonly string[] = namesWhere((row) => row.isWork);

export function rowOf(name: string): AttributeRow | undefined {
  return Object.hasOwn(TABLE, name) ? ATTRIBUTES[name as AttributeName] : undefined;
}
