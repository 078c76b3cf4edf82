// tea retry, tea skip, tea pause, tea answer and tea say

import { readFileSync } from "node:fs";
import { ask } from "../../mailbox/ask.ts";
import { NodeLink } from "../../mailbox/node-link.ts";
import { APPROVAL, withNote } from "../../mailbox/questions.ts";
import type { Reply } from "../../mailbox/requests.ts";
import { isUncalled } from "../../run/control/requests.ts";
import { retryNode } from "../../run/control/resume-run.ts";
import { sendRequest } from "../../run/control/send-request.ts";
import { commandFor } from "../../run/model/commands.ts";
import { questionOf } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { observeRun, RunFollower } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { type Diagnostic, EXIT, TeaError } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { printWarnings } from "../arguments/run-flags.ts";
import { namedFolder, namedNode, namedWhole, type RunFlag, runWithNode } from "../arguments/stored-run.ts";

// tea retry, tea skip and tea pause

interface SteerFlags extends RunFlag {
  force?: boolean;
}

async function confirm(folder: RunFolder, reply: Reply, line: string): Promise<number> {
  if (!reply.isAccepted) throw new TeaError(reply.reason, reply);
  const { state, status } = await observeRun(folder);
  const needsResume =
    status === "interrupted" ||
    (state.isPaused && status === "running") ||
    (state.byStatus.pending.size > 0 && state.end);
  printLines(process.stderr, [line, ...(needsResume ? [`Nothing starts until: ${commandFor(state, "resume")}`] : [])]);
  return EXIT.success;
}

export async function retry(name: string, flags: SteerFlags): Promise<number> {
  const { folder, state } = await runWithNode(flags, name);
  const node = namedWhole(state, name);
  const onWarnings = (warnings: readonly Diagnostic[]) => printWarnings(warnings, {});
  const reply = await retryNode(folder, node.id, contextOf(), { onWarnings, force: flags.force });
  const { end, nodes } = loadRun(folder).state;
  if (reply.isAccepted || !end || isUncalled(nodes.get(node.id)))
    return confirm(folder, reply, `${nodeName(node)} starts anew`);
  return resumeFrom(folder, node.id, flags);
}

async function resumeFrom(folder: RunFolder, name: string, flags: SteerFlags): Promise<number> {
  // Its controller may still be clearing up.
  await new RunFollower(folder).until(() => false);
  return (await import("./resume.ts")).resume({ ...flags, run: folder.runId, from: [name] });
}

export async function skip(name: string, flags: SteerFlags): Promise<number> {
  const { folder, state } = await runWithNode(flags, name);
  const node = namedWhole(state, name);
  const reply = await sendRequest(folder, { type: "skip", node: node.id }, contextOf(), flags);
  return confirm(folder, reply, `${nodeName(node)} is skipped, and its dependents run without it`);
}

export async function pauseRun(flags: RunFlag): Promise<number> {
  const folder = await namedFolder(flags, { prefersLive: true });
  const reply = await sendRequest(folder, { type: "pause" }, contextOf());
  return confirm(folder, reply, `Run ${folder.runId} is paused. Its running nodes go on.`);
}

// tea answer, tea say, and the hidden `tea ask` that a gate's window runs

export async function answer(name: string, typed: string, flags: RunFlag & { note?: string }): Promise<number> {
  const context = contextOf();
  const { folder, state, status } = await observeRun((await runWithNode(flags, name)).folder);
  const node = namedNode(state, name);
  const choice = typed.trim().toLowerCase();
  const { sendRequest } = await import("../../run/control/send-request.ts");
  const reply = await sendRequest(folder, { type: "answer", node: node.job.id, choice, note: flags.note }, context);
  if (!reply.isAccepted) throw new TeaError(reply.reason, reply);
  const needsResume = (status === "interrupted" || state.isPaused) && choice !== questionOf(node)?.choices.at(-1);
  printLines(process.stderr, [
    `Answered ${nodeName(node.job)}: ${choice}`,
    ...(needsResume
      ? [
          `The run ${status === "interrupted" ? "has no controller" : "is paused"}. The node goes on after: ${commandFor(state, "resume")}`,
        ]
      : []),
  ]);
  return EXIT.success;
}

export async function sayToAgent(name: string, words: string[], flags: RunFlag): Promise<number> {
  const { folder, state } = await runWithNode(flags, name);
  const { job } = namedNode(state, name);
  const text = words.join(" ");
  if (text.trim() === "") throw new TeaError("The message is empty");
  const { sendRequest } = await import("../../run/control/send-request.ts");
  const reply = await sendRequest(folder, { type: "say", node: job.id, text }, contextOf());
  if (!reply.isAccepted) throw new TeaError(reply.reason, reply);
  printLines(process.stderr, [
    `Told ${nodeName(job)}. Its agent gets it at once if it can, and else as its next turn.`,
  ]);
  return EXIT.success;
}

export async function askAtGate(file: string): Promise<number> {
  const link = NodeLink.launchedWith(file);
  const question = { text: readFileSync(file, "utf8"), choices: APPROVAL, isGate: true, takesNoNote: !link.hasAgent };
  const { choice, wasAsked, note } = await ask(question, { link });
  if (choice === "approve") return EXIT.success;
  link.reject(wasAsked ? withNote("Rejected", note) : "Rejected, with nobody to ask; use --ask wait");
  return EXIT.failure;
}
