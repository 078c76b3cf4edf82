// A run as Markdown, short enough for a comment on a pull request.

import { jobsOf } from "../../plan/plan.ts";
import type { NodeState } from "../../run/model/state.ts";
import { lastLines } from "../../secrets/logs.ts";
import { formatDuration } from "../../text/duration.ts";
import { fenced, inline, table } from "../../text/formats/markdown.ts";
import { nodeName, plural, shorten, shortenLine } from "../../text/printable.ts";
import { usageLines } from "../agent-lines.ts";
import type { Fold } from "../instances.ts";
import { crowdsOf, foldedName, foldedNodes } from "../instances.ts";
import { noPaint } from "../style.ts";
import { criticalNodes, secondsWorked } from "../time-spent.ts";
import { noteOn, shortPath, statusSymbol } from "../wording.ts";
import { inPhaseOrder, needsAttention, type ReportedRun, statusCounts, verdictLine } from "./facts.ts";

const MOST = { rows: 100, failures: 8, logLines: 15, pathNames: 30, columns: 200 };

export function markdownReport(run: ReportedRun, now: number, withLogs = true): string {
  const { state, folder } = run;
  const nodes = inPhaseOrder(state);
  const urgent = nodes.filter(needsAttention);
  const crowds = crowdsOf(jobsOf(state.plan));
  const folds = foldedNodes(nodes, ({ id }) => crowds.get(id));
  const isUrgent = ({ node }: Fold) => needsAttention(node);
  const shown =
    folds.length <= MOST.rows
      ? folds
      : [...folds.filter(isUrgent), ...folds.filter((fold) => !isUrgent(fold))].slice(0, MOST.rows);
  const left = shown.reduce((rest, { count }) => rest - count, nodes.length);
  const row = ({ node, count }: Fold) => {
    const [{ status }, seconds] = [node.progress, secondsWorked(node, now)];
    const standing = [String(node.job.phase), `${statusSymbol(status, noPaint)} ${status}`];
    if (count > 1) return [foldedName(crowds.get(node.job.id) ?? "", count), ...standing, "", "", ""];
    const time = node.attempts.length > 0 ? formatDuration(seconds) : "";
    return [nodeName(node.job), ...standing, time, String(node.attempts.length), shorten(noteOn(node), MOST.columns)];
  };
  const failure = (node: NodeState) => {
    const log = folder.log(node.attempts.at(-1)?.window ?? "");
    const tail = (withLogs ? lastLines(log, MOST.logLines) : []).map((line) => shortenLine(line, MOST.columns));
    return [
      `### ${inline(`${nodeName(node.job)}: ${shorten(noteOn(node), MOST.columns)}`)}`,
      ...(tail.length > 0 ? [fenced(tail.join("\n"))] : []),
      `Log: ${inline(shortPath(log))}`,
    ];
  };
  const critical = criticalNodes(state, now);
  const path = critical.nodes.slice(0, MOST.pathNames).map(({ job }) => nodeName(job));
  const parts = [
    `## ${inline(verdictLine(run, now))}`,
    `Run ${state.start.run_id}: ${statusCounts(state)
      .map(([status, count]) => `${count} ${status}`)
      .join(", ")}.`,
    ...usageLines(state).map(inline),
    ...(path.length > 0
      ? [
          `Critical path (${formatDuration(critical.seconds)}): ${inline(path.join(" → "))}${critical.nodes.length > path.length ? " → …" : ""}`,
        ]
      : []),
    table(["Node", "Phase", "Status", "Time", "Attempts", "Note"], shown.map(row)),
    ...(left > 0 ? [`… and ${plural(left, "other node")}.`] : []),
    ...urgent
      .filter(({ progress }) => progress.status === "failed")
      .slice(0, MOST.failures)
      .flatMap(failure),
  ];
  return `${parts.join("\n\n")}\n`;
}
