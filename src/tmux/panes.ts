// Tells tea's panes by the command that started them. Names change, and a restarted server gives out the same ids again.
import { askServer, type Server } from "./server.ts";

export interface Pane {
  readonly id: string;
  readonly dead: boolean;
  readonly runId: string;
  /** It holds the session open, shows a detached run, or runs a node. */
  readonly role: "run" | "view" | "node";
  /** A node's window name at launch. */
  readonly window: string | undefined;
}

/** An option that is set on the sessions that tea created. */
export const MADE_BY_TEA = "@made-by-tea";

export const holderMarker = (runId: string) => `tea-run:${runId}`;
export const viewMarker = (runId: string) => `tea-view:${runId}`;
export const nodeMarker = (runId: string, window: string) => `tea-node:${runId}:${window}`;

export const LIST_PANES = ["list-panes", "-a", "-F", "#{pane_id} #{pane_dead} #{pane_start_command}"];
const PANE_LINE = /^(%\d+) ([01]) \/bin\/sh .* "?tea-(run|view|node):([a-z0-9]+)(?::([^\s"]+))?"? /;

export function parsePanes(lines: readonly string[]): Pane[] {
  return lines.flatMap((line) => {
    const [, id, dead, role, runId, window] = PANE_LINE.exec(line) ?? [];
    const isOurs = id && runId && (role === "run" || role === "view" || role === "node");
    return isOurs ? { id, dead: dead === "1", role, runId, window } : [];
  });
}

/** Empty when the server is not running. */
export async function listPanes(server: Server): Promise<Pane[]> {
  return parsePanes((await askServer(server, LIST_PANES)) ?? []);
}

export async function closePanes(server: Server, panes: readonly Pane[]): Promise<void> {
  for (const pane of panes) await askServer(server, ["kill-pane", "-t", pane.id]);
}
