// A task's settings as a preset's turn takes them.

import { startTurn } from "../../agent/run-turn.ts";
import type { Turn, TurnRequest } from "../../agent/turn.ts";
import type { TaskSettings } from "../../plan/attributes/table.ts";
import type { Preset } from "../../text/presets.ts";
import { INTERACTIVE_PRESETS, presetNamed } from "../../text/presets.ts";
import { splitWords } from "../../text/shell/words.ts";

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
