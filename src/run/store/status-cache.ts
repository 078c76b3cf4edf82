// What `tea status` says of a large run that went well, kept so that it need not fold the whole journal to say it again.
import { readFileSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { replaceFile } from "../../system/files/replace-file.ts";
import type { RunFolder } from "./run-folder.ts";

const cacheShape = z.object({ journal: z.string(), lines: z.array(z.string()) });

const fileOf = ({ path }: RunFolder) => `${path}/status-cache.json`;

/** Any write to the journal changes it, so a resumed or damaged run is read in full. */
function versionOf({ journal }: RunFolder): string {
  const { size, ctimeNs } = statSync(journal, { bigint: true });
  return `${size} ${ctimeNs}`;
}

/** For the controller, once it has closed the journal. */
export function cacheStatus(folder: RunFolder, lines: readonly string[]): void {
  try {
    replaceFile(fileOf(folder), JSON.stringify({ journal: versionOf(folder), lines }));
  } catch {
    // It only saves time.
  }
}

export function cachedStatus(folder: RunFolder): string[] | undefined {
  try {
    const { journal, lines } = cacheShape.parse(JSON.parse(readFileSync(fileOf(folder), "utf8")));
    return journal === versionOf(folder) ? lines : undefined;
  } catch {
    return undefined;
  }
}
