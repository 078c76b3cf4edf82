// Which settings make a node a verified task, and which of them go together.
import type { TaskSettings } from "./table.ts";

export interface TaskFault {
  /** The setting to point at. */
  readonly setting: keyof TaskSettings;
  readonly message: string;
  readonly hint: string;
}

/** `agent` or `max_fixes` alone, as from a default, leaves a node an ordinary one. */
export function isTask({ strategy, test, write_test, fix, prompt, sandbox }: TaskSettings): boolean {
  return (strategy ?? test ?? write_test ?? fix ?? prompt) !== undefined || sandbox === "worktree";
}

/** `named` gives a setting's name as the user writes it. */
export function taskFault(task: TaskSettings, named: (setting: keyof TaskSettings) => string): TaskFault | undefined {
  const { strategy, command, test, write_test, fix, agent, prompt } = task;
  const hasAgent = agent !== undefined && prompt !== undefined;
  const orAgent = `or ${named("agent")} and ${named("prompt")}`;
  if (command === undefined && !hasAgent) {
    const setting = prompt === undefined ? (agent === undefined ? "strategy" : "agent") : "prompt";
    return { setting, message: "has no step that implements it", hint: `Give ${named("command")}, ${orAgent}.` };
  }
  if (test === undefined && (strategy === "tdd" || strategy === "classic"))
    return {
      setting: "strategy",
      message: `is ${strategy}, but has no test`,
      hint: `Give ${named("test")}, or use the strategy manual.`,
    };
  if (strategy === "tdd" && write_test === undefined && !hasAgent)
    return {
      setting: "strategy",
      message: "is tdd, but has no step that writes the test",
      hint: `Give ${named("write_test")}, ${orAgent}.`,
    };
  if (test !== undefined || strategy === "manual" || (write_test ?? fix) === undefined) return undefined;
  const setting = fix === undefined ? "write_test" : "fix";
  return { setting, message: `has ${named(setting)}, but no test`, hint: `Give ${named("test")}.` };
}
