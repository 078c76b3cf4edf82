// Claude Code.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { realPath } from "../../system/files/paths.ts";
import { reasonOf } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { addUsage, beyond, NO_USAGE, type Usage } from "../../text/usage.ts";
import type { Account } from "./account.ts";
import { type Adapter, atHome, type Choices, flag, type Reader, standInFor } from "./adapter.ts";
import { type Json, merged } from "./json.ts";
import { brief, fault, MOST_TRIES_AT_A_LIMIT, type Trouble, troubleIn } from "./trouble.ts";

const READING_TOOLS = "Read,Grep,Glob";
const SANDBOX = { enabled: true, allowUnsandboxedCommands: false, failIfUnavailable: true };

function permissionFlags({ permissions, byItself }: Choices): string[] {
  if (permissions === "all") return ["--dangerously-skip-permissions"];
  if (permissions === "edit") return ["--allowedTools", "Bash", "--permission-mode", "acceptEdits"];
  // The user's own rules may allow a command that writes, so there is a shell only where a sandbox holds it.
  const tools = byItself ? `${READING_TOOLS},Bash` : READING_TOOLS;
  return ["--tools", tools, "--strict-mcp-config", "--permission-mode", "dontAsk"];
}

function sandboxOf({ permissions, byItself, byTea, cwd }: Choices): object | undefined {
  // On macOS, one sandbox cannot start inside another.
  if (!byItself) return byTea ? { enabled: false } : undefined;
  // A relative path would start at Claude's temp folder.
  const reading = { autoAllowBashIfSandboxed: false, filesystem: { denyWrite: [realPath(cwd)] } };
  return { ...SANDBOX, ...(permissions === "read" && reading) };
}

function settingsIn(given: string, cwd: string): unknown {
  try {
    return JSON.parse((given.trimStart().startsWith("{") ? given : readFileSync(resolve(cwd, given), "utf8")).trim());
  } catch (error) {
    throw new TeaError(`Its --settings cannot be read: ${reasonOf(error)}`);
  }
}

/** Claude heeds only the last --settings, so those among the words are made into one file with `own`, which wins. */
export function withSettings(words: readonly string[], own: object, folder: string, cwd: string): string[] {
  const [left, rest] = [[...words], [] as string[]];
  let settings: unknown = {};
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    if (word === "--") rest.push(word, ...left.splice(0));
    else if (!/^--settings(=|$)/.test(word)) rest.push(word);
    else settings = merged(settings, settingsIn(word.slice("--settings=".length) || (left.shift() ?? ""), cwd));
  }
  const file = join(folder, "claude-settings.json");
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify(merged(settings, own)), { mode: 0o600 });
  return ["--settings", file, ...rest];
}

/** Why a result that calls itself a success is none. */
function breakIn(result: Json): Trouble | undefined {
  const [reason, stop, text] = [result.text("terminal_reason"), result.text("stop_reason"), result.text("result")];
  if (reason.includes("hook")) return fault("hook", reason);
  if (result.number("num_turns") === 0) return fault("unsent", text);
  if (reason && reason !== "completed") return fault("cut", reason);
  return /^(?:max_tokens|refusal|tool_use)$/.test(stop) ? fault("cut", `the model stopped with ${stop}`) : undefined;
}

export function tokensOf(usage: Json): Usage {
  return {
    input_tokens: usage.sum("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
    output_tokens: usage.sum("output_tokens"),
  };
}

class ClaudeReader implements Reader {
  private readonly account: Account;
  /** Each block of a reply repeats the reply's usage. */
  private readonly replies = new Map<string, Usage>();
  /** Since the last result, and without subagents, which a result leaves out. */
  private counted = NO_USAGE;
  private readonly calls = new Map<string, string>();
  private readonly denied = new Set<string>();
  private resetsAt: number | undefined;

  constructor(account: Account) {
    this.account = account;
  }

  event(event: Json): boolean {
    const type = event.text("type");
    // The id in an error that comes before any start names no stored conversation.
    if (type !== "result" || event.at("is_error").value !== true) this.account.identify(event.text("session_id"));
    if (type === "assistant") this.reply(event);
    else if (type === "result") this.result(event);
    else if (type === "system") this.notice(event);
    else if (type === "user") {
      if (event.at("isReplay").value !== true) return true;
      this.account.untaken--;
      this.account.outcome = undefined;
    } else if (type === "rate_limit_event") {
      const seconds = event.number("rate_limit_info.resetsAt");
      this.resetsAt = seconds && event.text("rate_limit_info.status") === "rejected" ? seconds * 1000 : undefined;
    } else return type === "tool_progress" || type === "keep_alive";
    return true;
  }

  private reply(event: Json): void {
    const isOwn = !event.text("parent_tool_use_id");
    if (isOwn) this.account.outcome = undefined;
    for (const block of event.list("message.content")) {
      if (block.text("type") === "text") this.account.says(block.text("text"));
      if (block.text("type") !== "tool_use") continue;
      const [name, summary] = [block.text("name"), block.at("input").subject];
      this.calls.set(block.text("id"), brief(`${name} ${summary}`));
      this.account.emit({ kind: "tool", name, summary });
    }
    const before = this.replies.get(event.text("message.id")) ?? NO_USAGE;
    const more = beyond(tokensOf(event.at("message.usage")), before);
    this.replies.set(event.text("message.id"), addUsage(before, more));
    if (isOwn) this.counted = addUsage(this.counted, more);
    this.account.spent(more);
  }

  private deny(denial: Json): void {
    const id = denial.text("tool_use_id");
    if (id && this.denied.has(id)) return;
    this.denied.add(id);
    const what = this.calls.get(id) ?? brief(`${denial.text("tool_name")} ${denial.at("tool_input").subject}`);
    this.account.emit({ kind: "denial", what });
  }

  private notice(event: Json): void {
    const subtype = event.text("subtype");
    // The end of a job in the background begins a further turn.
    if (subtype === "init") this.account.outcome = undefined;
    if (subtype === "background_tasks_changed")
      this.account.hasHelpers = event.list("tasks").some((task) => /agent|workflow/.test(task.text("task_type")));
    if (subtype === "permission_denied") this.deny(event);
    if (subtype !== "api_retry") return;
    const status = event.number("error_status");
    const why = `${status ?? ""} ${event.text("error")}`.trim();
    this.account.emit({ kind: "retry", why });
    const [attempt, delay] = [event.sum("attempt"), event.sum("retry_delay_ms")];
    // Its first retry may come with a renewed token.
    if (event.text("error") === "authentication_failed" && attempt > 1) this.account.giveUp(troubleIn(why, 401));
    // A message that it has not taken yet would be lost with it.
    if (status === 429 && this.account.untaken <= 0 && (attempt >= MOST_TRIES_AT_A_LIMIT || delay > 30_000))
      this.account.giveUp(troubleIn(why, 429, this.resetsAt ?? (delay > 30_000 ? Date.now() + delay : undefined)));
  }

  private result(event: Json): void {
    for (const denial of event.list("permission_denials")) this.deny(denial);
    const { cost_usd } = this.account.growth({ ...NO_USAGE, cost_usd: event.number("total_cost_usd") });
    this.account.spent({ ...beyond(tokensOf(event.at("usage")), this.counted), cost_usd });
    this.counted = NO_USAGE;
    const [subtype, text] = [event.text("subtype"), event.text("result").trim()];
    if (subtype === "error_max_budget_usd") this.account.outcome = { kind: "budget" };
    else if (event.at("is_error").value === true || subtype.startsWith("error")) {
      const detail =
        text ||
        event
          .list("errors")
          .map(({ value }) => String(value))
          .join(" ") ||
        subtype;
      const isLimit = this.resetsAt !== undefined || event.text("api_error") === "usage_limit_reached";
      this.account.outcome =
        event.text("terminal_reason") === "prompt_too_long"
          ? fault("context", detail)
          : troubleIn(detail, event.number("api_error_status") ?? (isLimit ? 429 : undefined), this.resetsAt);
    } else {
      if (text !== this.account.answer) this.account.says(text);
      this.account.outcome = breakIn(event) ?? "done";
    }
  }
}

export const claude: Adapter = {
  install: "npm install -g @anthropic-ai/claude-code",
  login: 'run "claude auth login", or set ANTHROPIC_API_KEY',
  loginCheck: { args: ["auth", "status"], keys: ["ANTHROPIC_API_KEY"] },
  tried: "2.1.358",
  state: (environment) => [
    ...(environment.CLAUDE_CONFIG_DIR
      ? [environment.CLAUDE_CONFIG_DIR]
      : [atHome(environment, ".claude"), atHome(environment, ".claude.json")]),
    ...[".cache/claude-cli-nodejs", ".local/state/claude"].map((name) => atHome(environment, name)),
  ],
  launch(choices, environment) {
    const { model, conversation, screen, scratchFolder, cwd } = choices;
    // A script of the same name wants the prompt as plain text, and its end.
    const live = !screen && /input-format/.test(standInFor("claude", environment) ?? "input-format");
    const words = [
      ...(screen ? [] : ["-p", "--output-format", "stream-json", "--verbose"]),
      ...(live ? ["--input-format", "stream-json", "--replay-user-messages"] : []),
      ...permissionFlags(choices),
      ...flag("--model", model),
      ...flag("--resume", conversation?.id),
      ...flag("--max-budget-usd", screen ? undefined : choices.maxCostUsd),
      ...choices.args,
      ...flag("--", screen?.prompt),
    ];
    const sandbox = sandboxOf(choices);
    return {
      args: sandbox ? withSettings(words, { sandbox }, scratchFolder, cwd) : words,
      messageLine: live
        ? (content) => `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`
        : undefined,
    };
  },
  reader: (account) => new ClaudeReader(account),
};
