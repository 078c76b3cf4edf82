// tea retry, tea skip and tea pause

import { isUncalled, type Reply } from "../../run/control/requests/requests.ts";
import { sendRequest } from "../../run/control/requests/send-request.ts";
import { retryNode } from "../../run/control/resume-run.ts";
import { commandFor } from "../../run/model/commands.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { RunFollower } from "../../run/store/follow.ts";
import { observeRun } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import type { Diagnostic } from "../../text/diagnostic.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import type { RunFlag } from "../arguments/stored-run.ts";
import { namedFolder, namedWhole, runWithNode } from "../arguments/stored-run.ts";
import { printWarnings } from "../arguments/warnings.ts";

interface SteerFlags extends RunFlag {
  force?: boolean;
}

async function confirm(folder: RunFolder, reply: Reply, line: string): Promise<number> {
  if (!reply.isAccepted) throw new TeaError(reply.reason, reply);
  const { state, status } = await observeRun(folder);
  const needsResume =
    status === "interrupted" ||
    (state.isPaused && status === "running") ||
    (state.byStatus.pending.size > 0 && state.end);
  printLines(process.stderr, [line, ...(needsResume ? [`Nothing starts until: ${commandFor(state, "resume")}`] : [])]);
  return EXIT.success;
}

export async function retry(name: string, flags: SteerFlags): Promise<number> {
  const { folder, state } = await runWithNode(flags, name);
  const node = namedWhole(state, name);
  const onWarnings = (warnings: readonly Diagnostic[]) => printWarnings(warnings, {});
  const reply = await retryNode(folder, node.id, contextOf(), { onWarnings, force: flags.force });
  const { end, nodes } = loadRun(folder).state;
  if (reply.isAccepted || !end || isUncalled(nodes.get(node.id)))
    return confirm(folder, reply, `${nodeName(node)} starts anew`);
  return resumeFrom(folder, node.id, flags);
}

async function resumeFrom(folder: RunFolder, name: string, flags: SteerFlags): Promise<number> {
  // Its controller may still be clearing up.
  await new RunFollower(folder).until(() => false);
  return (await import("./resume.ts")).resume({ ...flags, run: folder.runId, from: [name] });
}

export async function skip(name: string, flags: SteerFlags): Promise<number> {
  const { folder, state } = await runWithNode(flags, name);
  const node = namedWhole(state, name);
  const reply = await sendRequest(folder, { type: "skip", node: node.id }, contextOf(), flags);
  return confirm(folder, reply, `${nodeName(node)} is skipped, and its dependents run without it`);
}

export async function pauseRun(flags: RunFlag): Promise<number> {
  const folder = await namedFolder(flags, { prefersLive: true });
  const reply = await sendRequest(folder, { type: "pause" }, contextOf());
  return confirm(folder, reply, `Run ${folder.runId} is paused. Its running nodes go on.`);
}
