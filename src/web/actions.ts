// What the page may ask of a run, and how that is sent.

import * as z from "zod/mini";
import type { ReportedRun } from "../facts/run-facts.ts";
import { branchesNow } from "../facts/undone.ts";
import { isTeardown } from "../plan/teardowns.ts";
import { momentOf } from "../run/control/requests.ts";
import { previewResume, revisionNow } from "../run/control/resume-run.ts";
import { steeringEventOf } from "../run/control/revise.ts";
import { sendRequest } from "../run/control/send-request.ts";
import { liveAttempt, type NodeState, questionOf } from "../run/model/state.ts";
import { Checker } from "../run/results/checker.ts";
import { onceMarkOf } from "../run/results/once.ts";
import type { Context } from "../run/store/context.ts";
import { observeRun } from "../run/store/observe.ts";
import { digestOf } from "../system/files/replace-file.ts";
import { thisTea } from "../system/processes/find-program.ts";
import { runTool } from "../system/processes/tool.ts";
import { candidateOf } from "../task/diff.ts";
import { TeaError } from "../text/diagnostic.ts";
import { nodeName, oneLine, printable } from "../text/printable.ts";
import { warningFor } from "../view/keys/actions.ts";
import { diffOfNode } from "../view/node-diff.ts";
import { resumeLines } from "../view/progress/resume-view.ts";
import type { Project } from "./project.ts";
import type { ActionResult, PageAction } from "./protocol.ts";

const optionalText = z.optional(z.string());
export const actionShape: z.ZodMiniType<PageAction> = z.object({
  run: z.string(),
  type: z.enum(["answer", "say", "retry", "skip", "cancel", "pause", "resume", "undo"]),
  node: optionalText,
  moment: optionalText,
  candidate: optionalText,
  agreed: optionalText,
  choice: optionalText,
  text: optionalText,
});

const MOST_NAMED = 30;

const notDone = (message: string): ActionResult => ({ isDone: false, message });

interface Preview {
  readonly question: string;
  readonly lines: readonly string[];
}

/** A retry reads the plan again, so an edit may have more nodes run than the state alone would say. */
async function retryPreview(
  { state, folder }: ReportedRun,
  node: NodeState,
  context: Context,
): Promise<Preview | undefined> {
  const { id } = node.job;
  const request = { type: "retry", node: id, plan: await revisionNow(state, {}, context, id) } as const;
  const checker = new Checker(state, { ...context, stateFolder: folder.stateFolder }, true);
  const event = (await steeringEventOf(state, request, "", checker))();
  const others = ("rerun" in event ? (event.rerun ?? []) : []).flatMap(({ node: each, detail, reason }) => {
    const other = state.nodes.get(each);
    const hasWorked = other && other !== node && (other.result ?? other.attempts[0]) && !isTeardown(other.job);
    const verb = reason === "undecided" ? "may run again" : "runs again";
    return hasWorked ? `${nodeName(other.job)} ${verb}${detail ? `: ${oneLine(detail)}` : ""}` : [];
  });
  const question =
    warningFor(request, node, state) ?? (others.length > 0 ? `Start ${nodeName(node.job)} anew?` : undefined);
  const more = others.length > MOST_NAMED ? [`and ${others.length - MOST_NAMED} more`] : [];
  return question === undefined ? undefined : { question, lines: [...others.slice(0, MOST_NAMED), ...more] };
}

async function undoPreview({ state }: ReportedRun, node: NodeState): Promise<Preview> {
  const merges = (await branchesNow(state, [node])).get(node);
  const { merge } = merges?.of(onceMarkOf(state, node.job)) ?? {};
  if (!merges || !merge) throw new TeaError(`The branch does not have the work of ${nodeName(node.job)}.`);
  const all = merges.withDependents([merge]);
  const question = `Undo ${nodeName(node.job)}${all.length > 1 ? " and the tasks that rest on it" : ""}, by a tested commit?`;
  return { question, lines: all.map(({ commit, subject }) => `Reverts ${commit.slice(0, 7)} ${oneLine(subject)}`) };
}

/** All that an action would set off, where that may be more than its button says. */
async function previewOf(run: ReportedRun, node: NodeState | undefined, { type }: PageAction, context: Context) {
  const { state, status, folder } = run;
  if (type === "undo" && node) return undoPreview(run, node);
  if (type === "retry" && node && !state.end) return retryPreview(run, node, context);
  if (type !== "retry" && (type !== "resume" || status === "running")) return undefined;
  const lines = resumeLines(await previewResume(folder, { from: node && [node.job.id] }, context), MOST_NAMED);
  const question = node ? `Resume the run, and start ${nodeName(node.job)} anew?` : "Resume the run?";
  return { question, lines: lines.map((line) => line.slice(2)) };
}

function commandOf({ state, status }: ReportedRun, { type, node }: PageAction): string[] {
  if (type === "resume") return status === "running" && state.isPaused ? ["resume"] : ["resume", "--detach"];
  if (type === "retry" && state.end) return ["resume", "--detach", `--from=${node}`];
  return [type, ...(type === "undo" ? ["--with-dependents"] : []), ...(node === undefined ? [] : ["--", node])];
}

/** Without a controller, the sender does the work itself. In a process of its own, that outlasts the server. */
async function byCommand({ context }: Project, run: ReportedRun, action: PageAction): Promise<ActionResult> {
  const [program = "", ...start] = thisTea();
  const [command = "", ...rest] = commandOf(run, action);
  const environment = { ...context.environment, TEA_STATE_DIR: run.folder.stateFolder, NO_COLOR: "1" };
  const words = [...start, command, `--run=${run.folder.runId}`, ...rest];
  const { isOk, complaint, stdout } = await runTool(program, words, {
    environment,
    cwd: context.directory,
    timeout: 0,
  });
  const undone =
    action.type === "undo" &&
    stdout
      .split("\n")
      .slice(isOk ? -1 : -15)
      .join("\n");
  const message = isOk
    ? rest.includes("--detach")
      ? "The run is resumed."
      : undone || complaint
    : `${undone || ""}\n${complaint}`;
  return { isDone: isOk, message: printable(message).trim() };
}

async function sendAnswer(
  { folder }: ReportedRun,
  node: NodeState,
  action: PageAction,
  context: Context,
): Promise<ActionResult> {
  const { choice = "", text = "", moment, candidate } = action;
  const [name, attempt] = [nodeName(node.job), liveAttempt(node)];
  // Without changes on screen, it is for those that there were when it asked.
  const isApproval = choice === "approve" && attempt && !questionOf(node)?.isGate;
  const seen = isApproval ? (candidate ?? folder.mailbox(attempt.window).read("candidate")) : undefined;
  if (seen !== undefined && seen !== candidateOf(await diffOfNode(folder, node)))
    return notDone(
      `The files of ${name} have changed since ${candidate ? "you saw them" : "it asked"}, so nothing was approved. Read its Changes.`,
    );
  const request = { type: "answer", node: node.job.id, choice, note: text.trim() || undefined, seen, moment } as const;
  const reply = await sendRequest(folder, request, context);
  return reply.isAccepted ? { isDone: true, message: `Answered ${name}: ${choice}` } : notDone(printable(reply.reason));
}

async function sendMessage(
  { folder }: ReportedRun,
  { job }: NodeState,
  text: string,
  context: Context,
): Promise<ActionResult> {
  if (text.trim() === "") return notDone("The message is empty.");
  const reply = await sendRequest(folder, { type: "say", node: job.id, text }, context);
  return reply.isAccepted ? { isDone: true, message: `Told ${nodeName(job)}.` } : notDone(printable(reply.reason));
}

export async function act(project: Project, action: PageAction): Promise<ActionResult> {
  const [folder, { context }] = [project.folderOf(action.run), project];
  if (!folder) return notDone("There is no such run.");
  const run = await observeRun(folder);
  const { type } = action;
  const node = action.node === undefined ? undefined : run.state.nodes.get(action.node);
  const isForRun = type === "pause" || type === "resume" || (type === "cancel" && action.node === undefined);
  if (isForRun ? action.node !== undefined : !node) return notDone("The run has no such node.");
  if (node && type !== "say" && action.moment !== momentOf(node))
    return notDone(`${nodeName(node.job)} has moved on meanwhile, so nothing was done.`);
  try {
    if (node && type === "say") return await sendMessage(run, node, action.text ?? "", context);
    if (node && type === "answer") return await sendAnswer(run, node, action, context);
    const preview = await previewOf(run, node, action, context);
    // An edit of a node that has yet to run shows in no line of the preview.
    const plan = preview && type !== "undo" ? (await revisionNow(run.state, {}, context)).nodes : [];
    const key = digestOf(JSON.stringify([preview, plan]));
    const again = action.agreed === undefined ? "" : "The plan or the run has changed since you were asked. ";
    if (preview && action.agreed !== key)
      return { ...notDone(again + preview.question), preview: { key, lines: preview.lines } };
    return await byCommand(project, run, action);
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    return notDone(printable([error.message, error.hint].filter(Boolean).join("\n")));
  } finally {
    project.lookAgainAt(folder.runId);
  }
}
