// tea answer, tea say, and the hidden `tea ask` that a gate's window runs

import { readFileSync } from "node:fs";
import { ask } from "../../mailbox/ask.ts";
import { NodeLink } from "../../mailbox/node-link.ts";
import { APPROVAL, withNote } from "../../mailbox/questions.ts";
import { commandFor } from "../../run/model/commands.ts";
import { questionOf } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { observeRun } from "../../run/store/observe.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { namedNode, type RunFlag, runWithNode } from "../arguments/stored-run.ts";

export async function answer(name: string, typed: string, flags: RunFlag & { note?: string }): Promise<number> {
  const context = contextOf();
  const { folder, state, status } = await observeRun((await runWithNode(flags, name)).folder);
  const node = namedNode(state, name);
  const choice = typed.trim().toLowerCase();
  const { sendRequest } = await import("../../run/control/requests/send-request.ts");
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
  const { sendRequest } = await import("../../run/control/requests/send-request.ts");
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
