// What the page may ask of a run, and how that is sent.

import * as z from "zod/mini";
import { refusalOf } from "../run/control/requests/requests.ts";
import { sendRequest } from "../run/control/requests/send-request.ts";
import { leftTeardowns } from "../run/model/leases.ts";
import type { NodeState } from "../run/model/state.ts";
import { observeRun } from "../run/store/observe.ts";
import { thisTea } from "../system/processes/this-tea.ts";
import { runTool } from "../system/processes/tool.ts";
import { nodeName, printable } from "../text/printable.ts";
import { warningFor } from "../view/keys/actions.ts";
import type { Offer } from "../view/page/model.ts";
import { standingOf } from "../view/page-data/run-view.ts";
import type { ReportedRun } from "../view/report/facts.ts";
import type { Project } from "./project.ts";
import type { Action, ActionResult } from "./protocol.ts";

const optionalText = z.optional(z.string());
export const actionShape: z.ZodMiniType<Action> = z.object({
  run: z.string(),
  type: z.enum(["answer", "say", "retry", "skip", "cancel", "pause", "resume"]),
  node: optionalText,
  standing: optionalText,
  choice: optionalText,
  text: optionalText,
});

const notDone = (message: string): ActionResult => ({ isDone: false, message });

export function offersOf({ state, status }: ReportedRun): Offer[] {
  const cancel = { type: "cancel", warning: warningFor({ type: "cancel" }, undefined, state) } as const;
  if (status === "running") return state.cancelledBy ? [] : [{ type: state.isPaused ? "resume" : "pause" }, cancel];
  if (status === "interrupted") return [{ type: "resume" }, cancel];
  const tearDown = { ...cancel, warning: "Run the teardowns that are left, and mark the run as cancelled?" };
  const isDone = status === "succeeded" && state.byStatus.pending.size === 0;
  return isDone ? [] : [{ type: "resume" }, ...(leftTeardowns(state).length > 0 ? [tearDown] : [])];
}

export function offersFor({ state }: ReportedRun, node: NodeState): Offer[] {
  const { id } = node.job;
  const canSay = !refusalOf(state, { type: "say", node: id, text: "" });
  const steering = (["retry", "skip", "cancel"] as const).flatMap((type) => {
    // Once the run has ended, a retry is a resume from that node.
    const asked = type === "retry" && state.end ? { ...state, end: undefined, cancelledBy: undefined } : state;
    return refusalOf(asked, { type, node: id }) ? [] : { type, warning: warningFor({ type, node: id }, node, state) };
  });
  return [...steering, ...(canSay ? [{ type: "say" } as const] : [])];
}

function commandOf({ state, status }: ReportedRun, { type, node }: Action): string[] {
  if (type === "resume") return status === "running" && state.isPaused ? ["resume"] : ["resume", "--detach"];
  if (type === "retry" && state.end) return ["resume", "--detach", `--from=${node}`];
  return [type, ...(node === undefined ? [] : ["--", node])];
}

/** Without a controller, the sender does the work itself. In a process of its own, that outlasts the server. */
async function byCommand({ context }: Project, run: ReportedRun, action: Action): Promise<ActionResult> {
  const [program = "", ...start] = thisTea();
  const [command = "", ...rest] = commandOf(run, action);
  const environment = { ...context.environment, TEA_STATE_DIR: run.folder.stateFolder, NO_COLOR: "1" };
  const words = [...start, command, `--run=${run.folder.runId}`, ...rest];
  const { isOk, complaint } = await runTool(program, words, { environment, cwd: context.directory });
  const isResumed = isOk && rest.includes("--detach");
  return { isDone: isOk, message: isResumed ? "The run is resumed." : printable(complaint) };
}

export async function act(project: Project, action: Action): Promise<ActionResult> {
  const folder = project.folderOf(action.run);
  if (!folder) return notDone("There is no such run.");
  const run = await observeRun(folder);
  const { type, choice = "", text = "" } = action;
  const node = action.node === undefined ? undefined : run.state.nodes.get(action.node);
  const isForRun = type === "pause" || type === "resume" || (type === "cancel" && action.node === undefined);
  if (isForRun ? action.node !== undefined : !node) return notDone("The run has no such node.");
  // Else an answer could land on a later question, and a cancel on a later attempt.
  if (node && type !== "say" && action.standing !== standingOf(node))
    return notDone(`${nodeName(node.job)} has moved on meanwhile, so nothing was done.`);
  try {
    if (!node || (type !== "answer" && type !== "say")) return await byCommand(project, run, action);
    if (type === "say" && text.trim() === "") return notDone("The message is empty.");
    const { id } = node.job;
    const request =
      type === "say" ? { type, node: id, text } : { type, node: id, choice, note: text.trim() || undefined };
    const reply = await sendRequest(folder, request, project.context);
    if (!reply.isAccepted) return notDone(printable(reply.reason));
    return {
      isDone: true,
      message: type === "say" ? `Told ${nodeName(node.job)}.` : `Answered ${nodeName(node.job)}: ${choice}`,
    };
  } finally {
    project.lookAgainAt(folder.runId);
  }
}
