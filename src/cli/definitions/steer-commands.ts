// The commands that steer a live run.

import type { Definition } from "./definition.ts";
import { option } from "./definition.ts";
import { runId } from "./run-options.ts";

const steer = () => import("../commands/steer.ts");
const elsewhere = () => option("--force", "go on although nodes may still run on another machine");

export const STEER_COMMANDS: readonly Definition[] = [
  {
    usage: "retry <node>",
    topic: "steering",
    summary: "Start a node anew, with its attributes read again",
    options: [runId(), elsewhere()],
    examples: ["tea retry build"],
    load: async () => (await steer()).retry,
  },
  {
    usage: "skip <node>",
    topic: "steering",
    summary: "Leave out a pending, waiting or failed node, and let its dependents run",
    options: [runId(), elsewhere()],
    examples: ["tea skip lint"],
    load: async () => (await steer()).skip,
  },
  {
    usage: "pause",
    topic: "steering",
    summary: "Start nothing more until tea resume",
    options: [runId()],
    examples: ["tea pause"],
    load: async () => (await steer()).pauseRun,
  },
];
