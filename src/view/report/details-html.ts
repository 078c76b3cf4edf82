// What the report shows when a node is opened: its facts, its commands and each attempt's log.

import { dirname } from "node:path";
import { sessionOfNode, usageOf } from "../../run/model/agents.ts";
import { answerCommand } from "../../run/model/commands.ts";
import type { Attempt, NodeState } from "../../run/model/state.ts";
import { elapsedOf } from "../../run/model/state.ts";
import { secondsWaited } from "../../run/model/timeline.ts";
import type { ObservedRun } from "../../run/store/observe.ts";
import { startAndEnd } from "../../system/log-file.ts";
import { formatDuration } from "../../text/duration.ts";
import { escaped } from "../../text/markup.ts";
import { nodeName, shorten, someOf } from "../../text/printable.ts";
import { formatUsage } from "../../text/usage.ts";
import { noPaint } from "../style.ts";
import { failureReason, statusSymbol } from "../wording.ts";
import { colouredHtml } from "./coloured-html.ts";
import { logBudget, SKIP_REASONS } from "./facts.ts";

const LOG_BYTES = { total: 7_000_000, each: 200_000 };
const SMALLEST_LOG = 64;
const TEXT_CHARACTERS = 1_500_000;
const TEXTS = {
  when: "When",
  approve: "Question",
  command: "Command",
  prompt: "Prompt",
  agent: "Agent",
  write_test: "Write test",
  test: "Test",
  fix: "Fix",
} as const;

export const badge = (status: NodeState["progress"]["status"]) =>
  `<span class="badge ${status}">${statusSymbol(status, noPaint)} ${status}</span>`;

export class Details {
  private readonly budget: (node: NodeState) => number;
  private readonly textLength: number;

  constructor(
    private readonly run: ObservedRun,
    private readonly now: number,
  ) {
    this.budget = logBudget(run.state, LOG_BYTES.total, LOG_BYTES.each);
    this.textLength = Math.max(80, Math.floor(TEXT_CHARACTERS / run.state.nodes.size));
  }

  /** The page puts this before each log's name, which saves saying it for every node. */
  get logFolder(): string {
    return `${dirname(this.run.folder.log("any"))}/`;
  }

  of(node: NodeState): string {
    const { job, progress, attempts } = node;
    const facts = Object.entries(this.factsOf(node)).flatMap(([name, value]) =>
      value ? `<dt>${name}<dd>${this.text(String(value))}` : [],
    );
    const texts = (Object.keys(TEXTS) as (keyof typeof TEXTS)[]).flatMap((name) => {
      const text = job.work[name];
      return text === undefined ? [] : `<h3>${TEXTS[name]}</h3><pre>${this.text(text)}</pre>`;
    });
    const logs = attempts.toReversed().map((attempt) => this.attemptHtml(node, attempt));
    return `<h2>${escaped(nodeName(job))} ${badge(progress.status)}</h2><dl>${facts.join("")}</dl>${texts.join("")}${logs.join("")}`;
  }

  private text(text: string): string {
    return escaped(shorten(text, this.textLength));
  }

  private factsOf(node: NodeState): Record<string, string | number | false | null | undefined> {
    const { job, progress, outputs } = node;
    const [seconds, waited] = [elapsedOf(node, this.now), secondsWaited(node, this.now)];
    const usage = usageOf(node);
    const queued = node.attempts.at(-1)?.job;
    const outcome = "error" in progress ? progress : undefined;
    return {
      Error: outcome?.error && `${outcome.error}${outcome.isAllowed ? " (allowed)" : ""}`,
      Skipped: progress.status === "skipped" && SKIP_REASONS[progress.reason],
      Remedy: outcome?.remedy,
      Handoff: outcome?.handoff,
      Usage: usage && `${formatUsage(usage)} (${usage.input_tokens} in, ${usage.output_tokens} out)`,
      Conversation: sessionOfNode(node),
      Answer: answerCommand(this.run.state, node),
      Id: job.id !== job.label && job.id,
      "For each": job.work.foreach,
      Item: job.instance?.values.map((pair) => pair.join("=")).join("\n"),
      Phase: job.phase,
      After: someOf(job.needs, 12),
      Time: seconds !== undefined && formatDuration(seconds),
      Waited: waited > 0 && formatDuration(waited),
      "Slurm job": queued?.id,
      Host: queued?.host,
      "Queued for": queued?.reason,
      Workflow: this.run.state.options.workflow?.file,
      Outputs: [...outputs].map((pair) => pair.join("=")).join("\n"),
    };
  }

  private attemptHtml(node: NodeState, { number, window, ended }: Attempt): string {
    const path = this.run.folder.log(window);
    let bytes = this.budget(node);
    let html = colouredHtml(startAndEnd(path, bytes));
    // Colours and entities can make it many times longer.
    while (html.length > 1.3 * this.budget(node) + path.length + 60 && bytes > SMALLEST_LOG) {
      bytes = 4 * Math.floor(bytes / 8);
      html = colouredHtml(startAndEnd(path, bytes));
    }
    const ending = ended
      ? `: ${ended.error ? failureReason(ended) : ended.status} after ${formatDuration(ended.elapsed)}`
      : "";
    const title = node.attempts.length > 1 ? `Attempt ${number}${this.text(ending)}` : "Log";
    return `<h3>${title}</h3>${html ? `<pre class="log">${html}</pre>` : "<p>It printed nothing."}<p class="path">${escaped(window)}.log</p>`;
  }
}
