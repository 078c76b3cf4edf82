// Records that the design, as it reads now, is approved.

import { unwritten } from "./guards.ts";
import { isFinished, pathOf } from "./machine.ts";
import { designDigest } from "./store/documents.ts";
import { positionOf, timestamp } from "./store/record.ts";
import { type Location, type Requirement, saveRequirement, withLock } from "./store/store.ts";
import { refusal } from "./transition.ts";

export function approveDesign(
  location: Location,
  { by, reason }: { by?: string; reason?: string },
): Promise<Requirement> {
  return withLock(location, async (requirement) => {
    const { level, status, stage } = positionOf(requirement.record);
    const path = pathOf(level);
    const refuse = (message: string) => refusal("Cannot approve the design", { message });
    if (!path.includes("DESIGNING")) throw refuse(`${level} has none`);
    if (isFinished(status) || path.indexOf(stage) < path.indexOf("DESIGNING"))
      throw refuse(`it is ${status}, and not DESIGNING`);
    const missing = unwritten(requirement, "design.md");
    if (missing) throw refusal("Cannot approve the design", missing);
    const digest = await designDigest(requirement);
    return saveRequirement(requirement, (record) => {
      record.design_approval = { digest, approved_at: timestamp(), approved_by: by, reason };
    });
  });
}
