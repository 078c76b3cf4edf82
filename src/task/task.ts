// One verified task: its settings, and the steps that follow from them.

import { createHash } from "node:crypto";
import type { Receipt, TaskKeys } from "../mailbox/messages.ts";
import type { TaskSettings } from "../plan/attributes/table.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import type { VariableSources } from "../plan/dotenv.ts";
import { oneLine, printable } from "../text/printable.ts";

export const DEFAULT_MAX_FIXES = 3;

export interface Task extends TaskSettings, TaskKeys {
  readonly name: string;
  /** The program that gets each step's file. The agent always gets the default one. */
  readonly shell?: string | undefined;
  /** What its steps get as `"$@"`. */
  readonly args?: readonly string[] | undefined;
  /** Its node's `stop_timeout`. */
  readonly stopSeconds?: number | undefined;
  /** Where `.sandbox` is. */
  readonly home: string;
  /** The same for each try of this task, so that a later one finds what an earlier one left. */
  readonly identity: string;
  /** The same identity in another `home` is another task. */
  readonly isBoundToHome?: boolean | undefined;
  /** Its agent must change something, even without a worktree. */
  readonly mustChange?: boolean | undefined;
  /** Left by an earlier try that finished, but whose node was recorded as stopped or lost. */
  readonly receipt?: Receipt | undefined;
  /** By repository, the branch on which the run started. */
  readonly branches?: readonly (readonly [repository: string, branch: string])[] | undefined;
  /** The worktree of the run's own branch, in which it then starts. */
  readonly ownBranch?: string | undefined;
  /** By preset, until when other nodes have found it at its limit. */
  readonly limits?: Readonly<Record<string, string>> | undefined;
  /** What its node added to the environment, which `tea debug` adds again. */
  readonly added?: VariableSources | undefined;
  /** The run's plan, its inner plans and its workflow file, which no step may change. Absolute. */
  readonly planFiles?: readonly string[] | undefined;
  /** Its subject, where that is not in its prompt. */
  readonly title?: string | undefined;
  /** With `once`. */
  readonly mark?: OnceMark | undefined;
  /** The branch has an earlier merge of it, which may already do all that is asked. */
  readonly isMergedBefore?: boolean | undefined;
  /** Further lines for the end of its commit's message. */
  readonly trailers?: readonly string[] | undefined;
  /** The command that carries the task on. */
  readonly resume: string;
}

/** The steps that write something. The agent can stand in for each. */
export type WritingStep = "implement" | "write test" | "fix";

const FRONT_MATTER = /^---[ \t]*\r?\n([\s\S]*?)^(?:---|\.\.\.)[ \t]*$/m;

/** The first line of its prompt, if it has one. Of a story with front matter, that is its title or else what follows. */
export function headlineOf({ prompt, title: given }: Pick<Task, "prompt" | "title">): string | undefined {
  if (given) return given;
  const text = prompt?.trim() ?? "";
  const [whole = "", fields = ""] = (text.startsWith("---") && FRONT_MATTER.exec(text)) || [];
  const title = /^title:[ \t]*(["']?)([^>|\s].*?)\1[ \t]*$/m.exec(fields)?.[2];
  const [line = ""] = (title ?? text.slice(whole.length)).trim().split("\n", 1);
  return oneLine(line.replace(/^#+\s+/, "").trimEnd()) || undefined;
}

export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 10);
}

/** A finished task counts only while this stays the same. */
export function digestOfWork({ version, basis, strategy, command, prompt, write_test, test, sandbox }: Task): string {
  return digest(version, basis, strategy, command, prompt, write_test, test, sandbox);
}

/** Undefined when the step was not given and there is no agent for it. */
export function performerOf(task: Task, step: WritingStep): { script: string; isAgent: boolean } | undefined {
  const given = { implement: task.command, "write test": task.write_test, fix: task.fix }[step];
  if (given !== undefined) return { script: given, isAgent: false };
  return hasAgent(task) ? { script: task.agent ?? "", isAgent: true } : undefined;
}

/** Unless it does, its agent may well end without a change. */
export const mustChangeFiles = ({ permissions, allow_empty, verdict, isMergedBefore }: Task) =>
  permissions !== "read" && !allow_empty && !verdict && !isMergedBefore;

/** Whether anything would act on a message. */
export const canBeTold = (task: Task) => hasAgent(task) || task.fix !== undefined;

/** The task cannot go on. */
export class TaskFailure extends Error {
  constructor(
    message: string,
    readonly details: {
      /** Running it again unchanged would not help. */
      readonly isPermanent?: boolean;
      /** A handoff is written even without a worktree. */
      readonly handsOff?: boolean;
      readonly exitCode?: number;
      /** What git said, and what to do about it. */
      readonly more?: string | undefined;
      /** One line, which the run's summary shows too. */
      readonly remedy?: string;
      /** The commit that has to be merged into its worktree by hand. */
      readonly conflictsWith?: string;
    } = {},
  ) {
    super(message);
  }
}

/** What a task was asked to do. */
export interface OnceMark {
  readonly id: string;
  /** Its prompt or its story, and a digest of all else. */
  readonly text: string;
  readonly rest: string;
  /** The file that is that text, from the task's folder. */
  readonly file?: string | undefined;
  /** The ids of the tasks that it builds on. */
  readonly needs: readonly string[];
  /** Its id may have been another task's before. */
  readonly isByPlace?: boolean | undefined;
}

// tea's own words in a task's window.

export const say = (text: string) => process.stderr.write(`${printable(text)}\n`);
