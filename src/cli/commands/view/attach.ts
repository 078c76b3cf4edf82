// tea attach

import { commandFor } from "../../../run/model/commands.ts";
import { liveAttempts, type NodeState, type RunState } from "../../../run/model/state.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { attachTo } from "../../../tmux/attach.ts";
import { listPanes, type Pane } from "../../../tmux/panes.ts";
import { unpinSize } from "../../../tmux/screens.ts";
import { requireTmux } from "../../../tmux/server.ts";
import { namedNode, namedRun, type RunFlag, runWithNode } from "../../arguments/stored-run.ts";

function paneOfNode(state: RunState, panes: readonly Pane[], { job, attempts, progress }: NodeState): Pane {
  const last = attempts.at(-1);
  const pane = last && panes.find(({ window }) => window === (last.shares ?? last).window);
  if (pane) return pane;
  throw new TeaError(`"${job.id}" has no open window: it is ${progress.status}`, {
    hint: last && `See its output with: ${commandFor(state, "logs", job.id)}`,
  });
}

function paneOfRun(state: RunState, panes: readonly Pane[]): Pane {
  const live = new Set<unknown>(liveAttempts(state).map(({ attempt }) => attempt.window));
  const pane = panes.find(({ role }) => role === "view") ?? panes.find(({ window }) => live.has(window)) ?? panes[0];
  if (pane) return pane;
  throw new TeaError(`Run ${state.start.run_id} has no open window${state.end ? "" : " just now"}`, {
    hint: state.end
      ? `See a node's output with: ${commandFor(state, "logs", "NODE")}`
      : `See what it waits for with: ${commandFor(state, "status")}`,
  });
}

export async function attach(name: string | undefined, flags: RunFlag): Promise<number> {
  const { state } = await (name === undefined ? namedRun(flags, { prefersLive: true }) : runWithNode(flags, name));
  const node = name === undefined ? undefined : namedNode(state, name);
  await requireTmux();
  const { socket } = state.start.tmux;
  const owner = node?.attempts.at(-1)?.shares?.run ?? state.start.run_id;
  const panes = (await listPanes({ path: socket })).filter(({ runId }) => runId === owner);
  const { id, window } = node ? paneOfNode(state, panes, node) : paneOfRun(state, panes);
  if (window) await unpinSize(socket, id);
  await attachTo(socket, id);
  return EXIT.success;
}
