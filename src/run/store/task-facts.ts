// What is known of a task beyond its status: its commit, its review, and what a person should look at.

import type { TaskFacts } from "../../mailbox/messages.ts";
import { liveAttempt, type NodeState } from "../model/state.ts";
import type { RunFolder } from "./run-folder.ts";

export function taskFactsOf(node: NodeState, folder: RunFolder): TaskFacts {
  const { progress, result, job } = node;
  const live = liveAttempt(node);
  const told = live ? folder.mailbox(live.window).read("facts") : "task" in progress ? progress.task : undefined;
  if ("isUpToDate" in progress) return { commit: result?.evidence?.commit ?? result?.evidence?.merge?.to };
  const notices = [...(job.instance?.story?.warnings ?? []), ...(told?.notices ?? [])];
  return { ...told, notices: notices.length > 0 ? notices : undefined };
}
