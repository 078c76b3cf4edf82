// Reads many requirements at once. The reader that knows each value's line is several times slower than this one.
import { join } from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import * as z from "zod/mini";
import { readSourceFile } from "../../system/files/text-file.ts";
import { isOnItsPath, recordShape } from "./record.ts";
import { type Location, loadRequirement, MAX_FILE_BYTES, type Requirement, STATE_FILE } from "./store.ts";

let compiled: typeof recordShape | undefined;

/** Only for showing and choosing. A file that is not plainly sound goes to the other reader, which says what is wrong. */
export function readQuickly(location: Location): Requirement {
  const source = readSourceFile(join(location.folder, STATE_FILE), MAX_FILE_BYTES);
  compiled ??= z.compile(recordShape);
  try {
    const record = compiled.parse(load(source.text, { schema: CORE_SCHEMA }));
    if (isOnItsPath(record)) return { ...location, source, record };
  } catch {
    // Reported below.
  }
  return loadRequirement(location);
}
