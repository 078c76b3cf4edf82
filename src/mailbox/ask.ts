// Asks a person: at this terminal and, inside a run, through the mailbox too. Gates and tasks both ask here.

import { closeSync, constants, openSync, readSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import { untilFolderShows } from "../system/files/folder-watch.ts";
import { printable } from "../text/printable.ts";
import { shellQuote } from "../text/shell/words.ts";
import type { Question } from "./messages.ts";
import type { NodeLink } from "./node-link.ts";
import { giveAnswer, noteFault, noteOf, noteWords, safeAnswer } from "./questions.ts";

export type AskMode = "wait" | "never";

export interface Answer {
  readonly choice: string;
  /** False when it is the safe answer, because there was nobody to ask. */
  readonly wasAsked: boolean;
  readonly note?: string | undefined;
  /** The changes that the person had before them, where that is known. */
  readonly seen?: string | undefined;
}

interface Asking {
  readonly link: NodeLink | undefined;
  readonly mode?: AskMode | undefined;
  readonly signal?: AbortSignal;
  /** It is polled. Once it is true, the question gets its first answer without a person. */
  readonly isMoot?: (() => boolean) | undefined;
  /** It is called before any wait for a slot, in which the node may be stopped. */
  readonly onNote?: ((note: string, choice: string) => void) | undefined;
}

type Given = Omit<Answer, "wasAsked">;

const MOOT_POLL_MS = 250;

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
function listen(
  question: Question,
  { isMoot }: Asking,
  onChoice: (given: Given) => void,
  onEnd: () => boolean,
): () => void {
  const { choices } = question;
  const poll = isMoot && setInterval(() => isMoot() && onChoice({ choice: choices[0] ?? "" }), MOOT_POLL_MS);
  const prompt = () => say(`Type ${choices.map((each) => (each === "reply" ? "your reply," : each)).join(" or ")}: `);
  let terminal: ReadStream | undefined;
  const open = (count: number) => {
    // A stream of its own: it can be closed again, so that later commands get the keys.
    terminal = new ReadStream(openSync("/dev/tty", "r"));
    terminal.on("end", () => onEnd() && count < MOST_ENDS_OF_INPUT && open(count + 1));
    createInterface({ input: terminal, terminal: false })
      .on("error", onEnd)
      .on("line", (line) => {
        const [typed = "", ...rest] = line.split(":");
        const word = typed.trim().toLowerCase();
        const isReply = choices[0] === "reply" && !choices.includes(word);
        const [choice, note] = isReply
          ? ["reply", line.trim() || undefined]
          : [word, rest.join(":").trim() || undefined];
        const fault = noteFault(question, choice, note);
        if (choices.includes(choice) && !fault) return onChoice({ choice, note });
        if (choices.includes(choice)) say(`${fault}.\n`);
        prompt();
      });
  };
  if (process.stdin.isTTY) {
    prompt();
    open(1);
  }
  return () => {
    clearInterval(poll);
    terminal?.destroy();
  };
}

async function askInRun(question: Question, { mailbox }: NodeLink, asking: Asking): Promise<Given> {
  const { signal } = asking;
  const number = mailbox.post("question", question);
  const { TEA_NODE = "", TEA_RUN_ID = "" } = process.env;
  say(
    printable(
      `From anywhere: tea answer ${shellQuote(TEA_NODE)} ${question.choices[0]} --run ${TEA_RUN_ID.slice(0, 4)}${noteWords(question)}\n`,
    ),
  );
  const stop = listen(
    question,
    asking,
    ({ choice, note }) => giveAnswer(mailbox, number, choice, note),
    () => true,
  );
  const choice = await untilFolderShows(mailbox.folder, () => mailbox.read(`answer-${number}`), signal).finally(stop);
  say(`\nAnswered: ${choice}\n`);
  const note = noteOf(mailbox, number);
  if (note) asking.onNote?.(note, choice);
  // Ending needs no slot. Rejected work may go back with its note.
  if (choice !== safeAnswer(question) || (choice === "reject" && note && !question.isGate && !question.takesNoNote))
    await untilFolderShows(mailbox.folder, () => mailbox.has(`go-${number}`), signal);
  return { choice, note, seen: mailbox.read(`seen-${number}`) };
}

function askHere(question: Question, asking: Asking): Promise<Given> {
  let stop: (() => void) | undefined;
  return new Promise<Given>((resolve, reject) => {
    asking.signal?.addEventListener("abort", () => reject(asking.signal?.reason));
    const take = (given: Given) => {
      if (given.note) asking.onNote?.(given.note, given.choice);
      resolve(given);
    };
    stop = listen(question, asking, take, () => {
      if (!question.until) resolve({ choice: safeAnswer(question) });
      return false;
    });
  }).finally(() => stop?.());
}

export async function ask(question: Question, asking: Asking): Promise<Answer> {
  const { link, mode, signal } = asking;
  signal?.throwIfAborted();
  const hasPerson = (mode ?? process.env.TEA_ASK) !== "never" && (link !== undefined || process.stdin.isTTY);
  const mayWait = hasPerson || question.until !== undefined;
  if (mayWait && process.stdin.isTTY) dropTypeAhead();
  say(`${hasPerson && !question.until && process.stderr.isTTY ? "\x07" : ""}\n? ${printable(question.text)}\n`);
  if (mayWait)
    return {
      ...(await (link ? askInRun(question, link, asking) : askHere(question, asking))),
      wasAsked: true,
    };
  say(`Nobody can be asked, so the answer is: ${safeAnswer(question)}\n`);
  return { choice: safeAnswer(question), wasAsked: false };
}
