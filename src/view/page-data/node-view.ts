// A node and its attempts as the data of its dialog.

import { basename, dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sessionOfNode, usageOf } from "../../facts/node-facts.ts";
import { answerCommand, failureReason, SKIP_REASONS } from "../../facts/notes.ts";
import type { ReportedRun } from "../../facts/run-facts.ts";
import { actionsShape, type Given } from "../../mailbox/messages.ts";
import { noteOf } from "../../mailbox/questions.ts";
import type { Work } from "../../plan/attributes/table.ts";
import { type Attempt, isUpToDate, type NodeState, workedMs, workFolderOf } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { readLogPart } from "../../system/files/log-file.ts";
import { formatDuration } from "../../text/duration.ts";
import { printable, shorten } from "../../text/printable.ts";
import { formatUsage, type Usage } from "../../text/usage.ts";
import type { AttemptView, LogView, NodeView, Pairs } from "../page/model.ts";

const MOST_NEEDS = 24;
const MOST_OUTPUTS = 200;
const TEXTS = {
  when: "When",
  approve: "Question",
  setup: "Set-up",
  command: "Command",
  prompt: "Prompt",
  agent: "Agent",
  write_test: "Write test",
  test: "Test",
  fix: "Fix",
  ready: "Ready test",
} as const;

export interface Room {
  /** For each command, fact or output. */
  readonly characters: number;
  readonly actionBytes: number;
  readonly logOf: (attempt: Attempt) => LogView;
}

type Values = Iterable<readonly [string, string | number | false | null | undefined]>;

export const logFolderOf = (folder: RunFolder) => `${dirname(folder.log("any"))}/`;

function pairsOf(values: Values, { characters }: Room): Pairs {
  return [...values].flatMap(([name, value]) =>
    value || value === "" ? [[printable(name), shorten(printable(String(value)), characters)] as const] : [],
  );
}

const factsIn = (facts: Record<string, string | number | false | null | undefined>, room: Room) =>
  pairsOf(Object.entries(facts), room).filter(([, value]) => value !== "");

const textsOf = (work: Work, room: Room) =>
  pairsOf(
    (Object.keys(TEXTS) as (keyof typeof TEXTS)[]).map((name) => [TEXTS[name], work[name]]),
    room,
  );

const outputsOf = (outputs: Iterable<readonly [string, string]>, room: Room) =>
  pairsOf([...outputs].slice(0, MOST_OUTPUTS), room);

const usageText = (usage: Usage | undefined) =>
  usage && `${formatUsage(usage)} (${usage.input_tokens} in, ${usage.output_tokens} out)`;

function actionsOf(
  folder: RunFolder,
  { window, agent }: Attempt,
  { actionBytes }: Room,
): Pick<AttemptView, "actions" | "lacksActions"> {
  if (!agent) return { actions: [] };
  const { bytes, size } = readLogPart(folder.mailbox(window).path("actions"), -Math.max(1, actionBytes));
  const whole = size > bytes.length ? bytes.subarray(bytes.indexOf("\n") + 1) : bytes;
  const actions = (actionsShape.decode(whole.toString()) ?? []).map((each) => ({
    ...each,
    text: printable(each.text),
  }));
  return { actions, lacksActions: size > bytes.length || undefined };
}

function answersOf(folder: RunFolder, { window, questions }: Attempt): string {
  const lines = questions.flatMap(({ text, answer }, place) => {
    if (!answer) return [];
    const note = noteOf(folder.mailbox(window), place + 1);
    return [`${answer}: ${text}`, ...(note ? [`Note: ${note}`] : [])];
  });
  return lines.join("\n");
}

function attemptView({ folder, state }: ReportedRun, node: NodeState, attempt: Attempt, room: Room): AttemptView {
  const { number, window, ended, endedAt = 0, queueJob: job, agent } = attempt;
  const took = formatDuration(workedMs(attempt, endedAt) / 1000);
  const { work } = attempt;
  const given = folder.mailbox(window).read("given");
  const listed = (pairs: Given["values"] | undefined) => pairs?.map((pair) => pair.join("=")).join("\n");
  const facts = {
    "Why it ran": (node.job.work.sources !== undefined || attempt.number > 1) && attempt.run_reason,
    Folder: given?.cwd ?? resolve(workFolderOf(state), work.cwd ?? "."),
    Values: listed(given?.values),
    Variables: listed(given?.env) || work.env,
    "Dotenv files": work.dotenv,
    Usage: node.attempts.length > 1 && usageText(agent?.usage),
    Steps: attempt.steps.join(" → "),
    Answers: answersOf(folder, attempt),
    "Slurm job": job?.id,
    Host: job?.host,
    "Queued for": job?.reason,
  };
  return {
    number,
    startedAt: attempt.startedAt,
    endedAt: attempt.endedAt,
    status: ended?.status ?? node.progress.status,
    ending: ended
      ? ended.error
        ? `${shorten(failureReason(ended), room.characters)}, after ${took}`
        : `in ${took}`
      : "",
    facts: factsIn(facts, room),
    texts: textsOf(attempt.work, room),
    outputs: outputsOf(attempt.outputs ?? [], room),
    ...actionsOf(folder, attempt, room),
    logFile: basename(folder.log(window)),
    log: room.logOf(attempt),
  };
}

export function nodeView(run: ReportedRun, node: NodeState, room: Room): NodeView {
  const { job, progress, attempts } = node;
  const outcome = "error" in progress ? progress : undefined;
  const facts = {
    Error: outcome?.error && `${outcome.error}${outcome.isAllowed ? " (allowed)" : ""}`,
    Skipped: progress.status === "skipped" && SKIP_REASONS[progress.reason],
    Result: isUpToDate(node) && "It was up to date, and did not run.",
    Remedy: outcome?.remedy,
    Handoff: outcome?.handoff,
    Usage: usageText(usageOf(node)),
    Conversation: sessionOfNode(node),
    Answer: answerCommand(run.state, node),
    Plan: run.state.former.has(job.id) && "The plan no longer has this node. It was renamed or removed.",
    Id: job.id !== job.label && run.state.nodes.has(job.id) && job.id,
    "For each": job.work.backlog ?? job.work.foreach,
    Item: job.instance?.values.map((pair) => pair.join("=")).join("\n"),
    Workflow: run.state.options.workflow?.file,
    Phase: job.phase,
  };
  const views = attempts.toReversed().map((attempt) => attemptView(run, node, attempt, room));
  const texts = textsOf(job.work, room);
  const others = job.needs.length - MOST_NEEDS;
  return {
    id: job.id,
    facts: factsIn(facts, room),
    needs: [...job.needs.slice(0, MOST_NEEDS), ...(others > 0 ? [`and ${others} more`] : [])],
    texts: isDeepStrictEqual(texts, views[0]?.texts) ? [] : texts,
    outputs: views[0]?.outputs.length && !isUpToDate(node) ? [] : outputsOf(node.outputs, room),
    attempts: views,
  };
}
