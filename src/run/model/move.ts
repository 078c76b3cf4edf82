// Follows a project's folder to its new place. Pure.

import { isWithin } from "../../system/files/paths.ts";
import type { EventOf } from "./events.ts";
import type { RunState } from "./state.ts";

export type Relocation = NonNullable<EventOf<"resume">["moved"]>;

export function movedPath(path: string, { from, to }: Relocation): string {
  return isWithin(path, from) ? to + path.slice(from.length) : path;
}

export function applyMove(state: RunState, move: Relocation): void {
  const moved = (path: string) => movedPath(path, move);
  const { cwd, plan_file, state_folder } = state.start;
  state.start = {
    ...state.start,
    cwd: moved(cwd),
    plan_file: plan_file && moved(plan_file),
    state_folder: moved(state_folder ?? `${cwd}/.tea`),
  };
  const { output, workflow, branches } = state.options;
  state.options = {
    ...state.options,
    output: output && moved(output),
    workflow: workflow && { ...workflow, file: moved(workflow.file), exec: workflow.exec?.map(moved) ?? null },
    branches: branches?.map(([repository, branch]) => [moved(repository), branch]),
  };
  for (const node of state.nodes.values()) {
    const { progress } = node;
    if ("handoff" in progress && progress.handoff) node.progress = { ...progress, handoff: moved(progress.handoff) };
  }
}
