// tea's own words in a task's window.
import { printable } from "../text/printable.ts";

export const say = (text: string) => process.stderr.write(`${printable(text)}\n`);
