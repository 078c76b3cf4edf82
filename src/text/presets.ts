// The coding agents that tea has an adapter for. Plans name them, and agent/ runs them.

export const PRESETS = ["claude", "codex", "gemini", "opencode"] as const;
export const PERMISSIONS = ["read", "edit", "all"] as const;

export type Preset = (typeof PRESETS)[number];
export type Permissions = (typeof PERMISSIONS)[number];

/** The others tell only tokens. */
export const TELLS_COST: readonly Preset[] = ["claude", "opencode"];

/** Only a bare name is a preset. Any other text is a shell command. */
export function presetNamed(agent: string | undefined): Preset | undefined {
  return PRESETS.find((name) => name === agent?.trim());
}

/** Those whose own screen tea can follow. */
export const INTERACTIVE_PRESETS: readonly Preset[] = ["claude", "codex"];
