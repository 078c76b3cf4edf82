// Tells a plan from a workflow by its file's name.
import { STDIN } from "../../system/files/text-file.ts";

export function kindOfFile(file: string): "plan" | "workflow" {
  return file === STDIN || /\.(dot|gv)$/i.test(file) ? "plan" : "workflow";
}
