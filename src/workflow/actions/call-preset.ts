// An `llm.call` that goes through a preset's adapter.

import { setTimeout as pause } from "node:timers/promises";
import { brief } from "../../agent/adapters/trouble.ts";
import { startTurn } from "../../agent/run-turn.ts";
import { eventLines } from "../../agent/show-event.ts";
import { INTERRUPTED, type StoredConversation, type TurnEnding, type TurnRequest } from "../../agent/turn.ts";
import type { Spender } from "../../mailbox/ledger.ts";
import { withoutAppsKeys } from "../../plan/dotenv.ts";
import { LONGEST_TIMER_MS } from "../../text/duration.ts";
import type { Mapping } from "../../text/formats/exact-json.ts";
import { formatAmount } from "../../text/usage.ts";
import type { Processes } from "../processes.ts";
import type { Agent } from "./agent-settings.ts";

type Call = Pick<TurnRequest, "preset" | "permissions" | "model" | "confine" | "prompt">;

const POLL_MS = 500;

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

/** A workflow has nobody to ask, so it fails at a budget that is used up. */
async function shareFor(spender: Spender, processes: Processes): Promise<number> {
  for (; ; await pause(POLL_MS)) {
    processes.requireRunning();
    const { budget } = spender.firstOver() ?? {};
    if (budget) throw new Error(`Over budget: ${formatAmount(budget.amount, budget.unit)} is used up`);
    const share = await spender.claim();
    if (share > 0) return share;
    spender.release();
  }
}

export async function callPreset(agent: Agent, call: Call, processes: Processes, spender: Spender): Promise<Mapping> {
  const streamFile = processes.tempFile("");
  const denials: string[] = [];
  let conversation: StoredConversation | undefined;
  let lastLine = "";
  let timeout: AbortSignal[] | undefined;
  let ending: TurnEnding | undefined;
  while (!ending) {
    const share = await shareFor(spender, processes);
    timeout ??= agent.timeoutSeconds
      ? [AbortSignal.timeout(Math.min(Math.ceil(agent.timeoutSeconds * 1000), LONGEST_TIMER_MS))]
      : [];
    const overBudget = new AbortController();
    const isOver = () => spender.hasUsedItsClaim || spender.firstOver() !== undefined;
    const poll = setInterval(() => isOver() && overBudget.abort(), POLL_MS);
    const signal = AbortSignal.any([overBudget.signal, ...timeout]);
    try {
      ending = await startTurn({
        ...call,
        prompt: conversation ? `${INTERRUPTED}\n\n${call.prompt}` : call.prompt,
        conversation,
        args: agent.args,
        maxCostUsd: Number.isFinite(share) ? share : undefined,
        streamFile,
        scratchFolder: `${streamFile}.files`,
        child: { tag: processes.tag, env: { ...withoutAppsKeys(process.env), ...agent.env }, signal },
        onEvent(event) {
          if (event.kind === "usage") spender.add(call.preset, event.usage);
          else if (event.kind === "conversation") conversation = event.conversation;
          else if (event.kind === "denial") denials.push(event.what);
          else if (event.kind === "unknown") lastLine = event.line || lastLine;
          if (agent.verbose) for (const line of eventLines(event)) process.stderr.write(`${line}\n`);
        },
      }).ended;
      const wasCutShort = ending.kind === "budget" || (ending.kind === "stopped" && !timeout[0]?.aborted);
      if (wasCutShort && isOver()) ending = undefined;
    } finally {
      clearInterval(poll);
      spender.release();
    }
  }
  processes.requireRunning();
  const { cost_usd, ...tokens } = spender.usage;
  const facts = { usage: cost_usd === undefined ? tokens : spender.usage, session: conversation?.id ?? null, denials };
  if (ending.kind !== "done") return { success: false, ...failureOf(ending, agent, lastLine), ...facts };
  return { content: ending.answer, ...facts, provider: "shell", shell_provider: agent.name };
}
