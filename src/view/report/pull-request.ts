// A run as the text of a pull request: first what a person should look at, and then each task.

import type { NodeFacts } from "../../facts/node-facts.ts";
import { noteOn } from "../../facts/notes.ts";
import { byEnd, inPhaseOrder, type ReportedRun, RunFacts } from "../../facts/run-facts.ts";
import { undoneIn } from "../../facts/undone.ts";
import { runsTask } from "../../plan/plan.ts";
import { isSkippedFor, isUpToDate, type NodeState } from "../../run/model/state.ts";
import { fenced, inline } from "../../text/formats/escapes.ts";
import { plural, shorten, someOf } from "../../text/printable.ts";
import { formatUsage } from "../../text/usage.ts";
import { taskName } from "../wording.ts";

/** GitHub takes 65,536 characters. */
const MOST = { characters: 60_000, attention: 100, note: 300, words: 1500, files: 30, earlier: 50 };

const nameOf = ({ job }: NodeState) => inline(taskName(job));

function troubleOf(node: NodeState): string[] {
  const { progress } = node;
  if (progress.status === "failed") return [`It failed: ${noteOn(node)}`];
  if (progress.status === "cancelled") return ["It was cancelled."];
  if (isSkippedFor(node, "upstream")) return ["It did not run, because of a failure."];
  if (isSkippedFor(node, "user")) return ["A person skipped it."];
  return "unchanged" in progress && progress.unchanged ? ["Its agent changed nothing."] : [];
}

function sectionOf(node: NodeState, { commit, files = [], review, words = [], usage }: NodeFacts): string {
  const fixes = node.attempts.flatMap(({ steps }) => steps.filter((step) => step.startsWith("fix "))).length;
  const facts = {
    Commit: commit ?? "none",
    Files: inline(someOf(files, MOST.files)),
    Review: review && `${review.verdict}, after ${plural(review.rounds, "round")}`,
    Fixes: String(fixes),
    Cost:
      usage && inline(formatUsage(usage) + (review?.usage ? `, of which the review ${formatUsage(review.usage)}` : "")),
  };
  const quote = (title: string, text: string | undefined) => (text ? [title, fenced(shorten(text, MOST.words))] : []);
  const list = Object.entries(facts).flatMap(([name, value]) => (value ? `- ${name}: ${value}` : []));
  return [
    `### ${nameOf(node)}`,
    list.join("\n"),
    ...words.flatMap(([step, text]) => quote(inline(`Its agent said, in the step "${step}":`), text)),
    ...quote("Its reviewer said:", review?.findings),
  ].join("\n\n");
}

export async function pullRequestReport(run: ReportedRun): Promise<string> {
  const [{ state }, facts] = [run, new RunFacts(run)];
  const nodes = inPhaseOrder(state);
  const tasks = nodes.filter(({ job }) => runsTask(job.work) && job.work.foreach === undefined);
  const succeeded = tasks.filter(({ progress }) => progress.status === "succeeded");
  const undone = await undoneIn(state);
  const done = succeeded.filter((node) => !undone.has(node));
  const [earlier, now] = [done.filter(isUpToDate), done.filter((node) => !isUpToDate(node))];
  const unfinished = tasks.filter(({ progress }) => ["pending", "running", "queued"].includes(progress.status));
  const rank = ({ progress }: NodeState) => ["waiting", "failed"].indexOf(progress.status);
  const toLookAt = [...nodes]
    .sort((one, other) => rank(other) - rank(one))
    .flatMap((node) =>
      [
        ...troubleOf(node),
        ...(undone.has(node) ? ["The branch no longer has its work."] : []),
        ...facts.of(node).concerns,
      ].map((text) => `- **${nameOf(node)}**: ${inline(shorten(text, MOST.note))}`),
    )
    .concat(unfinished.map((node) => `- **${nameOf(node)}**: It is not finished.`));
  const parts = [
    "## To look at",
    toLookAt.slice(0, MOST.attention).join("\n") || "Nothing needs a look.",
    ...(toLookAt.length > MOST.attention ? [`… and ${toLookAt.length - MOST.attention} more.`] : []),
    `## ${done.length} of ${plural(tasks.length, "task")} done`,
    inline(
      `Run ${state.start.run_id} did ${now.length || "none"} of them${state.usage ? `, for ${formatUsage(state.usage)}` : ""}.`,
    ),
  ];
  let room = MOST.characters - parts.join("\n\n").length - MOST.earlier * 200;
  const sections = now
    .sort(byEnd)
    .map((node) => sectionOf(node, facts.of(node)))
    .filter(({ length }) => {
      room -= length + 2;
      return room > 0;
    });
  parts.push(
    ...sections,
    ...(sections.length < now.length ? [`… and ${plural(now.length - sections.length, "other task")}.`] : []),
  );
  const listed = earlier
    .slice(0, MOST.earlier)
    .map((node) => `- ${nameOf(node)} ${facts.of(node).commit ?? ""}`.trimEnd());
  if (earlier.length > 0) parts.push(`### Done before this run: ${earlier.length}`, listed.join("\n"));
  return `${parts.join("\n\n")}\n`;
}
