// DOT text to the one digraph that it holds.

import { type Fault, type FaultList, Unreadable } from "../faults.ts";
import { MAX_PLAN_BYTES } from "../limits.ts";
import { evaluate } from "./evaluate.ts";
import type { DotGraph } from "./graph.ts";
import { StatementReader } from "./statements.ts";
import { unexpected } from "./syntax-errors.ts";
import { Tokens } from "./tokens.ts";

const EXAMPLE = 'A plan looks like this: digraph { build [command="make"] }';

/** Undefined when the text cannot be read to its end. A graph may come with errors too, such as missing quotes. */
export function readDot(faults: FaultList): DotGraph | undefined {
  const tokenFaults: Fault[] = [];
  let graph: DotGraph | undefined;
  let readUpTo = Number.POSITIVE_INFINITY;
  try {
    checkText(faults.source.text);
    graph = readGraph(new Tokens(faults.source.text, (fault) => tokenFaults.push(fault)));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    faults.error(error.fault);
    readUpTo = error.fault.offset ?? 0;
  }
  // What was found past a syntax error may be only its echo.
  for (const fault of tokenFaults) if ((fault.offset ?? 0) < readUpTo) faults.error(fault);
  return graph;
}

function checkText(text: string): void {
  if (Buffer.byteLength(text) > MAX_PLAN_BYTES) {
    const message = `The plan is larger than ${MAX_PLAN_BYTES / 2 ** 20} MiB`;
    throw new Unreadable({ message, hint: "Move long commands into script files, or split the plan." });
  }
  const offset = text.indexOf("\0");
  if (offset !== -1) {
    throw new Unreadable({ message: "The plan holds a NUL character", offset, hint: "Save it as UTF-8 text." });
  }
}

function readGraph(tokens: Tokens): DotGraph {
  const name = readHeader(tokens);
  const body = new StatementReader(tokens).body(0);
  tokens.takeIf(";");
  const { kind, offset } = tokens.next;
  if (kind === "digraph" || kind === "graph" || kind === "strict") {
    const hint = "A plan is one digraph. Give each its own file, or make them subgraphs of one.";
    throw new Unreadable({ message: "The file holds several graphs", offset, hint });
  }
  if (kind !== "end") {
    const hint = "Remove it, or look for a } too many before it.";
    throw new Unreadable({ message: "Syntax error: text after the end of the graph", offset, hint });
  }
  return evaluate(name, body);
}

/** Returns the graph's name. */
function readHeader(tokens: Tokens): string {
  if (tokens.next.kind === "end") throw new Unreadable({ message: "The plan is empty", hint: EXAMPLE });
  tokens.takeIf("strict");
  const { kind, offset } = tokens.next;
  if (kind === "graph") {
    const hint = "Write digraph in place of graph, and -> in place of --.";
    throw new Unreadable({ message: "The graph is undirected, so it gives no order", offset, hint });
  }
  if (!tokens.takeIf("digraph")) {
    throw new Unreadable({ ...unexpected(tokens.next, tokens.previous).fault, hint: EXAMPLE });
  }
  return tokens.takeIf("word")?.text ?? "";
}
