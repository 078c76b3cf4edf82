// tea run
import type { Command } from "commander";
import { TeaError } from "../../text/diagnostic.ts";
import { kindOfFile } from "../arguments/file-kind.ts";
import { ONLY_FOR } from "../definitions/run-options.ts";
import type { PlanFlags } from "./run-plan.ts";
import type { WorkflowFlags } from "./run-workflow.ts";

const HINTS = {
  plan: "A plan takes its values from --dot-input.",
  workflow: "If the file is a DOT plan, name it with --from-dot.",
};

export async function run(
  named: string | undefined,
  flags: PlanFlags & WorkflowFlags & { fromDot?: string },
  command: Command,
): Promise<number> {
  const { fromDot } = flags;
  if (named !== undefined && fromDot !== undefined)
    throw new TeaError(`Give one file, not both ${named} and --from-dot ${fromDot}`);
  const file = named ?? fromDot;
  if (file === undefined)
    throw new TeaError("Nothing to run", { hint: "Use tea run --from-dot plan.dot, or tea run workflow.yaml." });
  const kind = fromDot === undefined ? kindOfFile(file) : "plan";
  const stray = ONLY_FOR[kind === "plan" ? "workflow" : "plan"].find(
    (option) => command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (stray) throw new TeaError(`${stray.long} does not apply to a ${kind}`, { hint: HINTS[kind] });
  if (kind === "plan") return (await import("./run-plan.ts")).runPlanFile(file, flags);
  return (await import("./run-workflow.ts")).runWorkflowFile(file, flags);
}
