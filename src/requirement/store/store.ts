// Reads and writes a requirement's workflow.yaml. Writes are locked and atomic, and a damaged file is never written.

import { join } from "node:path";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { createIgnoredFolder } from "../../system/files/paths.ts";
import { readSourceFile } from "../../system/files/text-file.ts";
import { writeOutput } from "../../system/files/write-output.ts";
import { reasonOf } from "../../system/system-error.ts";
import { type Findings, type Source, TeaError } from "../../text/diagnostic.ts";
import { editYaml } from "../../text/formats/yaml-edit.ts";
import { type Field, readYaml } from "../../text/formats/yaml-file.ts";
import { isOnItsPath, positionOf, type RequirementRecord, recordShape, timestamp } from "./record.ts";

export const STATE_FILE = "workflow.yaml";
export const MAX_FILE_BYTES = 4 * 2 ** 20;
/** Set for the commands that run while a requirement is locked. */
export const LOCKED_VARIABLE = "TEA_REQ_LOCKED";

export interface Location {
  /** The project, in which commands run. */
  readonly root: string;
  readonly folder: string;
}

export interface Requirement extends Location {
  readonly record: RequirementRecord;
  readonly source: Source;
}

/** Throws the file's first fault. */
export function readChecked<T>(source: Source, read: (root: Field) => T | undefined): T {
  const findings: Findings = { errors: [], warnings: [] };
  const root = readYaml(source, findings);
  const value = root && read(root);
  const [fault] = findings.errors;
  if (!fault && value !== undefined) return value;
  const hint = fault?.hint ?? "Mend that line. The file was left as it is.";
  throw new TeaError(fault?.message ?? `Cannot read ${source.name}`, { place: fault?.place, hint });
}

function recordIn(source: Source): RequirementRecord {
  return readChecked(source, (root) => {
    const record = root.as(recordShape);
    if (record && !isOnItsPath(record))
      root.get("status").error(`${record.level} has no state ${positionOf(record).stage}`);
    return record;
  });
}

export function loadRequirement({ root, folder }: Location): Requirement {
  const source = readSourceFile(join(folder, STATE_FILE), MAX_FILE_BYTES);
  return { root, folder, source, record: recordIn(source) };
}

export function lockIn(folder: string, name: string): OwnerLock {
  try {
    createIgnoredFolder(join(folder, ".lock"));
  } catch (error) {
    throw new TeaError(`Cannot write in ${folder}: ${reasonOf(error)}`);
  }
  return new OwnerLock(join(folder, ".lock", name));
}

/** Gives the work the requirement as it is once the lock is held. */
export function withLock<T>(location: Location, work: (requirement: Requirement) => Promise<T>): Promise<T> {
  if (process.env[LOCKED_VARIABLE] === location.folder) {
    const hint = "Do it from an on_enter or post_transition hook.";
    throw new TeaError("A test, or a hook before a transition, cannot change its own requirement", { hint });
  }
  return lockIn(location.folder, "state").hold(() => work(loadRequirement(location)));
}

/** Under the lock. */
export async function saveRequirement(
  requirement: Requirement,
  change: (record: RequirementRecord) => void,
): Promise<Requirement> {
  const changed = structuredClone(requirement.record);
  change(changed);
  changed.updated_at = timestamp();
  const source = {
    name: requirement.source.name,
    text: editYaml(requirement.source.text, requirement.record, changed),
  };
  // What would not load is not written.
  const record = recordIn(source);
  await writeOutput(source.name, source.text);
  return { ...requirement, source, record };
}
