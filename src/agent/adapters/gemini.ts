// Gemini CLI.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Permissions } from "../../text/presets.ts";
import type { Account } from "./account.ts";
import type { Adapter, Choices, Reader } from "./adapter.ts";
import { flag } from "./adapter.ts";
import { brief, MOST_TRIES_AT_A_LIMIT, troubleIn } from "./trouble.ts";

// Its `plan` mode is no way to only read: unattended, the agent may leave that mode by itself.
const PERMISSION_FLAGS: Record<Permissions, string[]> = {
  read: ["--approval-mode", "default"],
  edit: ["--allowed-tools", "run_shell_command", "--approval-mode", "auto_edit"],
  all: ["--yolo"],
};
// It outranks what the user's settings allow.
const READ_POLICY = `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
`;
const LONGEST_ANSWER = 4_000_000;

function commonFlags({ permissions, model, conversation }: Choices): string[] {
  return [
    "--skip-trust",
    ...PERMISSION_FLAGS[permissions],
    ...flag("-m", model),
    ...flag("--resume", conversation?.id),
  ];
}

function policyFlags(folder: string): string[] {
  const file = join(folder, "read-only.toml");
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, READ_POLICY);
  return ["--policy", file];
}

function reader(account: Account): Reader {
  const calls = new Map<string, string>();
  let message = "";
  let unshown = "";
  let until: number | undefined;
  let status: number | undefined;
  let lastError = "";
  const show = (length: number) => {
    const text = unshown.slice(0, length).trimEnd();
    unshown = unshown.slice(length);
    if (text) account.emit({ kind: "text", text });
  };
  const endMessage = () => {
    show(unshown.length);
    if (message.trim()) account.answer = message.trim();
    message = "";
  };
  return {
    event(event) {
      const type = event.text("type");
      if (type === "message") {
        if (event.text("role") !== "assistant") return true;
        if (message.length < LONGEST_ANSWER) message += event.text("content");
        unshown += event.text("content");
        show(unshown.length > 10_000 ? unshown.length : unshown.lastIndexOf("\n") + 1);
        status = until = undefined;
      } else if (type === "init") account.identify(event.text("session_id"));
      else if (type === "tool_use") {
        endMessage();
        const [name, summary] = [event.text("tool_name"), event.at("parameters").subject];
        calls.set(event.text("tool_id"), brief(`${name} ${summary}`));
        account.emit({ kind: "tool", name, summary });
        status = until = undefined;
      } else if (type === "tool_result") {
        if (/^(tool_not_registered|policy_violation|path_not_in_workspace)$/.test(event.text("error.type")))
          account.emit({
            kind: "denial",
            what: calls.get(event.text("tool_id")) ?? brief(event.text("error.message")),
          });
        calls.delete(event.text("tool_id"));
      } else if (type === "error") {
        lastError = event.text("message");
        account.emit({ kind: "unknown", line: lastError });
      } else if (type === "result") {
        endMessage();
        account.spent({
          input_tokens: event.sum("stats.input_tokens"),
          output_tokens: event.sum("stats.output_tokens"),
        });
        account.outcome =
          event.text("status") === "success"
            ? "done"
            : troubleIn(event.text("error.message") || lastError, status, until);
      } else return false;
      return true;
    },
    stderr(line) {
      const delay = /retryDelayMs: (\d+)/.exec(line)?.[1];
      if (delay) until = Date.now() + Number(delay);
      status = Number(/^\s*(?:status|code): ([45]\d\d),?$/.exec(line)?.[1]) || status;
      // It may tell these only after its result.
      const { outcome } = account;
      if (typeof outcome === "object" && outcome.kind === "fault" && outcome.cause === "error")
        account.outcome = troubleIn(outcome.detail, status, until);
      else if (typeof outcome === "object" && outcome.kind === "limit" && until)
        account.outcome = { ...outcome, until };
      const attempt = /^Attempt (\d+) failed/.exec(line)?.[1];
      if (!attempt) return /^\s+at \S/.test(line);
      account.emit({ kind: "retry", why: brief(line) });
      const trouble = troubleIn(line);
      if (trouble.kind === "limit" && Number(attempt) >= MOST_TRIES_AT_A_LIMIT) account.giveUp(trouble);
      return true;
    },
    finish: endMessage,
  };
}

export const gemini: Adapter = {
  install: "npm install -g @google/gemini-cli",
  login: 'run "gemini" and sign in, or set GEMINI_API_KEY',
  tried: "0.72.0",
  launch: (request) => ({
    args: [
      ...commonFlags(request),
      ...(request.permissions === "read" ? policyFlags(request.scratchFolder) : []),
      ...["-o", "stream-json", ...request.args],
    ],
  }),
  screen: (choices, prompt) => [
    "gemini",
    ...commonFlags(choices),
    ...choices.args,
    ...(prompt ? [`--prompt-interactive=${prompt}`] : []),
  ],
  reader,
};
