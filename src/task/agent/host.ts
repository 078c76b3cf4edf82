// What an agent is given of its task: its settings, and the steps around it.

import { startTurn } from "../../agent/run-turn.ts";
import type { Turn, TurnRequest } from "../../agent/turn.ts";
import type { Question } from "../../mailbox/messages.ts";
import type { NodeLink } from "../../mailbox/node-link.ts";
import type { TaskSettings } from "../../plan/attributes/table.ts";
import type { ChildOptions } from "../../system/processes/child.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { INTERACTIVE_PRESETS, type Preset, presetNamed } from "../../text/presets.ts";
import { splitWords } from "../../text/shell/words.ts";
import type { TaskProgress } from "../progress.ts";
import type { Task } from "../task.ts";
import type { Inbox } from "./inbox.ts";

/** A model and further words are for the task's own preset. Its fallback would not know them. */
export function settingsFor(task: TaskSettings, preset: Preset) {
  const isOwn = preset === presetNamed(task.agent);
  return {
    preset,
    permissions: task.permissions ?? "edit",
    confine: task.confine,
    model: isOwn ? task.model?.trim() : undefined,
    args: (isOwn && splitWords(task.agent_args ?? "")) || [],
  };
}

/** A fallback whose screen tea cannot follow runs unattended. */
export const usesScreen = (task: TaskSettings, preset: Preset) =>
  task.interactive === true && INTERACTIVE_PRESETS.includes(preset);

export async function starterOf(task: TaskSettings, preset: Preset): Promise<(request: TurnRequest) => Turn> {
  return usesScreen(task, preset)
    ? (await import("../../agent/interactive/start-screen.ts")).startScreenTurn
    : startTurn;
}

/** What the agent needs of the task's steps. */
export interface AgentHost {
  readonly task: Task;
  readonly progress: TaskProgress;
  readonly link: NodeLink | undefined;
  readonly inbox: Pick<Inbox, "forwardTo" | "turnEnded">;
  /** Returns the choice. */
  ask(question: Question, isMoot: () => boolean): Promise<string>;
  /** A digest of the task's files. Undefined when there can be none. */
  filesNow(): Promise<string | undefined>;
  /** Throws when the task is stopped or stalls meanwhile. `onOutput` says that it has not stalled. */
  supervised<T>(work: (child: TurnRequest["child"], onOutput: () => void) => Promise<T>): Promise<T>;
}

export interface StepOptions extends Pick<ChildOptions, "onOutput" | "keepsStdout"> {
  /** Its output is kept here too. Without one, a command has the terminal to itself. */
  readonly log?: string | undefined;
  readonly env?: Environment | undefined;
  readonly input?: string;
  /** The words before its file. Without them it is a step of the task, with the task's shell and arguments. */
  readonly shell?: readonly string[];
}
