// Replaces a private file in one step. Writing in place would cut it short under a script that is still reading it.
import { renameSync, writeFileSync } from "node:fs";

export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}.new`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}
