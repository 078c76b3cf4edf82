// The one place where a process is started. Use `runChild` for a user's command, and `runTool` for one of tea's own.
// biome-ignore lint/style/noRestrictedImports: this is that place
import { execa, execaSync, type Options } from "execa";

export type SpawnOptions = Options;

/** A failure is a result, and not an exception. */
export const spawn = execa({ reject: false });

/** For a question that is answered at once. It throws on a failure. */
export const spawnSync = execaSync;
