// An `llm.call` that goes through a preset's adapter.

import { brief } from "../../agent/adapters/trouble.ts";
import { startTurn } from "../../agent/run-turn.ts";
import { eventLines } from "../../agent/show-event.ts";
import type { TurnEnding, TurnRequest } from "../../agent/turn.ts";
import { LONGEST_TIMER_MS } from "../../text/duration.ts";
import type { Mapping } from "../../text/formats/exact-json.ts";
import { addUsage, NO_USAGE } from "../../text/usage.ts";
import type { Processes } from "../processes.ts";
import type { Agent } from "./agent-settings.ts";

type Call = Pick<TurnRequest, "preset" | "permissions" | "model" | "prompt">;

function failureOf(
  ending: Exclude<TurnEnding, { kind: "done" }>,
  { command, timeoutSeconds }: Agent,
  lastLine: string,
): Mapping {
  switch (ending.kind) {
    case "failed":
      return { error: ending.message, cause: ending.cause, remedy: ending.remedy };
    case "limit":
      return {
        error: `${command} is at its limit: ${ending.message}`,
        cause: "limit",
        remedy: "Try again when the limit has lifted.",
        until: ending.until === undefined ? null : new Date(ending.until).toISOString(),
      };
    case "exited":
      return { error: `${command} failed with exit code ${ending.code}: ${brief(lastLine)}` };
    case "budget":
      return { error: `${command} went past its budget` };
    case "stopped":
      return { error: `${command} timed out after ${timeoutSeconds}s` };
  }
}

export async function callPreset(agent: Agent, call: Call, processes: Processes): Promise<Mapping> {
  processes.requireRunning();
  const streamFile = processes.tempFile("");
  const signal = agent.timeoutSeconds
    ? AbortSignal.timeout(Math.min(Math.ceil(agent.timeoutSeconds * 1000), LONGEST_TIMER_MS))
    : undefined;
  const denials: string[] = [];
  let usage = NO_USAGE;
  let session: string | null = null;
  let lastLine = "";
  const ending = await startTurn({
    ...call,
    args: agent.args,
    streamFile,
    scratchFolder: `${streamFile}.files`,
    child: { tag: processes.tag, env: agent.env, signal },
    onEvent(event) {
      if (event.kind === "usage") usage = addUsage(usage, event.usage);
      else if (event.kind === "conversation") session = event.conversation.id;
      else if (event.kind === "denial") denials.push(event.what);
      else if (event.kind === "unknown") lastLine = event.line || lastLine;
      if (agent.verbose) for (const line of eventLines(event)) process.stderr.write(`${line}\n`);
    },
  }).ended;
  processes.requireRunning();
  const { cost_usd, ...tokens } = usage;
  const facts = { usage: cost_usd === undefined ? tokens : usage, session, denials };
  if (ending.kind !== "done") return { success: false, ...failureOf(ending, agent, lastLine), ...facts };
  return { content: ending.answer, ...facts, provider: "shell", shell_provider: agent.name };
}
