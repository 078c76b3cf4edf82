// A run as scripts read it: the result of `--output`, and the lines of `--stream`.

import { instanceJson } from "../../plan/foreach/instances.ts";
import { sessionOfNode, usageOf } from "../model/agents.ts";
import { answerCommand } from "../model/commands.ts";
import type { RunEvent, RunStatus } from "../model/events.ts";
import {
  elapsedOf,
  isUpToDate,
  liveAttempt,
  type NodeState,
  nodeOf,
  questionOf,
  type RunState,
  screenQuestionOf,
} from "../model/state.ts";
import { skippedPhases } from "../model/verdict.ts";
import type { ListedRun } from "../store/list-runs.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { quietSeconds } from "./run-folder.ts";

const PIECE_LENGTH = 1 << 24;

function nodeJson(node: NodeState, state: RunState, folder: RunFolder) {
  const { job, progress, attempts } = node;
  const outcome = "error" in progress ? progress : undefined;
  const question = questionOf(node);
  const queued = attempts.at(-1)?.job;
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
    elapsed: elapsedOf(node, Date.now()) ?? 0,
    attempts: attempts.length,
    window: window ?? null,
    log: window ? folder.log(window) : null,
    skip_reason: progress.status === "skipped" ? progress.reason : undefined,
    up_to_date: outcome?.isUpToDate,
    run_reason: isUpToDate(node) ? undefined : attempts.at(-1)?.run_reason,
    held_by: progress.status === "pending" ? progress.heldBy : undefined,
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
    remedy: outcome?.remedy,
    agent: attempts.findLast(({ agent }) => agent)?.agent?.preset,
    session: sessionOfNode(node),
    usage: usageOf(node),
    activity: liveAttempt(node)?.agent?.activity,
    quiet_seconds: quietSeconds(node, folder, Date.now()),
    until: question?.until,
    question: question?.text ?? screenQuestionOf(node),
    choices: question?.choices,
    answer: question?.answer,
    answer_command: answerCommand(state, node),
  };
}

export function resultJson(state: RunState, folder: RunFolder, status: RunStatus = state.end?.status ?? "running") {
  return {
    version: 1,
    run_id: state.start.run_id,
    status,
    skipped_phases: skippedPhases(state),
    paused: (status === "running" && state.isPaused) || undefined,
    usage: state.usage,
    nodes: [...state.nodes.values()].map((node) => nodeJson(node, state, folder)),
  };
}

/** As text, a node at a time: all their outputs together may not fit in one string. It is what `JSON.stringify` gives. */
export function* resultText({ nodes, ...run }: ReturnType<typeof resultJson>, indent?: 2): Generator<string> {
  const [open, close] = JSON.stringify({ ...run, nodes: [] }, null, indent).split(/(?=\]\s*\}$)/);
  const margin = indent ? "\n    " : "";
  let text = open ?? "";
  for (const [index, node] of nodes.entries()) {
    text += `${index > 0 ? "," : ""}${margin}${JSON.stringify(node, null, indent).replaceAll("\n", margin)}`;
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = "";
  }
  yield `${text}${indent && nodes.length > 0 ? "\n  " : ""}${close}\n`;
}

export function runListJson(runs: readonly ListedRun[]) {
  const listed = runs.map((run) => {
    const known = { run_id: run.folder.runId, status: run.status, started_at: new Date(run.startedAt).toISOString() };
    if (run.status === "unreadable") return { ...known, error: run.problem };
    const { start, end, counts } = run;
    return { ...known, ended_at: end?.timestamp ?? null, plan_file: start.plan_file, parent: start.parent, counts };
  });
  return { version: 1, runs: listed };
}

/** An event as `--stream` and the library give it. */
export function streamed(event: RunEvent, state: RunState, folder: RunFolder) {
  switch (event.type) {
    // Every stream opens with `start`.
    case "resume":
      return { ...state.start, ...event, type: "start" as const, resumed: true };
    case "plan":
      return { ...event, nodes: event.nodes.map(({ shown: _, ...node }) => node) };
    case "node_waiting":
      return { ...event, answer_command: answerCommand(state, nodeOf(state, event.node)) };
    case "retry":
    case "skip":
      return { ...event, node: event.name, plan: undefined };
    // A short secret could be guessed from its digest, and a stream may end up in a public log.
    case "expand":
      return { ...event, basis: undefined };
    case "node_up_to_date":
    case "node_complete":
      return {
        ...event,
        basis: undefined,
        evidence: undefined,
        outputs: event.outputs && Object.fromEntries(event.outputs),
      };
    case "node_start":
      return { ...event, basis: undefined, stamps: undefined, log: folder.log(event.window) };
    default:
      return event;
  }
}

export function streamLine(event: RunEvent, state: RunState, folder: RunFolder): string {
  return `${JSON.stringify(streamed(event, state, folder))}\n`;
}
