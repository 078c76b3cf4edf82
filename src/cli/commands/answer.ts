// tea answer, and the hidden `tea ask` that a gate's window runs
import { readFileSync } from "node:fs";
import { ask } from "../../mailbox/ask.ts";
import { ownMailbox } from "../../mailbox/mailbox.ts";
import { APPROVAL, Questions, safeAnswer } from "../../mailbox/questions.ts";
import { liveAttempt, questionOf } from "../../run/model/state.ts";
import { findRunFolder } from "../../run/store/find-run.ts";
import { observeRun } from "../../run/store/observe.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { nodeName, someOf } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { commandFor } from "../../view/wording.ts";
import { namedNode, type RunFlag } from "../arguments/stored-run.ts";

export async function answer(name: string, typed: string, flags: RunFlag): Promise<number> {
  const { folder, state, status } = await observeRun(findRunFolder(flags.run));
  const node = namedNode(state, name);
  const [attempt, question] = [liveAttempt(node), questionOf(node)];
  if (!attempt || !question) {
    const waiting = [...state.byStatus.waiting].map(({ job }) => job.id);
    throw new TeaError(`"${node.job.id}" has no open question: it is ${node.progress.status}`, {
      hint: waiting.length > 0 ? `Waiting: ${someOf(waiting, 10)}` : undefined,
    });
  }
  const choice = typed.trim().toLowerCase();
  if (!question.choices.includes(choice))
    throw new TeaError(`"${typed}" does not answer: ${question.text}`, {
      hint: `Give ${question.choices.join(" or ")}.`,
    });
  const questions = new Questions(folder.mailbox(attempt.window));
  const number = attempt.questions.length;
  if (!questions.give(number, choice) && questions.answer(number) !== choice)
    throw new TeaError(`"${node.job.id}" was already answered: ${questions.answer(number)}`);
  const needsResume = status === "interrupted" && choice !== safeAnswer(question);
  printLines(process.stderr, [
    `Answered ${nodeName(node.job)}: ${choice}`,
    ...(needsResume ? [`The run has no controller. The node goes on after: ${commandFor(state, "resume")}`] : []),
  ]);
  return EXIT.success;
}

export async function askAtGate(file: string): Promise<number> {
  const { choice, wasAsked } = await ask({ text: readFileSync(file, "utf8"), choices: APPROVAL, isGate: true });
  if (choice === "approve") return EXIT.success;
  ownMailbox()?.failForGood(wasAsked ? "Rejected" : "Rejected, with nobody to ask; use --ask wait");
  return EXIT.failure;
}
