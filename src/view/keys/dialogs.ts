// What the keys open: a question, a confirmation, the help or a log.

import type { Question } from "../../mailbox/messages.ts";
import { noteFault } from "../../mailbox/questions.ts";
import type { NodeState } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { lastLines } from "../../secrets/logs.ts";
import { cut, widthOf } from "../../text/columns.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import type { Paint } from "../style.ts";
import type { KeyAction } from "./actions.ts";
import { isCharacter } from "./typing.ts";

// The questions that keys ask before they act. Pure.

export interface Dialog {
  /** The last one says what to press. */
  paragraphs(): string[];
  /** Is given all the keys that arrived at once. */
  press(keys: readonly string[]): KeyAction | "open" | "closed";
}

const LONGEST_NOTE = 10_000;
const NOTE_SHOWN = 200;

export function confirmation(warning: string, action: KeyAction): Dialog {
  return {
    paragraphs: () => [`${warning} y/N`],
    press: (keys) => (keys.length === 1 && keys[0]?.toLowerCase() === "y" ? action : "closed"),
  };
}

export function answering(node: string, name: string, question: Question): Dialog {
  const { text, choices } = question;
  let choice: string | undefined;
  let note: string[] = [];
  const takesNote = () => noteFault(question, choice ?? "", "a note") === undefined;
  return {
    paragraphs() {
      const [asked, typed] = [`${name}: ${text}`, `${note.slice(-NOTE_SHOWN).join("")}_`];
      if (choice === undefined)
        return [asked, `${choices.map((each, place) => `${place + 1} ${each}`).join(" · ")} · Esc back`];
      const field = choice === "reply" ? [asked, `Reply: ${typed}`] : takesNote() ? [`Note (optional): ${typed}`] : [];
      return [...field, `Enter sends "${choice}" to ${name} · Esc back`];
    },
    press(keys) {
      const only = keys.length === 1 ? keys[0] : undefined;
      if (choice === undefined) {
        choice = choices[Number(only) - 1];
        return choice === undefined ? "closed" : "open";
      }
      if (only === "escape") return "closed";
      const typed = note.join("").trim() || undefined;
      if (only === "enter")
        return choice === "reply" && !typed ? "open" : { type: "answer", node, choice, note: typed };
      for (const key of takesNote() ? keys : []) {
        if (key === "backspace") note.pop();
        else if (key === "clear") note = [];
        else if (note.length >= LONGEST_NOTE) continue;
        else if (isCharacter(key)) note.push(key);
        // A line end in pasted text sends nothing.
        else if (key === "enter" || key === "tab") note.push(" ");
      }
      return "open";
    },
  };
}

// What the keys open under a view: help, the end of a log, a question or a reply.

export interface PanelRoom {
  readonly columns: number;
  readonly rows: number;
}

/** Words stay whole, unless one is longer than a line. */
export function wrapped(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of oneLine(text).split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && widthOf(longer) <= columns) lines[lines.length - 1] = longer;
    else lines.push(cut(word, columns));
  }
  return lines;
}

export function helpLines({ columns, rows }: PanelRoom, wayBack: string, canLeave: boolean): string[] {
  const keys: (readonly [key: string, word: string, meaning: string])[] = [
    ["Tab, arrows", "select", "Select a node, also one that is not shown"],
    ["o", "log", "Show or hide the end of its log"],
    ["Enter", "window", `Go to its window (back: ${wayBack})`],
    ["a", "answer", "Answer its question, with a note if you like"],
    ["r", "retry", "Retry it"],
    ["s", "skip", "Skip it, and run what depends on it"],
    ["c", "cancel", "Cancel it"],
    ["C", "cancel all", "Cancel the whole run"],
    ["p", "pause", "Pause the run, or go on"],
    ...(canLeave ? [["q", "leave", "Leave. The run goes on"] as const] : []),
    ["Esc", "close", "Close this"],
  ];
  const table = keys.map(([key, , meaning]) => `  ${key.padEnd(12)} ${meaning}`);
  if (table.length <= rows && table.every((line) => line.length <= columns)) return table;
  return wrapped(keys.map(([key, word]) => `${key}\u00a0${word}`).join(" · "), columns).slice(0, rows);
}

export function logLines(node: NodeState, folder: RunFolder, { columns, rows }: PanelRoom, paint: Paint): string[] {
  if (rows < 2) return [];
  const window = node.attempts.at(-1)?.window;
  const lines = window ? lastLines(folder.log(window), rows - 1) : [];
  return [
    paint("cyan", cut(`── ${nodeName(node.job)}: the end of its log (o closes) ──`, columns)),
    ...lines.map((line) => cut(line.replaceAll("\t", "  "), columns)),
    ...(lines.length > 0 ? [] : [paint("dim", cut(window ? "It has printed nothing." : "It has not run.", columns))]),
  ];
}
