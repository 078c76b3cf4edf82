// A run's progress as plain lines, for a pipe or a log file.

import { callForPerson, failureReason, jobNote, noteOn, runReasonOf, UP_TO_DATE } from "../../facts/notes.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { RunEvent } from "../../run/model/events.ts";
import { isDeselected, nodeOf, type RunState } from "../../run/model/state.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeName, oneLine, plural, printable } from "../../text/printable.ts";
import { outlineLines, planSize } from "../listings/plan-view.ts";
import { permissionLines } from "../outline.ts";
import { noPaint } from "../style.ts";
import { answerAdvice, phaseCount, planName, statusSymbol } from "../wording.ts";
import { resumeLines } from "./resume-view.ts";

export function openingLines(state: RunState, opening: readonly RunEvent[]): string[] {
  const { start, plan, options, nodes, deselected: leftOut } = state;
  const size = `${planSize(plan)}${leftOut > 0 ? `, ${leftOut} left out` : ""}, ${plural(options.max_parallel, "slot")}`;
  const rerun = opening.find((event) => event.type === "plan")?.rerun;
  const title = `${rerun ? "Resuming run" : "Run"} ${start.run_id} of ${planName(start)}: ${size}`;
  const isSelected = ({ id }: { id: string }) => !isDeselected(nodes.get(id));
  return [
    title,
    ...(rerun ? resumeLines(state, 20) : outlineLines(plan, isSelected)),
    ...permissionLines(plan, isSelected),
  ];
}

export function watchLine(state: RunState): string {
  return `Watch it with: ${commandFor(state, "attach")} (tmux session ${printable(state.start.tmux.session)})`;
}

/** For the questions that were open before this controller came. */
export function questionLines(state: RunState): string[] {
  return [...state.byStatus.waiting].flatMap((node) =>
    answerAdvice(state, node).flatMap((command) => [
      `? ${nodeName(node.job)} asks: ${noteOn(node)}`,
      `  Answer with: ${command}`,
    ]),
  );
}

export class PlainProgress {
  private phases: number;
  private shownPhase: number | undefined;

  constructor(private readonly state: RunState) {
    this.phases = phaseCount(state);
  }

  linesFor(event: RunEvent): string[] {
    const { state } = this;
    const id = "node" in event ? event.node : event.type === "retry" || event.type === "skip" ? event.name : "";
    const name = nodeName(state.nodes.get(id)?.job ?? { id, label: id });
    // A backlog's stories, or an edit of the plan, may bring more phases.
    if (event.type === "expand" || "plan" in event) this.phases = phaseCount(state);
    switch (event.type) {
      case "phase_start":
        // A retry enters its phase again.
        if (event.phase === this.shownPhase) return [];
        this.shownPhase = event.phase;
        return [`=== Phase ${event.phase}/${this.phases} ===`];
      case "expand":
        return [`  ${oneLine(event.of)} has ${plural(event.items.length, "instance")}`];
      case "node_start": {
        if (event.shares) return [`${statusSymbol("running", noPaint)} ${name} is shared with run ${event.shares.run}`];
        const reason = runReasonOf(nodeOf(state, event.node));
        return [
          `${statusSymbol("running", noPaint)} ${name} started in window ${event.window}${reason && ` (${reason})`}`,
        ];
      }
      case "node_up_to_date":
        return [`${statusSymbol("succeeded", noPaint)} ${name} is ${UP_TO_DATE}`];
      case "node_kept":
        return [`${statusSymbol(nodeOf(state, event.node).progress.status, noPaint)} ${name} is kept`];
      case "node_held":
        return [`  ${name} ${noteOn(nodeOf(state, event.node))}`];
      case "node_agent":
      case "node_waiting": {
        const question = event.type === "node_waiting" ? event.question : callForPerson(event, state);
        if (question === undefined) return [];
        const verb = event.type === "node_waiting" && event.until ? "waits" : "asks";
        const advice = answerAdvice(state, nodeOf(state, event.node)).map((command) => `  Answer with: ${command}`);
        return [`${statusSymbol("waiting", noPaint)} ${name} ${verb}: ${oneLine(question)}`, ...advice];
      }
      case "node_queued":
        return event.reason
          ? [`${statusSymbol("queued", noPaint)} ${name} is queued as ${jobNote(nodeOf(state, event.node))}`]
          : [];
      case "node_placed":
        return [`  ${name} runs as ${jobNote(nodeOf(state, event.node))}`];
      case "node_ready":
        return [`  ${name} is ready`];
      case "node_skipped":
        return event.skip_reason === "condition"
          ? [`${statusSymbol("skipped", noPaint)} ${name} skipped (condition)`]
          : [];
      case "node_step":
        return [`  ${name}: ${oneLine(event.step)}`];
      case "node_answered":
        return [`  ${name} was answered: ${event.answer}`];
      case "node_retry":
        return [`  ${name} failed (${failureReason(event)}); it runs again in ${formatDuration(event.delay)}`];
      case "node_stopping":
        if (event.reason === "stall") return [`  ${name} has stalled; stopping it`];
        return event.reason === "timeout" ? [`  ${name} timed out; stopping it`] : [];
      case "node_complete": {
        if (event.status === "skipped")
          return [`${statusSymbol("skipped", noPaint)} ${name} skipped (${event.skip_reason})`];
        const reason = event.status === "failed" ? ` (${failureReason({ ...event, isAllowed: event.allowed })})` : "";
        const time = `${event.success ? "in" : "after"} ${formatDuration(event.elapsed)}`;
        return [
          `${statusSymbol(event.status, noPaint)} ${name} ${event.status}${reason} ${time}${event.killed ? ", and had to be killed" : ""}`,
        ];
      }
      case "retry":
        return [`  ${name} starts anew, as asked`];
      case "change":
        return ["", `Changed: ${oneLine(event.name)}`];
      case "skip":
        return [`${statusSymbol("skipped", noPaint)} ${name} is skipped, as asked`];
      case "pause":
        return [`Paused. Go on with: ${commandFor(state, "resume")}`];
      case "unpause":
        return ["The run goes on."];
      case "cancel":
        return [
          event.by === "request"
            ? "Stopping: the run was cancelled."
            : `Stopping on ${event.by}. A second signal kills at once${[...state.nodes.values()].some(({ job }) => isTeardown(job)) ? ", and leaves teardowns undone" : ""}.`,
        ];
      default:
        return [];
    }
  }
}
