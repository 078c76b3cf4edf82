// Which settings make a node a verified task, and which of them go together.

import { INTERACTIVE_PRESETS, type Preset, presetNamed, TELLS_COST } from "../../text/presets.ts";
import { parseBudget } from "../../text/usage.ts";
import type { TaskSettings } from "./table.ts";

export interface TaskFault {
  /** The setting to point at. */
  readonly setting: keyof TaskSettings;
  readonly message: string;
  readonly hint: string;
}

export const WORKTREE_SETTINGS: readonly (keyof TaskSettings)[] = ["setup", "copy", "merge", "message"];

/** `agent` or `max_fixes` alone, as from a default, leaves a node an ordinary one. */
export function isTask({ strategy, test, write_test, fix, prompt, sandbox }: TaskSettings): boolean {
  return (strategy ?? test ?? write_test ?? fix ?? prompt) !== undefined || sandbox === "worktree";
}

/** A review is of a candidate, and the record of `once` is a merge. */
export const needsWorktree = ({ review, once }: TaskSettings) => review !== undefined || once === true;

export const hasAgent = ({ agent, prompt }: TaskSettings) => agent !== undefined && prompt !== undefined;

/** These mean nothing to an agent that is a shell command. */
export const FOR_PRESETS = [
  "model",
  "agent_args",
  "permissions",
  "confine",
  "interactive",
  "fallback",
  "budget",
] as const;

/** An agent with a placeholder may turn out to be one. */
export const mayBePreset = ({ agent }: TaskSettings) =>
  !!presetNamed(agent) || /^\s*\{\{[^{}]*\}\}\s*$/.test(agent ?? "");

/** Its own, and then its fallback. None for a shell command. */
export function presetsOf(task: TaskSettings): Preset[] {
  const own = hasAgent(task) ? presetNamed(task.agent) : undefined;
  return own ? [...new Set([own, task.fallback ?? own])] : [];
}

/** The rights of its reviewer, if that is a preset. */
export function reviewerOf({ review, confine, sandbox }: TaskSettings) {
  const preset = sandbox === "worktree" ? presetNamed(review) : undefined;
  return preset ? [{ preset, permissions: "read", confine } as const] : [];
}

/** A placeholder that stands for the name of a preset makes the agent that preset. */
export function withPresetFilled<T extends TaskSettings>(task: T, fill: (text: string) => string): T {
  const [agent, review] = [task.agent, task.review].map((text) =>
    mayBePreset({ agent: text ?? "" }) ? presetNamed(fill(text ?? "")) : undefined,
  );
  return agent || review ? { ...task, ...(agent && { agent }), ...(review && { review }) } : task;
}

/** For the settings that the user wrote on the task itself. */
export function presetFault(task: TaskSettings, named: (setting: keyof TaskSettings) => string): TaskFault | undefined {
  const own = presetNamed(task.agent);
  if (own && task.interactive && !INTERACTIVE_PRESETS.includes(own)) {
    const hint = `It works with ${INTERACTIVE_PRESETS.join(" and ")}.`;
    return { setting: "interactive", message: `is interactive, but tea cannot follow the screen of ${own}`, hint };
  }
  if (own && task.fallback === own)
    return { setting: "fallback", message: `falls back on ${own}, which is its agent`, hint: "Name another preset." };
  const blind =
    parseBudget(task.budget ?? "")?.unit === "usd" && presetsOf(task).find((each) => !TELLS_COST.includes(each));
  if (!blind) return undefined;
  const hint = `Give ${named("budget")} in tokens, as in "2M tokens".`;
  return { setting: "budget", message: `has a budget in dollars, but ${blind} does not tell its cost`, hint };
}

/** `named` gives a setting's name as the user writes it. */
export function taskFault(task: TaskSettings, named: (setting: keyof TaskSettings) => string): TaskFault | undefined {
  const { strategy, command, test, write_test, fix, agent, prompt } = task;
  const orAgent = `or ${named("agent")} and ${named("prompt")}`;
  if (command === undefined && !hasAgent(task)) {
    const setting = prompt === undefined ? (agent === undefined ? "strategy" : "agent") : "prompt";
    return { setting, message: "has no step that implements it", hint: `Give ${named("command")}, ${orAgent}.` };
  }
  if (needsWorktree(task) && task.sandbox === "none") {
    const setting = task.review === undefined ? "once" : "review";
    return {
      setting,
      message: `has ${named(setting)}, which needs a worktree`,
      hint: `Take ${named("sandbox")} none away.`,
    };
  }
  if (task.verdict && (command !== undefined || !hasAgent(task)))
    return {
      setting: "verdict",
      message: "wants a verdict, but no agent does its work",
      hint: `Give ${named("agent")} and ${named("prompt")}, and no ${named("command")}.`,
    };
  if (test === undefined && (strategy === "tdd" || strategy === "classic"))
    return {
      setting: "strategy",
      message: `is ${strategy}, but has no test`,
      hint: `Give ${named("test")}, or use the strategy manual.`,
    };
  if (strategy === "tdd" && write_test === undefined && !hasAgent(task))
    return {
      setting: "strategy",
      message: "is tdd, but has no step that writes the test",
      hint: `Give ${named("write_test")}, ${orAgent}.`,
    };
  if (test !== undefined || strategy === "manual" || (write_test ?? fix) === undefined) return undefined;
  const setting = fix === undefined ? "write_test" : "fix";
  return { setting, message: `has ${named(setting)}, but no test`, hint: `Give ${named("test")}.` };
}
