// A run as scripts read it: the result of `--output`.

import { instanceJson } from "../plan/foreach/instances.ts";
import type { RunStatus } from "../run/model/events.ts";
import type { NodeState, RunState } from "../run/model/state.ts";
import { isUpToDate, liveAttempt, questionOf, screenQuestionOf } from "../run/model/state.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { sessionOfNode } from "./node-facts.ts";
import { answerCommand } from "./notes.ts";
import { RunFacts, skippedPhases } from "./run-facts.ts";

function nodeJson(node: NodeState, run: RunFacts) {
  const [{ state, folder }, facts] = [run, run.of(node)];
  const { job, progress, attempts } = node;
  const outcome = "error" in progress ? progress : undefined;
  const question = questionOf(node);
  const queued = attempts.at(-1)?.queueJob;
  const { commit, review, notices } = facts;
  const window = attempts.at(-1)?.window;
  return {
    id: job.id,
    label: job.label,
    phase: job.phase,
    instance: instanceJson(job),
    status: progress.status,
    success: progress.status === "succeeded",
    exit_code: outcome?.exit_code ?? null,
    error: outcome?.error ?? null,
    elapsed: facts.lastSeconds,
    total_elapsed: Number((facts.seconds ?? 0).toFixed(3)),
    waited: facts.waitedSeconds || undefined,
    attempts: attempts.length,
    window: window ?? null,
    log: window ? folder.log(window) : null,
    skip_reason: progress.status === "skipped" ? progress.reason : undefined,
    up_to_date: outcome?.isUpToDate,
    run_reason: isUpToDate(node) ? undefined : attempts.at(-1)?.run_reason,
    held_by: progress.status === "pending" ? progress.heldBy : undefined,
    shared_from: attempts.at(-1)?.shares?.run,
    left_to: attempts.at(-1)?.leftTo,
    killed: outcome?.killed,
    allowed: outcome?.isAllowed,
    outputs: node.outputs.size > 0 ? Object.fromEntries(node.outputs) : undefined,
    job_id: queued?.id,
    host: queued?.host,
    queue_reason: queued?.reason,
    step: liveAttempt(node)?.steps.at(-1),
    ready: job.work.service ? attempts.at(-1)?.isReady === true : undefined,
    tears_down: job.tearsDown,
    handoff: outcome?.handoff,
    unchanged: outcome?.unchanged,
    commit,
    review,
    notices,
    remedy: outcome?.remedy,
    agent: attempts.findLast(({ agent }) => agent)?.agent?.preset,
    session: sessionOfNode(node),
    usage: facts.usage,
    activity: liveAttempt(node)?.agent?.activity,
    quiet_seconds: facts.quietSeconds,
    until: question?.until,
    question: question?.text ?? screenQuestionOf(node),
    choices: question?.choices,
    answer: question?.answer,
    answer_command: answerCommand(state, node),
  };
}

export function resultJson(state: RunState, folder: RunFolder, status: RunStatus = state.end?.status ?? "running") {
  const run = new RunFacts({ state, folder, status });
  return {
    version: 1,
    run_id: state.start.run_id,
    status,
    skipped_phases: skippedPhases(state),
    paused: (status === "running" && state.isPaused) || undefined,
    usage: state.usage,
    nodes: [...state.nodes.values()].map((node) => nodeJson(node, run)),
  };
}
