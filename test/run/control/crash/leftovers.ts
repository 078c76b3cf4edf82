// Looks for processes of jobs that are over.
import assert from "node:assert/strict";
import { sendSignal } from "../../../../src/system/processes/process-tree.ts";
import { HELPER } from "./seeded-plan.ts";

/** A job's own processes. Its window's wrapper may linger for a moment. */
const OF_A_JOB = new RegExp(`^${HELPER}|^\\S*node \\S*tea\\.cjs (run|node-task|ask) |^\\S*git `);

const belongsTo = (entry, { tag }) => entry.environment().includes(`<${tag}>`);

/** tea leaves alone what a command has detached, and a command that was killed could not clear that up itself. */
const isOrphan = ({ deeds }, entry) => deeds.some(({ kind, attempt }) => kind === "kill" && belongsTo(entry, attempt));

export async function checkNoneLeft(user) {
  const over = [...user.records.attempts.values()].filter(({ end }) => end);
  const shells = new Set(user.records.trail().map(({ pid }) => pid));
  const left = (await user.rig.processes()).flatMap((entry) => {
    const line = entry.commandLine().replaceAll("\0", " ");
    if (!(shells.has(entry.pid) || OF_A_JOB.test(line)) || isOrphan(user, entry)) return [];
    return over.filter((attempt) => belongsTo(entry, attempt)).map(({ tag }) => `${tag}: ${entry.pid} ${line}`);
  });
  assert.deepEqual(left, [], `a stopped job is left running: ${left}`);
}

export async function endOrphanedHelpers(user) {
  for (const entry of await user.rig.processes(new RegExp(`^${HELPER}`)))
    if (isOrphan(user, entry)) sendSignal(entry.pid, "SIGKILL");
}
