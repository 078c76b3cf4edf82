// Starts a process that ends with tea. Use `runChild` for a user's command, and `runTool` for one of tea's own.
// biome-ignore lint/style/noRestrictedImports: this is that place
import { execa } from "execa";

/** A failure is a result, and not an exception. */
export const spawn = execa({ reject: false });
