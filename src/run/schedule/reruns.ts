// Decides what a resume keeps and what it runs again. Pure.

import { isDeepStrictEqual } from "node:util";
import type { Work } from "../../plan/attributes/table.ts";
import { rowOf } from "../../plan/attributes/table.ts";
import { dependentsOf, needsOf, reachableFrom } from "../../plan/graph.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { bindPlaceholders, fillPlaceholders } from "../../plan/placeholders/placeholders.ts";
import { type Job, jobsOf, type Plan, plainTextsOf, shellTextsOf, textsOf } from "../../plan/plan.ts";
import { withoutTeardowns } from "../../plan/teardowns.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { type Mapping, parseMapping } from "../../text/formats/exact-json.ts";
import type { Rerun, RunOptions } from "../model/events.ts";
import { owedTeardowns } from "../model/set-ups.ts";
import {
  hasBegun,
  hasWorkToUndo,
  isDeselected,
  isFinal,
  isSkippedFor,
  liveAttempts,
  NO_WINDOW,
  type NodeState,
  type RunState,
  UNKNOWN_EXIT,
} from "../model/state.ts";
import { hasDied, withNeededAgain } from "./needed-again.ts";
import { gainedDependencies } from "./new-dependencies.ts";

const USES_LABEL = /\{\{\s*label\s*\}\}|TEA_LABEL/;

/** All that decides what a node does. */
export function workOf(job: Job, input: Mapping, { workflow }: RunOptions): unknown {
  const work: Work = Object.fromEntries(
    Object.entries(job.work).filter(([name, value]) => value !== undefined && !rowOf(name)?.keepsSuccess),
  );
  const { command, ...settings } = work;
  const texts = textsOf(work);
  const scope = scopeOf(job, { input });
  return {
    settings,
    // Not the ids, which change with the list of a `foreach`. A new dependency is noticed by itself.
    on: new Set(job.on?.map(([, kind]) => kind)),
    command: workflow ? { workflow, input } : command,
    label: workflow || texts.some((text) => USES_LABEL.test(text)) ? job.label : undefined,
    values: shellTextsOf(work).map((text) => bindPlaceholders(text, { ...scope, shell: work.shell }).variables),
    filled: plainTextsOf(work).map((text) => fillPlaceholders(text, scope, job).script),
  };
}

function reasonInResult({ progress }: NodeState, { work }: Job): Rerun["reason"] | undefined {
  if (progress.status === "failed") {
    // `allow_failure` allows a result. Such a node never gave one.
    if (progress.error?.startsWith(UNKNOWN_EXIT) || progress.error?.startsWith(NO_WINDOW)) return "lost";
    return progress.isAllowed && work.allow_failure ? undefined : "failed";
  }
  if (progress.status === "cancelled") return "cancelled";
  return progress.status === "skipped" && progress.reason === "upstream" ? "skipped" : undefined;
}

/** Its dependents would otherwise run without its changes. */
const isMergedOnlyNow = ({ work: before }: Job, { work: now }: Job) =>
  now.sandbox === "worktree" && before.merge === "never" && now.merge !== "never";

export function checkResumable(state: RunState, plan: Plan, from: readonly string[]): void {
  const ids = new Set(jobsOf(plan).map(({ id }) => id));
  const gone = liveAttempts(state).find(({ node: { job } }) => !ids.has(job.tearsDown ?? job.id))?.node.job.id;
  if (gone !== undefined) {
    throw new TeaError(`"${gone}" is still running, but the plan no longer has it`, {
      hint: "Put it back, or stop it with tea cancel NODE.",
    });
  }
  const owed = owedTeardowns(state).find((node) => !isFinal(node) && !ids.has(node.job.tearsDown ?? ""));
  if (owed) {
    throw new TeaError(`"${owed.job.tearsDown}" has not been torn down, but the plan no longer has it`, {
      hint: "Put it back, or run its teardown with tea cancel.",
    });
  }
  const left = from.find((id) => isDeselected(state.nodes.get(id)));
  if (left !== undefined)
    throw new TeaError(`"${left}" was left out of this run`, { hint: "To run it, start a new run." });
}

/** `state` is the run so far; `plan` and `options` are how it is to go on. `stale` nodes are no longer up to date. */
export function rerunsOf(
  state: RunState,
  plan: Plan,
  options: RunOptions,
  from: readonly string[],
  stale?: ReadonlySet<string>,
): Rerun[] {
  const [oldInput, newInput] = [parseMapping(state.options.input), parseMapping(options.input)];
  const reasons = new Map<string, Rerun["reason"]>();
  const unfinished: string[] = [...from];
  const jobs = new Set(jobsOf(plan).map(({ id }) => id));
  const staysOut = (node: NodeState | undefined) =>
    isDeselected(node) || (node !== undefined && isSkippedFor(node, "user") && !from.includes(node.job.id));
  const reordered = gainedDependencies(state.plan, plan, (id) => !jobs.has(id) || staysOut(state.nodes.get(id)));
  const planned = jobsOf(withoutTeardowns(plan));
  const used = reachableFrom(
    planned.flatMap(({ needs }) => needs),
    needsOf(plan),
  );
  for (const job of planned) {
    const node = state.nodes.get(job.id);
    if (staysOut(node)) continue;
    if (node && hasBegun(node)) {
      const isChanged =
        isMergedOnlyNow(node.job, job) ||
        !isDeepStrictEqual(workOf(node.job, oldInput, state.options), workOf(job, newInput, options));
      const reason = from.includes(job.id)
        ? "from"
        : (reasonInResult(node, job) ?? (isChanged ? "changed" : reordered.has(job.id) ? "order" : undefined));
      if (!reason && !stale?.has(job.id)) continue;
      if (node.hasServed && !isChanged && reason !== "from" && !reordered.has(job.id)) {
        // Starting it for nobody, and stopping it again, would make a success of its failure.
        if (!(hasDied(node) && used.has(job.id))) reasons.set(job.id, "needed");
        continue;
      }
      reasons.set(job.id, reason ?? "stale");
    }
    unfinished.push(job.id);
  }
  // A test that passed on a failed build proves nothing.
  const dependents = dependentsOf(plan);
  const downstream = reachableFrom(
    unfinished.flatMap((id) => dependents.get(id) ?? []),
    dependents,
  );
  const reruns = planned.flatMap(({ id }): Rerun | [] => {
    const node = state.nodes.get(id);
    if (!node || !(reasons.has(id) || downstream.has(id)) || staysOut(node) || !hasWorkToUndo(node)) return [];
    const own = reasons.get(id);
    return {
      node: id,
      reason: !own || (own === "needed" && downstream.has(id)) ? "dependency" : own,
      upstream: downstream.has(id) || reordered.has(id) || undefined,
    };
  });
  return withNeededAgain(state, plan, reruns);
}
