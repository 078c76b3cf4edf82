// The command that every node runs under `--workflow`.
import { formatJson, type Mapping } from "../text/formats/exact-json.ts";
import { shellQuote } from "../text/shell/words.ts";
import { isOnlyAGate, type Plan } from "./plan.ts";

export interface NodeWorkflow {
  /** An absolute path, because a node may have a `cwd`. */
  readonly file: string;
  /** The program and its first arguments. Null for the tea that is running. */
  readonly exec: readonly string[] | null;
  /** Of the workflow's text and that of its subgraphs. A resume compares it. */
  readonly digest: string;
  readonly fail_on_state: readonly string[];
}

export function workflowInput(label: string, input: Mapping): string {
  return formatJson({ arg: label, ...input }, { spaced: true });
}

/** `input` is the JSON itself, or `@file`. */
export function workflowCommand(
  { file, exec, fail_on_state }: NodeWorkflow,
  input: string,
  thisTea: readonly string[],
): string[] {
  return [
    ...(exec ?? thisTea),
    "run",
    file,
    "--input",
    input,
    ...fail_on_state.flatMap((condition) => ["--fail-on-state", condition]),
  ];
}

/** For a dry run to show. */
export function withWorkflowCommands(plan: Plan, workflow: NodeWorkflow, input: Mapping): Plan {
  const commandOf = (label: string) =>
    workflowCommand(workflow, workflowInput(label, input), ["tea"]).map(shellQuote).join(" ");
  return {
    ...plan,
    nodes: plan.nodes.map((node) =>
      node.marker || isOnlyAGate(node.work)
        ? node
        : { ...node, work: { ...node.work, command: commandOf(node.label) } },
    ),
  };
}
