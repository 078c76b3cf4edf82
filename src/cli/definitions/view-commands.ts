// The commands that show a run or a plan.

import { choice, type Definition, option } from "./definition.ts";
import { countFrom, nonEmpty, portNumber } from "./option-values.ts";
import { runId } from "./run-options.ts";

const output = () => option("-o, --output <file>", "write it here; the name's ending picks the format", nonEmpty);

export const VIEW_COMMANDS: readonly Definition[] = [
  {
    usage: "attach [node]",
    topic: "seeing",
    summary: "Go to a node's live window, also from inside tmux",
    options: () => [runId()],
    examples: ["tea attach", "tea attach build"],
    load: async () => (await import("../commands/view/attach.ts")).attach,
  },
  {
    usage: "watch",
    topic: "seeing",
    summary: "See every running node side by side",
    options: () => [runId()],
    examples: ["tea watch"],
    load: async () => (await import("../commands/view/watch.ts")).watch,
  },
  {
    usage: "ui",
    topic: "seeing",
    summary: "Serve a web page on which to follow and steer the project's runs",
    options: () => [
      option("--port <n>", "listen on this port of 127.0.0.1 (default: a free one)", portNumber),
      option("--no-open", "only print the address, and start no browser"),
    ],
    examples: ["tea ui", "tea ui --port 7373 --no-open"],
    load: async () => (await import("../commands/view/ui.ts")).ui,
  },
  {
    usage: "logs <node>",
    topic: "seeing",
    summary: "Print a node's output",
    options: () => [
      runId(),
      option("-f, --follow", "keep printing until the node has ended"),
      option("--attempt <n>", "an earlier attempt (default: the last)", countFrom(1)),
      option("--raw", "the bytes as the terminal got them, with escape codes and CRLF"),
    ],
    examples: ["tea logs build"],
    load: async () => (await import("../commands/view/logs.ts")).logs,
  },
  {
    usage: "diff <node>",
    topic: "seeing",
    summary: "Print what a task has changed, during the run or after it",
    options: () => [runId(), option("--stat", "only the files, with how many lines changed in each")],
    examples: ["tea diff login", "tea diff login --stat"],
    load: async () => (await import("../commands/task/diff.ts")).diff,
  },
  {
    usage: "graph [file]",
    topic: "seeing",
    summary: "Draw a plan or a workflow, or else a run by status",
    options: () => [
      runId(),
      choice("--format <format>", "what to draw; without it or -o, text on a terminal and else svg", [
        "svg",
        "dot",
        "mermaid",
        "text",
      ]),
      output(),
    ],
    examples: ["tea graph plan.dot", "tea graph -o run.svg"],
    load: async () => (await import("../commands/view/graph.ts")).graph,
  },
  {
    usage: "report",
    topic: "seeing",
    summary: "Write a run's report: one HTML page, JUnit XML, Markdown or a pull request",
    options: () => [
      runId(),
      choice("--format <format>", "what to write; without it or -o, html", ["html", "junit", "markdown", "pr"]),
      output(),
    ],
    examples: ["tea report -o report.html", "tea report --format junit > results.xml"],
    load: async () => (await import("../commands/view/report.ts")).report,
  },
];
