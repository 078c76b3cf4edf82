// Which program an `llm.call` runs, from the call, the file's settings and the agents that tea knows.

import { basename } from "node:path";
import * as z from "zod/mini";
import type { TurnRequest } from "../../agent/turn.ts";
import { parseDuration } from "../../text/duration.ts";
import { isMapping, type Mapping } from "../../text/formats/exact-json.ts";
import type { Field } from "../../text/formats/yaml-file.ts";
import { PERMISSIONS, PRESETS, presetNamed } from "../../text/presets.ts";
import { withHome } from "../paths.ts";
import { allowOnly, Unsupported } from "../unsupported.ts";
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
  readonly turn: Pick<TurnRequest, "preset" | "permissions" | "model" | "confine"> | undefined;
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
  command: z.nullish(z.string()),
  agent: z.nullish(z.string()),
  permissions: z.optional(z.enum(PERMISSIONS)),
  confine: z.optional(z.boolean()),
  model: z.nullish(z.string()),
  args: z.optional(z.array(z.unknown())),
  env: z.optional(z.record(z.string(), z.unknown())),
  timeout: z.nullish(
    z
      .unknown()
      .check(z.refine((value) => parseDuration(textOf(value)) !== undefined, "a duration, such as 600 or 10m")),
  ),
  verbose: z.optional(z.unknown()),
  stdin_mode: z.optional(z.enum(["pipe", "file"])),
});

export function checkAgentSettings(settings: Field): void {
  for (const providers of [settings, settings.get("llm")].map((parent) => parent.get("shell_providers"))) {
    providers.as(z.nullish(z.record(z.string(), providerShape)));
    for (const name of providers.keys)
      allowOnly(providers.get(name), [...Object.keys(providerShape.shape), "description"], "in a shell provider");
  }
}

export function within(parent: unknown, key: string): Mapping {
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

/** `own` is what the file says of the provider, if it describes it. */
function programOf(name: string, described: Mapping | undefined, call: Mapping, defaults: Mapping): Program {
  const [own, known] = [described ?? {}, within(KNOWN_AGENTS, name)];
  const wordsIn = ({ args }: Mapping) => {
    if (!Array.isArray(args)) return [];
    if (args.includes(null)) throw new Error(`One of the args of the shell_provider "${name}" is none`);
    return args.map(expanded);
  };
  const isUnnamed = own.command === undefined && own.agent === undefined;
  const command = expanded(own.command ?? own.agent ?? (isUnnamed && (described || known.command) ? name : ""));
  if (!command) throw new Error(`Unknown shell_provider "${name}": give it a command under settings.shell_providers`);
  const [preset, level] = [presetNamed(command), call.permissions ?? own.permissions ?? defaults.permissions];
  const isAgent = own.command === undefined && own.agent !== undefined;
  if (preset && (isAgent || level !== undefined)) {
    const permissions = PERMISSIONS.find((known) => known === (level ?? "edit"));
    if (!permissions) throw new Error(`permissions is read, edit or all, and not "${textOf(level)}"`);
    return {
      command: preset,
      args: wordsIn(own),
      turn: {
        preset,
        permissions,
        model: expanded(call.model ?? own.model ?? ""),
        confine: isTrue(call.confine ?? own.confine ?? defaults.confine ?? true),
      },
    };
  }
  // Passed over, it would leave an agent that was meant only to read free to write.
  if (level !== undefined)
    throw new Error(`permissions needs a preset (${PRESETS.join(", ")}), and "${command}" is none`);
  // The usual words are for that program, and not for another under its provider's name.
  const usual = basename(command) === name ? known : {};
  return isAgent
    ? { command: "sh", args: ["-c", command], turn: undefined }
    : { command: withHome(command), args: wordsIn({ ...usual, ...own }), turn: undefined };
}

/** Throws when the call names no agent that can be run. */
export function agentFor(call: Mapping, settings: Mapping): Agent {
  const defaults = within(settings, "llm");
  const chosen = call.shell_provider ?? defaults.shell_provider;
  const provider = call.provider ?? defaults.provider ?? (chosen ? "shell" : "openai");
  if (textOf(provider).toLowerCase() !== "shell") {
    throw new Unsupported(`The provider "${textOf(provider)}" is not supported: llm.call needs provider: shell`);
  }
  if (!chosen) throw new Error("llm.call needs a shell_provider, such as claude");
  const name = textOf(chosen);
  const tables = [within(defaults, "shell_providers"), within(settings, "shell_providers")];
  const described = tables.map((table) => (Object.hasOwn(table, name) ? table[name] : undefined)).find(isMapping);
  const agent = described ?? {};
  const program = programOf(name, described, call, defaults);
  const timeout = textOf(call.timeout ?? defaults.timeout ?? agent.timeout ?? DEFAULT_TIMEOUT_SECONDS);
  const timeoutSeconds = parseDuration(timeout);
  if (timeoutSeconds === undefined) throw new Error(`The timeout "${timeout}" is not a duration`);
  return {
    name,
    ...program,
    env: Object.fromEntries(Object.entries(within(agent, "env")).map(([key, value]) => [key, expanded(value ?? "")])),
    timeoutSeconds,
    verbose:
      isTrue(call.verbose ?? agent.verbose ?? defaults.verbose) ||
      /^(1|true|yes)$/i.test(process.env.TEA_SHELL_VERBOSE ?? ""),
    promptInFile: agent.stdin_mode === "file",
  };
}
