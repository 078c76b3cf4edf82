// A patch for a terminal. What the changed files hold cannot drive it.
import { printable } from "../../text/printable.ts";
import type { Colour, Paint } from "../style.ts";

const COLOURS: Readonly<Record<string, Colour>> = { d: "bold", "@": "cyan", "+": "green", "-": "red" };

export function diffForTerminal(patch: string, paint: Paint): string {
  return printable(patch).replace(/^(?:diff |[@+-]).*/gm, (line) => paint(COLOURS[line.charAt(0)] ?? "bold", line));
}
