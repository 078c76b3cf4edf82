// Replaces a private file in one step. Writing in place would cut it short under a script that is still reading it.
import { closeSync, fsyncSync, openSync, renameSync, writeFileSync } from "node:fs";

export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}.new`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}

/** Makes the names in it outlast a power cut. */
export function syncFolder(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
