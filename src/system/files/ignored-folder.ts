// A folder of tea's own in a user's project, which git does not see.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createdFirst } from "../system-error.ts";

export function createIgnoredFolder(path: string): void {
  mkdirSync(path, { recursive: true });
  createdFirst(() => writeFileSync(join(path, ".gitignore"), "*\n", { flag: "wx" }));
}
