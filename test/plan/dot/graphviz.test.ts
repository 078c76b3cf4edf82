import assert from "node:assert/strict";
import { test } from "node:test";
import { instance } from "@viz-js/viz";
import fc from "fast-check";
import { graphOf, many, readText } from "../reading.ts";
import { digraphTokens, gaps, render } from "./generate.ts";

interface GraphvizJson {
  _subgraph_cnt: number;
  objects?: Record<string, string>[];
  edges?: { tail: number; head: number }[];
}

const viz = await instance();
const COMPARED = ["command", "cwd", "x"];
const RUNS = { seed: 20_240_607, numRuns: Number(process.env.TEA_TEST_RUNS ?? 300) };

function graphvizReading(text: string) {
  // Any layout will do, and this one ignores edges.
  const { output } = viz.render(text, { format: "dot_json", engine: "osage" });
  if (output === undefined) return undefined;
  const { _subgraph_cnt, objects = [], edges = [] }: GraphvizJson = JSON.parse(output);
  return {
    nodes: objects.slice(_subgraph_cnt).map((node) => [node.name, ...COMPARED.map((name) => node[name] ?? "")]),
    edges: [...new Set(edges.map(({ tail, head }) => `${objects[tail]?.name} -> ${objects[head]?.name}`))].sort(),
  };
}

function teaReading(text: string) {
  const { graph, errors } = graphOf(text);
  if (!graph || errors.length > 0) return undefined;
  return {
    nodes: graph.nodes.map(({ id, own, inherited }) => [
      id,
      ...COMPARED.map((name) => (own.get(name) ?? inherited.get(name))?.value ?? ""),
    ]),
    edges: graph.nodes.flatMap(({ id, needs }) => [...needs.keys()].map((tail) => `${tail.id} -> ${id}`)).sort(),
  };
}

function assertSameReading(text: string): void {
  assert.deepEqual(teaReading(text), graphvizReading(text) ?? assert.fail(`Graphviz refuses ${text}`), text);
}

test("generated graphs are read as Graphviz reads them", () => {
  fc.assert(
    fc.property(digraphTokens, gaps, (tokens, gapCycle) => assertSameReading(render(tokens, gapCycle))),
    RUNS,
  );
});

test("so are the corners that generation seldom reaches", () => {
  for (const body of [
    "subgraph s {a} -> subgraph s {b}",
    "subgraph s {a} subgraph t { z -> subgraph s {b} }",
    "subgraph s {node [x=1]} node [x=2 cwd=3] subgraph s {b} c",
    "a -> {} -> b",
    "a # a comment in mid-line\n b",
    'a [x=<1> + "2"]',
    "a \ufeff b",
    "__proto__ -> constructor [toString=1]",
    many(100, (i) => (i % 2 ? `{node [x=${i}] a${i} b${i}}` : `c${i}, d${i}`), " -> "),
  ]) {
    assertSameReading(`digraph { ${body} }`);
  }
});

test("a graph with one token lost or replaced is refused with a hint, or still read as Graphviz reads it", () => {
  const replacement = fc.constantFrom(" ", "->", "--", "node", "subgraph", "z", ...'{}[]=,;:"<+');
  fc.assert(
    fc.property(digraphTokens, fc.nat(), replacement, (tokens, place, token) => {
      // With the header whole, Graphviz reads nothing but this one digraph.
      const first = tokens.indexOf("{");
      const text = render(tokens.with(first + (place % (tokens.length - first)), token), [" "]);
      for (const error of readText(text).errors) assert.ok(error.hint);
      if (teaReading(text)) assertSameReading(text);
    }),
    RUNS,
  );
});
