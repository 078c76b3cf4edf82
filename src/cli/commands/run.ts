// tea run

import { existsSync } from "node:fs";
import type { Command } from "commander";
import { TeaError } from "../../text/diagnostic.ts";
import { DEFAULT_PLAN, runOperandsOf } from "../arguments/operands.ts";
import { ONLY_FOR } from "../definitions/run-options.ts";
import type { PlanFlags } from "./run-plan.ts";
import type { WorkflowFlags } from "./run-workflow.ts";

const HINTS = {
  plan: "It is for a YAML workflow.",
  workflow: "If the file is a DOT plan, name it with --from-dot.",
};

export async function run(
  named: string | undefined,
  nodes: string[],
  flags: PlanFlags & WorkflowFlags & { fromDot?: string },
  command: Command,
): Promise<number> {
  const words = named === undefined ? [] : [named, ...nodes];
  // commander drops the dashes, and gives what follows them as further operands.
  const dashes = process.argv.indexOf("--");
  const args = dashes === -1 ? [] : words.splice(words.length - (process.argv.length - dashes - 1));
  const operands = { ...(await runOperandsOf(words, flags.fromDot)), args: args.length > 0 ? args : undefined };
  const { kind, file, targets } = operands;
  if (flags.all && targets.length + (flags.only?.length ?? 0) > 0)
    throw new TeaError("--all cannot go with the name of a node", { hint: "Drop one of them." });
  // A word that is no file was most likely meant as a node.
  if (kind === "workflow" && !/[./]/.test(file) && !existsSync(file))
    throw new TeaError(`Cannot read ${file}: no such file`, {
      hint: `If it is a node, name its plan first: there is no ${DEFAULT_PLAN} here or in a folder above.`,
    });
  if (kind === "workflow" && targets.length > 0)
    throw new TeaError(`A workflow runs whole, so it cannot be given the node ${targets[0]}`, { hint: HINTS.workflow });
  if (kind === "workflow" && operands.args)
    throw new TeaError("A workflow takes no words after --", { hint: "Give it values with --set or --input." });
  const stray = ONLY_FOR[kind === "plan" ? "workflow" : "plan"].find(
    (option) => command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (stray) throw new TeaError(`${stray.long} does not apply to a ${kind}`, { hint: HINTS[kind] });
  if (kind === "plan") return (await import("./run-plan.ts")).runPlanFile(operands, flags);
  return (await import("./run-workflow.ts")).runWorkflowFile(file, flags);
}
