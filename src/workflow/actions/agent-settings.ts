// Which program an `llm.call` runs, from the call, the file's settings and the agents that tea knows.

import * as z from "zod/mini";
import type { TurnRequest } from "../../agent/turn.ts";
import { parseDuration } from "../../text/duration.ts";
import { isMapping, type Mapping } from "../../text/exact-json.ts";
import { PERMISSIONS, PRESETS, presetNamed } from "../../text/presets.ts";
import type { Field } from "../../text/yaml-file.ts";
import { isTrue, textOf } from "../values.ts";

export interface Agent {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly timeoutSeconds: number;
  readonly verbose: boolean;
  readonly promptInFile: boolean;
  /** With it, the adapter makes the command line, and `args` are further words. */
  readonly turn: Pick<TurnRequest, "preset" | "permissions" | "model"> | undefined;
}

/** Each reads its prompt from stdin. None gets a flag that skips its permission prompts. */
const KNOWN_AGENTS: Mapping = {
  claude: { command: "claude", args: ["-p"] },
  codex: { command: "codex", args: ["exec", "-"] },
  gemini: { command: "gemini", args: [] },
  opencode: { command: "opencode", args: ["run"] },
};
const DEFAULT_TIMEOUT_SECONDS = 300;

const providerShape = z.object({
  command: z.optional(z.string()),
  agent: z.optional(z.string()),
  permissions: z.optional(z.enum(PERMISSIONS)),
  model: z.optional(z.string()),
  args: z.optional(z.array(z.unknown())),
  env: z.optional(z.record(z.string(), z.unknown())),
  timeout: z.optional(
    z
      .unknown()
      .check(z.refine((value) => parseDuration(textOf(value)) !== undefined, "a duration, such as 600 or 10m")),
  ),
  verbose: z.optional(z.boolean()),
  stdin_mode: z.optional(z.enum(["pipe", "file"])),
});

export function checkAgentSettings(settings: Field): void {
  for (const providers of [settings, settings.get("llm")].map((parent) => parent.get("shell_providers"))) {
    providers.as(z.nullish(z.record(z.string(), providerShape)));
    for (const name of providers.keys)
      providers.get(name).allowOnly([...Object.keys(providerShape.shape), "description"], "in a shell provider");
  }
}

function within(parent: unknown, key: string): Mapping {
  const child = isMapping(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
  return isMapping(child) ? child : {};
}

function expanded(value: unknown): string {
  return textOf(value).replace(
    /\$\{(\w+)(?::-([^}]*))?\}/g,
    (_, name: string, fallback = "") => process.env[name] || fallback,
  );
}

type Program = Pick<Agent, "command" | "args" | "turn">;

/** `own` is what the file says of the provider. */
function programOf(name: string, own: Mapping, call: Mapping): Program {
  const wordsIn = ({ args }: Mapping) => (Array.isArray(args) ? args.map(expanded) : []);
  const merged = { ...within(KNOWN_AGENTS, name), ...own };
  const command = expanded(own.command ?? own.agent ?? merged.command ?? "");
  if (!command) throw new Error(`Unknown shell_provider "${name}": give it a command under settings.shell_providers`);
  const [preset, level] = [presetNamed(command), call.permissions ?? own.permissions];
  const isAgent = own.command === undefined && own.agent !== undefined;
  if (preset && (isAgent || level !== undefined)) {
    const permissions = PERMISSIONS.find((known) => known === (level ?? "edit"));
    if (!permissions) throw new Error(`permissions is read, edit or all, and not "${textOf(level)}"`);
    return {
      command: preset,
      args: wordsIn(own),
      turn: { preset, permissions, model: expanded(call.model ?? own.model ?? "") },
    };
  }
  // Passed over, it would leave an agent that was meant only to read free to write.
  if (level !== undefined)
    throw new Error(`permissions needs a preset (${PRESETS.join(", ")}), and "${command}" is none`);
  return isAgent
    ? { command: "sh", args: ["-c", command], turn: undefined }
    : { command, args: wordsIn(merged), turn: undefined };
}

/** Throws when the call names no agent that can be run. */
export function agentFor(call: Mapping, settings: Mapping): Agent {
  const defaults = within(settings, "llm");
  const chosen = call.shell_provider ?? defaults.shell_provider;
  const provider = call.provider ?? defaults.provider ?? (chosen ? "shell" : "openai");
  if (textOf(provider).toLowerCase() !== "shell") {
    throw new Error(`The provider "${textOf(provider)}" is not supported: llm.call needs provider: shell`);
  }
  if (!chosen) throw new Error("llm.call needs a shell_provider, such as claude");
  const name = textOf(chosen);
  const tables = [within(defaults, "shell_providers"), within(settings, "shell_providers")];
  const agent: Mapping = Object.assign({}, ...tables.map((table) => within(table, name)));
  const program = programOf(name, agent, call);
  const timeout = textOf(call.timeout ?? agent.timeout ?? defaults.timeout ?? DEFAULT_TIMEOUT_SECONDS);
  const timeoutSeconds = parseDuration(timeout);
  if (timeoutSeconds === undefined) throw new Error(`The timeout "${timeout}" is not a duration`);
  return {
    name,
    ...program,
    env: Object.fromEntries(Object.entries(within(agent, "env")).map(([key, value]) => [key, expanded(value)])),
    timeoutSeconds,
    verbose:
      isTrue(call.verbose ?? agent.verbose ?? defaults.verbose) ||
      /^(1|true|yes)$/i.test(process.env.TEA_SHELL_VERBOSE ?? ""),
    promptInFile: agent.stdin_mode === "file",
  };
}
