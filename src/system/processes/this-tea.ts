// How to start the tea that is running, whether or not it is on PATH.
import { join } from "node:path";

export function thisTea(): string[] {
  return [process.execPath, join(__dirname, "tea.cjs")];
}
