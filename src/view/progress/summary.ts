// The summary at the end of a run.

import { failureReason, shortUsage, UP_TO_DATE } from "../../facts/notes.ts";
import { byEnd, RunFacts, skippedPhases } from "../../facts/run-facts.ts";
import { activeSeconds } from "../../facts/times.ts";
import { runsTask } from "../../plan/plan.ts";
import { commandFor } from "../../run/model/commands.ts";
import { leftTeardowns, owedTeardowns } from "../../run/model/leases.ts";
import { failsTheRun, isSkippedFor, isUpToDate, type NodeState, type RunState } from "../../run/model/state.ts";
import { leavesOf } from "../../run/schedule/may-start.ts";
import { runsLeftInside } from "../../run/store/inner-runs.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { lastLines } from "../../secrets/logs.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeName, oneLine, plural, shorten, shortenLine, someOf } from "../../text/printable.ts";
import { usageLines } from "../outline.ts";
import type { Paint } from "../style.ts";
import { shortPath, taskName } from "../wording.ts";

const FAILURES_WITH_OUTPUT = 10;
const MOST_TASKS = 30;
const TAIL_LINES = 10;
const MAX_LINE_LENGTH = 300;

export function tailOf({ attempts }: NodeState, folder: RunFolder): string[] {
  const window = attempts.at(-1)?.window;
  return window ? lastLines(folder.log(window), TAIL_LINES).map((line) => shortenLine(line, MAX_LINE_LENGTH)) : [];
}

function outputLines(node: NodeState, folder: RunFolder, paint: Paint, withLogs: boolean): string[] {
  const window = node.attempts.at(-1)?.window;
  if (!window) return [];
  const log = folder.log(window);
  const tail = withLogs ? tailOf(node, folder) : [];
  return [...tail, paint("dim", `Log: ${shortPath(log)}`)].map((line) => `    ${line}`);
}

function handoffLines({ progress }: NodeState): string[] {
  return "handoff" in progress && progress.handoff ? [`    Handoff: ${shortPath(progress.handoff)}`] : [];
}

export function failureLines(state: RunState, folder: RunFolder, paint: Paint, withLogs = true): string[] {
  const failed = [...state.nodes.values()].filter(({ progress }) => progress.status === "failed");
  return failed.flatMap((node, index) => {
    if (!("error" in node.progress)) return [];
    const title = paint(
      failsTheRun(node) ? "red" : "yellow",
      `Failed: ${nodeName(node.job)} (${failureReason(node.progress)})`,
    );
    const remedy = node.progress.remedy ? [`    ${oneLine(node.progress.remedy)}`] : [];
    return [
      title,
      ...remedy,
      ...(index < FAILURES_WITH_OUTPUT ? outputLines(node, folder, paint, withLogs) : []),
      ...handoffLines(node),
    ];
  });
}

/** Even a quiet run says these: data may be lost, or something is still up. */
export function endingWarnings({ nodes }: RunState, paint: Paint): string[] {
  const lines = [...nodes.values()].flatMap(({ job, attempts, progress }) => {
    const leftTo = progress.status !== "failed" && attempts.at(-1)?.leftTo;
    if (leftTo) return `Left up: ${nodeName(job)} (run ${leftTo} still uses it, and will take it down)`;
    const wasKilled = attempts.some(({ ended }) => ended?.killed);
    return wasKilled
      ? `Had to be killed: ${nodeName(job)} (stop_timeout gives it longer, and stop_signal asks in another way)`
      : [];
  });
  const more = lines.length > MOST_TASKS ? [`… and ${lines.length - MOST_TASKS} more`] : [];
  return [...lines.slice(0, MOST_TASKS), ...more].map((line) => paint("yellow", line));
}

function undoneLines(state: RunState, paint: Paint): string[] {
  return (state.end ? owedTeardowns(state) : []).map(({ job: { tearsDown = "", work } }) =>
    paint("yellow", `Not torn down: ${oneLine(tearsDown)} (${shorten(oneLine(work.command ?? ""), MAX_LINE_LENGTH)})`),
  );
}

/** First what needs a look, and then what was merged. */
function taskLines(state: RunState, folder: RunFolder, paint: Paint): string[] {
  const run = new RunFacts({ state, folder });
  const tasks = [...state.nodes.values()].filter(({ job, attempts }) => attempts.length > 0 && runsTask(job.work));
  const toLookAt = tasks.flatMap((node) =>
    run
      .of(node)
      .concerns.map((text) =>
        paint("yellow", `Look at ${nodeName(node.job)}: ${shorten(oneLine(text), MAX_LINE_LENGTH)}`),
      ),
  );
  const merged = [...tasks].sort(byEnd).flatMap((node) => {
    const { commit, files = [], review, words = [], usage } = run.of(node);
    if (!commit || node.progress.status !== "succeeded") return [];
    const [, answer] = words.findLast(([step]) => step === "implement" || step === "message") ?? [];
    const facts = [
      someOf(files.map(oneLine), 3) || "no file",
      review && plural(review.rounds, "review"),
      usage && shortUsage(usage),
    ];
    const said = answer ? [paint("dim", `    ${shorten(oneLine(answer), 100)}`)] : [];
    return [[`  ${commit.slice(0, 7)} ${taskName(node.job)} (${facts.filter(Boolean).join("; ")})`, ...said]];
  });
  const more = (count: number) =>
    count > MOST_TASKS ? [`  … and ${count - MOST_TASKS} more, in: tea report --format pr`] : [];
  const commits = merged.length > 0 ? ["Commits:", ...merged.slice(0, MOST_TASKS).flat(), ...more(merged.length)] : [];
  return [...toLookAt.slice(0, MOST_TASKS), ...more(toLookAt.length), ...commits];
}

export function summaryLines(state: RunState, folder: RunFolder, paint: Paint, withLogs = true): string[] {
  const { succeeded, failed, skipped, cancelled } = state.byStatus;
  const stopped = [...cancelled].filter(({ attempts }) => attempts.length > 0);
  const notStarted = cancelled.size - stopped.length;
  const upToDate = [...succeeded].filter(isUpToDate).length;
  const counts = [
    `${succeeded.size}/${succeeded.size + failed.size + stopped.length} succeeded`,
    ...(upToDate > 0 ? [`${upToDate} ${UP_TO_DATE}`] : []),
    ...(skipped.size > state.deselected ? [`${skipped.size - state.deselected} skipped`] : []),
    ...(notStarted > 0 ? [`${notStarted} not started`] : []),
  ];
  const lines = [
    paint("bold", "=== Summary ==="),
    `Nodes: ${counts.join(", ")}`,
    ...failureLines(state, folder, paint, withLogs),
    ...taskLines(state, folder, paint),
  ];
  const ended = stopped.flatMap(({ job, attempts }) => (attempts.at(-1)?.leftTo ? [] : nodeName(job)));
  if (ended.length > 0) lines.push(paint("yellow", `Cancelled: ${someOf(ended, 20)}`));
  lines.push(...stopped.flatMap(handoffLines));
  const idle = [...succeeded].filter(({ progress }) => "unchanged" in progress && progress.unchanged);
  const idleNames = idle.map(({ job }) => nodeName(job));
  if (idle.length > 0) lines.push(paint("yellow", `Changed nothing: ${someOf(idleNames, 20)}`));
  lines.push(...endingWarnings(state, paint), ...unrunHandlerLines(state).map((line) => paint("yellow", line)));
  const inside =
    state.end && state.end.status !== "succeeded" ? runsLeftInside(folder, state, true).map((run) => run.state) : [];
  lines.push(...[state, ...inside].flatMap((each) => undoneLines(each, paint)), ...usageLines(state));
  const phases = skippedPhases(state);
  if (phases.length > 0) lines.push(`Skipped phases: ${someOf(phases.map(String), 50)}`);
  if (state.end) {
    const seconds = activeSeconds(state);
    const { status } = state.end;
    const verdict = paint(status === "succeeded" ? "green" : "red", status === "cancelled" ? "was cancelled" : status);
    lines.push(`Run ${state.start.run_id} ${verdict} after ${formatDuration(seconds)}`);
    if ([state, ...inside].some((each) => leftTeardowns(each).length > 0))
      lines.push(`Tear down with: ${commandFor(state, "cancel")}`);
    if (status !== "succeeded") lines.push(`Resume with: ${commandFor(state, "resume")}`);
  }
  return lines;
}

// Says why a node with an `on` edge did not run after a failure. Its user counts on it, and "skipped" is easy to miss.

const MOST_LINES = 10;

export function unrunHandlerLines(state: RunState): string[] {
  const handlers = [...state.byStatus.skipped].filter((node) => node.job.on && isSkippedFor(node, "upstream"));
  if (handlers.length === 0) return [];
  const leaves = leavesOf(state, () => false);
  const linesOf = (node: NodeState) => {
    const [{ job }, leave] = [node, leaves.get(node)];
    const cause = leave?.kind === "skip" && leave.lacks;
    if (!cause) return [];
    const fate = failsTheRun(cause) ? "did not succeed" : "a failure kept from starting";
    return `Did not run: ${nodeName(job)} (it also needs ${nodeName(cause.job)}, which ${fate})`;
  };
  const lines = handlers.flatMap(linesOf);
  const more = lines.length - MOST_LINES;
  return more > 0 ? [...lines.slice(0, MOST_LINES), `… and ${plural(more, "other such node")}`] : lines;
}
