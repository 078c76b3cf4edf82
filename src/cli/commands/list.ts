// tea list

import { loadPlan, withBacklogsNow } from "../../plan/load-plan.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeListJson, nodeListLines } from "../../view/listings/node-list.ts";
import { printLines } from "../../view/style.ts";
import { namedOrDefault } from "../arguments/default-plan.ts";
import { type InputFlags, inputOfFlags } from "../arguments/input-object.ts";

export async function list(named: string | undefined, flags: InputFlags & { json?: boolean }): Promise<number> {
  const { file, directory } = namedOrDefault(named);
  const options = { input: (await inputOfFlags(flags)) ?? {}, directory, missingWork: "warn" } as const;
  const plan = withBacklogsNow((await loadPlan(file, options)).plan, options);
  printLines(process.stdout, flags.json ? [JSON.stringify(nodeListJson(plan))] : nodeListLines(plan));
  return EXIT.success;
}
