// Gemini CLI.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../../system/processes/environment.ts";
import { runTool } from "../../system/processes/tool.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { addUsage, beyond, NO_USAGE } from "../../text/usage.ts";
import type { Account } from "./account.ts";
import { type Adapter, atHome, type Choices, flag, type Reader } from "./adapter.ts";
import { GrowingFile } from "./growing-file.ts";
import { brief, fault, MOST_TRIES_AT_A_LIMIT, type Trouble, troubleIn } from "./trouble.ts";

// Its `plan` mode is no way to only read: unattended, the agent may leave that mode by itself. And --allowed-tools would
// outrank a denial of the user's. So tea's denial has the highest priority, and its allowance the lowest.
const LEVELS = {
  read: {
    mode: "default",
    rule: `toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode", "exit_plan_mode", "mcp_*"]
decision = "deny"
priority = 999`,
  },
  edit: { mode: "auto_edit", rule: 'toolName = "run_shell_command"\ndecision = "allow"\npriority = 0' },
};
const LONGEST_ANSWER = 4_000_000;
const AT_WORD = /(?<!\\)@("[^"\n]*"|(?:[^\s,;!?()[\]{}."'`]|\.(?=\S))+)/g;
const SUBAGENTS = /^(?:generalist|codebase_investigator|cli_help|browser_agent)$/;

const geminiHome = (environment: Environment) =>
  atHome({ HOME: environment.GEMINI_CLI_HOME || environment.HOME }, ".gemini");

/** --policy takes the place of the user's own policies, so those are named too. */
function permissionFlags({ permissions, scratchFolder, cwd }: Choices, environment: Environment): string[] {
  if (permissions === "all") return ["--yolo"];
  const { mode, rule } = LEVELS[permissions];
  const file = join(scratchFolder, "gemini-policy.toml");
  mkdirSync(scratchFolder, { recursive: true });
  writeFileSync(file, `[[rule]]\n${rule}\n`);
  const named = [geminiHome(environment), join(cwd, ".gemini")].flatMap((folder) => {
    // The file may have comments.
    const settings = unlessMissing(() => readFileSync(join(folder, "settings.json"), "utf8")) ?? "";
    const [, list = ""] = /"policyPaths"\s*:\s*\[([^\]]*)\]/.exec(settings) ?? [];
    return [...list.matchAll(/"([^"]+)"/g)].map(([, path = ""]) => path.replace(/^~/, atHome(environment)));
  });
  const policies = [file, join(geminiHome(environment), "policies"), ...named];
  return [...policies.flatMap((path) => ["--policy", path]), "--approval-mode", mode];
}

/**
 * Gemini replaces an `@word` with the name of any file that has the word in its path. A backslash keeps it from that, and
 * reaches the model, so only the words that are in danger get one.
 */
async function asWritten(prompt: string, cwd: string, environment: Environment): Promise<string> {
  if (!prompt.includes("@")) return prompt;
  const { isOk, stdout } = await runTool("git", ["ls-files", "-coz", "--exclude-standard"], { cwd, environment });
  const paths = stdout.toLowerCase();
  const isInDanger = (word: string) =>
    !isOk ||
    /[*":\\]/.test(word) ||
    SUBAGENTS.test(word) ||
    paths.includes(word.toLowerCase()) ||
    [resolve(cwd, word), join(geminiHome(environment), "agents", `${word}.md`)].some(existsSync);
  const escaped = prompt.replace(AT_WORD, (whole, word: string) => (isInDanger(word) ? `\\${whole}` : whole));
  return escaped === prompt ? prompt : `A backslash before an at sign is no part of the text below.\n\n${escaped}`;
}

function reader(account: Account, environment: Environment): Reader {
  const startedAt = Date.now();
  const replies = new Set<string>();
  let record: GrowingFile | undefined;
  let counted = NO_USAGE;
  /** Why the turn is not finished if it ends now. Gemini calls each such end a success. */
  let unfinished: Trouble | undefined;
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
    // Its stream tells the usage only at the end.
    meter() {
      const id = /^\w{8}/.exec(account.conversation?.id ?? "")?.[0];
      if (!id || account.outcome) return;
      record ??= GrowingFile.matching(join(geminiHome(environment), "tmp"), `*/chats/session-*-${id}.jsonl`);
      for (const row of record?.read() ?? []) {
        const usage = { input_tokens: row.sum("tokens.input"), output_tokens: row.sum("tokens.output") };
        if (!usage.input_tokens || Date.parse(row.text("timestamp")) < startedAt || replies.has(row.text("id")))
          continue;
        replies.add(row.text("id"));
        counted = addUsage(counted, usage);
        account.spent(usage);
      }
    },
    event(event) {
      const type = event.text("type");
      if (type === "message") {
        if (event.text("role") !== "assistant") return true;
        if (event.text("content").trim()) unfinished = undefined;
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
        unfinished = fault("cut", `the model did not go on after ${name}, as when a hook stops it`);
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
        if (/loop detected/i.test(lastError)) unfinished = fault("loop", lastError);
        else if (/execution stopped/i.test(lastError)) unfinished = fault("hook", lastError);
        else if (event.text("severity") === "error") unfinished = fault("cut", lastError);
        account.emit({ kind: "unknown", line: lastError });
      } else if (type === "result") {
        endMessage();
        if (!account.answer)
          unfinished ??= fault("unsent", lastError || "it gave no answer, as when its context would overflow");
        const usage = {
          input_tokens: event.sum("stats.input_tokens"),
          output_tokens: event.sum("stats.output_tokens"),
        };
        account.spent(beyond(usage, counted));
        account.outcome =
          event.text("status") === "success"
            ? (unfinished ?? "done")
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
  state: (environment) => [geminiHome(environment)],
  async launch(choices, environment) {
    const { model, conversation, args, screen, cwd } = choices;
    const common = [
      ...["--skip-trust", ...permissionFlags(choices, environment)],
      ...flag("-m", model),
      ...flag("--resume", conversation?.id),
    ];
    const prompt = (text: string) => asWritten(text, cwd, environment);
    if (screen) return { args: [...common, ...args, `--prompt-interactive=${await prompt(screen.prompt)}`] };
    return { args: [...common, "-o", "stream-json", ...args], prompt };
  },
  reader,
};
