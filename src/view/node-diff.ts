// What a node's task has changed.

import type { NodeState } from "../run/model/state.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { diffIn } from "../task/diff.ts";

/** A patch, from the latest attempt that came far enough to have one. */
export async function diffOfNode(folder: RunFolder, { attempts }: NodeState): Promise<Buffer | undefined> {
  for (const { window } of attempts.toReversed()) {
    const patch = await diffIn(folder.mailbox(window));
    if (patch) return patch;
  }
  return undefined;
}
