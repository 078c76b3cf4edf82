// Runs one of tea's own tools, such as tmux or git, and collects what it prints.
import type { Environment } from "./environment.ts";
import type { SpawnOptions } from "./spawn.ts";

export interface ToolResult {
  readonly isOk: boolean;
  readonly stdout: string;
  /** Its stderr, or else why it did not run. */
  readonly complaint: string;
}

interface ToolOptions extends Pick<SpawnOptions, "cwd" | "timeout"> {
  /** The whole of it. */
  readonly environment?: Environment | undefined;
  readonly input?: string;
}

/** It is out of reach of Ctrl-C, since the clean-up needs it. */
export async function runTool(
  program: string,
  words: readonly string[],
  { input, environment = process.env, ...options }: ToolOptions = {},
): Promise<ToolResult> {
  // Loading execa takes longer than a whole command that starts no process.
  const { spawn } = await import("./spawn.ts");
  const stdin = input ? { input } : ({ stdin: "ignore" } as const);
  const { failed, stdout, stderr, shortMessage } = await spawn(program, words, {
    ...options,
    ...stdin,
    env: environment,
    extendEnv: false,
    detached: true,
  });
  return { isOk: !failed, stdout, complaint: stderr.trim() || (shortMessage ?? "") };
}
