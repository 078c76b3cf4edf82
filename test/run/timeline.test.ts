import assert from "node:assert/strict";
import { test } from "node:test";
import { activeSeconds } from "../../src/facts/times.ts";
import { DEFAULT_OPTIONS } from "../../src/run/model/state.ts";
import { foldJournal } from "../../src/run/store/journal-reader.ts";
import { planOf } from "../plan/reading.ts";

const at = (seconds) => new Date(seconds * 1000).toISOString();

test("a run's time leaves out when it lay stopped, but not when a node worked without a controller", () => {
  const controller = { pid: 1, host: "here" };
  const place = { plan_file: null, cwd: "/", parent: null, tmux: { socket: "", session: "" }, temp_folder: "/" };
  const plan = { type: "plan", ...planOf("node [command=true]; a; b"), options: DEFAULT_OPTIONS, deselected: [] };
  const starts = (seconds, attempt) =>
    ["a", "b"].map((node) => ({ type: "node_start", timestamp: at(seconds), node, attempt, window: node + attempt }));
  const failed = { type: "node_complete", status: "failed", success: false, exit_code: null, elapsed: 1 };
  // As 0.1.0 wrote it, which dated a loss to the moment at which a resume found it.
  const events = [
    { type: "start", timestamp: at(0), version: 1, run_id: "a", controller, ...place },
    { ...plan, timestamp: at(0) },
    ...starts(1, 1),
    ...["a", "b"].map((node) => ({ ...failed, timestamp: at(2), node, error: "Exit code 1" })),
    { type: "resume", timestamp: at(100), controller },
    { ...plan, timestamp: at(100), rerun: ["a", "b"].map((node) => ({ node, reason: "failed" })) },
    ...starts(101, 2),
    { type: "resume", timestamp: at(500), controller },
    { ...failed, timestamp: at(500), node: "a", error: "Exit code 1", ended_at: at(110) },
    { ...failed, timestamp: at(500), node: "b", error: "Exit code unknown", ended_at: at(500) },
  ];
  const { state } = foldJournal("journal", [Buffer.from(events.map((each) => `${JSON.stringify(each)}\n`).join(""))]);
  assert.equal(activeSeconds(state, 503_000), 2 + 10 + 3);
});
