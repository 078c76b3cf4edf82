// Asks a person: at this terminal and, inside a run, through the mailbox too. Gates and tasks both ask here.

import { closeSync, constants, openSync, readSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import { untilFolderShows } from "../system/folder-watch.ts";
import { printable } from "../text/printable.ts";
import { shellQuote } from "../text/shell-words.ts";
import type { Question } from "./messages.ts";
import type { NodeLink } from "./node-link.ts";
import { giveAnswer, safeAnswer } from "./questions.ts";

export type AskMode = "wait" | "never";

export interface Answer {
  readonly choice: string;
  /** False when it is the safe answer, because there was nobody to ask. */
  readonly wasAsked: boolean;
}

const MOST_ENDS_OF_INPUT = 100;
const say = (text: string) => process.stderr.write(text);

/** What was typed before the question was asked does not answer it. */
function dropTypeAhead(): void {
  const terminal = openSync("/dev/tty", constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    while (readSync(terminal, Buffer.alloc(4096)) > 0);
  } catch {
    // There is no more.
  }
  closeSync(terminal);
}

/** Takes only a whole word: a stray `y` must approve nothing. Returns what stops it. */
function listen({ choices }: Question, onChoice: (choice: string) => void, onEnd: () => boolean): () => void {
  const prompt = () => say(`Type ${choices.join(" or ")}: `);
  let terminal: ReadStream | undefined;
  const open = (count: number) => {
    // A stream of its own: it can be closed again, so that later commands get the keys.
    terminal = new ReadStream(openSync("/dev/tty", "r"));
    terminal.on("end", () => onEnd() && count < MOST_ENDS_OF_INPUT && open(count + 1));
    createInterface({ input: terminal, terminal: false })
      .on("error", onEnd)
      .on("line", (line) => {
        const typed = line.trim().toLowerCase();
        if (choices.includes(typed)) onChoice(typed);
        else prompt();
      });
  };
  if (process.stdin.isTTY) {
    prompt();
    open(1);
  }
  return () => terminal?.destroy();
}

async function askInRun(question: Question, { mailbox }: NodeLink, signal: AbortSignal | undefined): Promise<string> {
  const number = mailbox.post("question", question);
  const { TEA_NODE = "", TEA_RUN_ID = "" } = process.env;
  say(
    printable(
      `From anywhere: tea answer ${shellQuote(TEA_NODE)} ${question.choices[0]} --run ${TEA_RUN_ID.slice(0, 4)}\n`,
    ),
  );
  const stop = listen(
    question,
    (choice) => giveAnswer(mailbox, number, choice),
    () => true,
  );
  const choice = await untilFolderShows(mailbox.folder, () => mailbox.read(`answer-${number}`), signal).finally(stop);
  say(`\nAnswered: ${choice}\n`);
  // Ending needs no slot.
  if (choice !== safeAnswer(question))
    await untilFolderShows(mailbox.folder, () => mailbox.has(`go-${number}`), signal);
  return choice;
}

function askHere(question: Question, signal: AbortSignal | undefined): Promise<string> {
  let stop: (() => void) | undefined;
  return new Promise<string>((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    stop = listen(question, resolve, () => {
      resolve(safeAnswer(question));
      return false;
    });
  }).finally(() => stop?.());
}

export async function ask(
  question: Question,
  { link, mode, signal }: { link: NodeLink | undefined; mode?: AskMode | undefined; signal?: AbortSignal },
): Promise<Answer> {
  signal?.throwIfAborted();

  const mayWait = (mode ?? process.env.TEA_ASK) !== "never" && (link !== undefined || process.stdin.isTTY);
  if (mayWait && process.stdin.isTTY) dropTypeAhead();
  say(`${mayWait && process.stderr.isTTY ? "\x07" : ""}\n? ${printable(question.text)}\n`);
  if (mayWait)
    return {
      choice: await (link ? askInRun(question, link, signal) : askHere(question, signal)),
      wasAsked: true,
    };
  say(`Nobody can be asked, so the answer is: ${safeAnswer(question)}\n`);
  return { choice: safeAnswer(question), wasAsked: false };
}
