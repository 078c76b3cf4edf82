// Finds the run and the node that a command names.

import { findNode } from "../../plan/find-node.ts";
import { type NodeState, nodeOf, type RunState } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { findRunFolder, loadRun, type StoredRun } from "../../run/store/find-run.ts";
import { TeaError } from "../../text/diagnostic.ts";

export interface RunFlag {
  run?: string | undefined;
}

export function namedRun(flags: RunFlag): StoredRun {
  return loadRun(findRunFolder(contextOf(), flags.run));
}

export function namedNode(state: RunState, name: string): NodeState {
  const { id, marker } = findNode(state.plan.nodes, name);
  if (marker) throw new TeaError(`"${id}" is a marker: it is drawn, but never run`);
  return nodeOf(state, id);
}
