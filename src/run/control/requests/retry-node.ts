// Asks a live run to start a node anew, with its attributes as the plan's file has them now.

import { isDeepStrictEqual } from "node:util";
import { executorFor } from "../../../executor/executors.ts";
import { needsOf, reachableFrom } from "../../../plan/graph.ts";
import type { Plan } from "../../../plan/plan.ts";
import { jobsOf } from "../../../plan/plan.ts";
import { withTeardowns } from "../../../plan/teardowns.ts";
import { withKeptLists } from "../../foreach/kept-lists.ts";
import type { Context } from "../../store/context.ts";
import { observeRun } from "../../store/observe.ts";
import type { RunFolder } from "../../store/run-folder.ts";
import type { ResumeRequest } from "../resume-run.ts";
import { readAgain } from "../resume-run.ts";
import type { Reply } from "./requests.ts";
import { refusalOf, refused } from "./requests.ts";
import { sendRequest } from "./send-request.ts";

/** Throws the plan's first fault, and then nothing has changed. */
export async function retryNode(
  folder: RunFolder,
  id: string,
  context: Context,
  options: Pick<ResumeRequest, "onWarnings" | "force"> = {},
): Promise<Reply> {
  const { state } = await observeRun(folder);
  const refusal = refusalOf(state, { type: "retry", node: id });
  if (refusal) return refusal;
  const plan = withTeardowns(withKeptLists(state, (await readAgain(state, options, context)).plan, state.options));
  const job = jobsOf(plan).find((each) => each.id === id);
  const hint = "A live run keeps its graph. Cancel the run, and resume it.";
  if (!job) return refused(`The plan no longer has "${id}"`, hint);
  const ancestorsIn = (each: Plan) => reachableFrom([id], needsOf(each));
  if (!isDeepStrictEqual(ancestorsIn(plan), ancestorsIn(state.plan)))
    return refused(`The dependencies of "${id}" have changed`, hint);
  const { label, shown, work, origin } = job;
  executorFor(work, state.options.executor).require(context.environment);
  return sendRequest(folder, { type: "retry", node: id, job: { label, shown, work, origin } }, context, options);
}
