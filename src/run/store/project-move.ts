// Notices that a run's project was renamed, moved or copied, with its state folder in it.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin, realPath } from "../../system/files/paths.ts";
import { movedPath, type Relocation } from "../model/move.ts";
import type { RunState } from "../model/state.ts";
import type { RunFolder } from "./run-folder.ts";

export function moveOf(
  { stateFolder }: RunFolder,
  { cwd, state_folder, plan_file }: RunState["start"],
): Relocation | undefined {
  // The first release did not say where the state folder was. It is taken to be the default once the directory is gone.
  const old = state_folder ?? (existsSync(cwd) ? stateFolder : join(cwd, ".tea"));
  if (basename(old) !== basename(stateFolder) || realPath(old) === realPath(stateFolder)) return undefined;
  const move = { from: dirname(old), to: dirname(stateFolder) };
  const hasComeAlong = (path: string) => existsSync(movedPath(path, move));
  return isWithin(cwd, move.from) && hasComeAlong(cwd) && hasComeAlong(plan_file ?? cwd) ? move : undefined;
}
