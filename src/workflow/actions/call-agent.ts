// `llm.call`: runs a coding agent's CLI on a prompt. A failure of the agent is a result, not an error.

import { Spender } from "../../mailbox/ledger.ts";
import { withoutAppsKeys } from "../../plan/dotenv.ts";
import { isMapping, type Mapping } from "../../text/formats/exact-json.ts";
import type { Processes } from "../processes.ts";
import { textOf } from "../values.ts";
import { type Agent, agentFor, within } from "./agent-settings.ts";
import { callPreset } from "./call-preset.ts";

const MAX_ARGUMENT_CHARACTERS = 100_000;
// Linux refuses a longer argument.
const MAX_ARGUMENT_BYTES = 128_000;
const ERROR_TAIL = 2000;
const SPEAKERS: Mapping = { system: "System: ", assistant: "Assistant: " };

function messagesOf(call: Mapping, defaults: Mapping): unknown {
  const { messages, prompt, system } = { ...defaults, ...call };
  if ("messages" in call || (messages !== undefined && !("prompt" in call))) return messages;
  if (prompt === null) throw new Error('There is nothing to ask: "prompt" is none');
  return [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: prompt }];
}

function promptOf(messages: unknown): string {
  if (!Array.isArray(messages) || !messages.every(isMapping))
    throw new Error('"messages" must be a list of {role, content}');
  return messages.map(({ role, content }) => `${SPEAKERS[String(role)] ?? ""}${textOf(content ?? "")}`).join("\n\n");
}

function invocation(
  { args, promptInFile }: Agent,
  prompt: string,
  processes: Processes,
): { args: string[]; input: string } {
  const fits =
    prompt.length <= MAX_ARGUMENT_CHARACTERS &&
    Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES &&
    !prompt.includes("\0");
  const file =
    promptInFile && args.some((arg) => arg.includes("{input_file}")) ? processes.tempFile(prompt) : undefined;
  const inArguments = fits && args.some((arg) => arg.includes("{prompt}"));
  const fill = (whole: string) => (whole === "{prompt}" ? (fits ? prompt : "") : (file ?? whole));
  return {
    args: args
      .filter((arg) => fits || arg !== "{prompt}")
      .map((arg) => arg.replace(/\{prompt\}|\{input_file\}/g, fill)),
    input: inArguments || file ? "" : prompt,
  };
}

export async function callAgent(call: Mapping, settings: Mapping, processes: Processes): Promise<Mapping> {
  const agent = agentFor(call, settings);
  const prompt = promptOf(messagesOf(call, within(settings, "llm")));
  const spender = new Spender(process.env);
  // These are errors and no results, which a workflow might pass over.
  const why = spender.whyUncounted(agent.turn?.preset);
  if (why) {
    const remedy = agent.turn ? "Give the budget in tokens" : "Make it a preset, by giving the call permissions";
    throw new Error(`A budget cannot hold the agent "${agent.name}": ${why}. ${remedy}`);
  }
  if (agent.turn) return callPreset(agent, { ...agent.turn, prompt }, processes, spender);
  const { args, input } = invocation(agent, prompt, processes);
  const { env, timeoutSeconds, verbose } = agent;
  const echo = verbose ? (["stdout", "stderr"] as const) : [];
  const { ending, stdout, stderr } = await processes.capture(
    [agent.command, ...args],
    { input, env: { ...withoutAppsKeys(process.env), ...env }, timeoutSeconds },
    echo,
  );
  const failure = (error: string) => ({ success: false, error });
  if (ending.kind === "unstartable")
    return failure(`Shell command not found or not runnable: ${agent.command}: ${ending.reason}`);
  if (ending.kind === "timeout") return failure(`${agent.command} timed out after ${timeoutSeconds}s`);
  if (ending.code !== 0)
    return failure(
      `${agent.command} failed with exit code ${ending.code}: ${(stderr.trim() || stdout.trim()).slice(-ERROR_TAIL)}`,
    );
  return { content: stdout.trim(), usage: {}, provider: "shell", shell_provider: agent.name };
}
