// A workflow's graph as text: each node with its progress, and the ways on from it.
import { oneLine, shorten } from "../../text/printable.ts";
import { END, type Route, START, type Workflow } from "../../workflow/workflow.ts";
import type { Paint } from "../style.ts";
import { statusSymbol } from "../wording.ts";

export interface NodeProgress {
  readonly status: "running" | "succeeded" | "failed";
  readonly runs: number;
}

function routeText({ to, label, fanIn }: Route): string {
  const notes = [fanIn && `in parallel, until ${oneLine(fanIn)}`, label && `if ${shorten(oneLine(label), 70)}`].filter(
    Boolean,
  );
  return `→ ${oneLine(to)}${notes.length > 0 ? `  (${notes.join(", ")})` : ""}`;
}

export function workflowGraphLines(
  workflow: Workflow,
  progress: ReadonlyMap<string, NodeProgress>,
  paint: Paint,
): string[] {
  const names = [START, ...workflow.nodes.keys(), END];
  const lines = names.flatMap((name, index) => {
    const { status = "pending", runs = 0 } = progress.get(name) ?? {};
    const title =
      name === START || name === END
        ? paint("dim", `  ${name}`)
        : `${statusSymbol(status, paint)} ${oneLine(name)}${runs > 1 ? ` ×${runs}` : ""}`;
    const routes = workflow.routes.get(name) ?? [];
    const goesStraightOn =
      routes.length === 1 && routes.every(({ to, label, fanIn }) => to === names[index + 1] && !label && !fanIn);
    const ways = goesStraightOn
      ? ["↓"]
      : routes.map((route, nth) => `${nth === routes.length - 1 ? "└" : "├"}${routeText(route)}`);
    return [title, ...ways.map((way) => paint("dim", `  ${way}`))];
  });
  return [paint("bold", oneLine(workflow.name)), ...lines];
}
