// Claude Code.

import { readFileSync, statSync } from "node:fs";
import type { Environment } from "../../system/processes/environment.ts";
import { findProgram } from "../../system/processes/find-program.ts";
import type { Permissions } from "../../text/presets.ts";
import type { Usage } from "../../text/usage.ts";
import { addUsage, NO_USAGE } from "../../text/usage.ts";
import { sandboxFault } from "../confinement.ts";
import type { Account } from "./account.ts";
import type { Adapter, Choices, Reader } from "./adapter.ts";
import { flag } from "./adapter.ts";
import type { Json } from "./json.ts";
import { brief, MOST_TRIES_AT_A_LIMIT, troubleIn } from "./trouble.ts";

const READING_TOOLS = "Read,Grep,Glob";
const SANDBOX = { enabled: true, allowUnsandboxedCommands: false, failIfUnavailable: true };
const SMALL_SCRIPT_BYTES = 256 * 1024;

function permissionFlags(permissions: Permissions, environment: Environment): string[] {
  if (permissions === "all") return ["--dangerously-skip-permissions"];
  const confined = sandboxFault("claude", environment) === undefined;
  const settings = (sandbox: object) => (confined ? ["--settings", JSON.stringify({ sandbox })] : []);
  if (permissions === "edit")
    return ["--allowedTools", "Bash", ...settings(SANDBOX), "--permission-mode", "acceptEdits"];
  // The user's own rules may allow a command that writes, so there is a shell only where a sandbox holds it.
  return [
    ...["--tools", confined ? `${READING_TOOLS},Bash` : READING_TOOLS, "--strict-mcp-config"],
    ...settings({ ...SANDBOX, autoAllowBashIfSandboxed: false, filesystem: { denyWrite: ["."] } }),
    ...["--permission-mode", "dontAsk"],
  ];
}

function commonFlags({ permissions, model, conversation }: Choices, environment: Environment): string[] {
  return [
    ...permissionFlags(permissions, environment),
    ...flag("--model", model),
    ...flag("--resume", conversation?.id),
  ];
}

/** A script of the same name wants the prompt as plain text, and its end, unless it only hands over to the real one. */
function takesMessages(environment: Environment): boolean {
  const program = findProgram("claude", environment);
  if (!program || statSync(program).size > SMALL_SCRIPT_BYTES) return true;
  const text = readFileSync(program, "latin1");
  return !text.startsWith("#!") || /input-format|\bexec\b.*claude.*"\$@"/.test(text);
}

export function tokensOf(usage: Json): Usage {
  return {
    input_tokens: usage.sum("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
    output_tokens: usage.sum("output_tokens"),
  };
}

export function beyond(usage: Usage, counted: Usage): Usage {
  return {
    input_tokens: Math.max(0, usage.input_tokens - counted.input_tokens),
    output_tokens: Math.max(0, usage.output_tokens - counted.output_tokens),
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
      if (event.at("isReplay").value === true) this.account.untaken--;
    } else if (type === "rate_limit_event") {
      const seconds = event.number("rate_limit_info.resetsAt");
      this.resetsAt = seconds && event.text("rate_limit_info.status") === "rejected" ? seconds * 1000 : undefined;
    } else return type === "tool_progress";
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
    if (event.text("subtype") === "permission_denied") this.deny(event);
    if (event.text("subtype") !== "api_retry") return;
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
          ? { kind: "fault", cause: "context", detail }
          : troubleIn(detail, event.number("api_error_status") ?? (isLimit ? 429 : undefined), this.resetsAt);
    } else {
      if (text !== this.account.answer) this.account.says(text);
      this.account.outcome = "done";
    }
  }
}

export const claude: Adapter = {
  install: "npm install -g @anthropic-ai/claude-code",
  login: 'run "claude auth login", or set ANTHROPIC_API_KEY',
  loginCheck: { args: ["auth", "status"], keys: ["ANTHROPIC_API_KEY"] },
  tried: "2.1.358",
  launch(request, environment) {
    const live = takesMessages(environment);
    return {
      args: [
        ...["-p", "--output-format", "stream-json", "--verbose"],
        ...(live ? ["--input-format", "stream-json", "--replay-user-messages"] : []),
        ...commonFlags(request, environment),
        ...flag("--max-budget-usd", request.maxCostUsd),
        ...request.args,
      ],
      messageLine: live
        ? (content) => `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`
        : undefined,
    };
  },
  screen: (choices, prompt, environment) => [
    "claude",
    ...commonFlags(choices, environment),
    ...choices.args,
    ...flag("--", prompt),
  ],
  reader: (account) => new ClaudeReader(account),
};
