// The questions that keys ask before they act. Pure.

import type { Question } from "../../mailbox/messages.ts";
import { noteFault } from "../../mailbox/questions.ts";
import type { KeyAction } from "./actions.ts";
import { isCharacter } from "./key-names.ts";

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
