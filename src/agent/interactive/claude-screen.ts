// Claude Code's own screen.

import { addUsage, beyond, NO_USAGE, type Usage } from "../../text/usage.ts";
import { tokensOf, withSettings } from "../adapters/claude.ts";
import type { Json } from "../adapters/json.ts";
import { MOST_TRIES_AT_A_LIMIT, troubleIn } from "../adapters/trouble.ts";
import { HOOK_COMMAND, type ScreenAdapter, type ScreenReader } from "./screen-adapter.ts";
import { COMMON_HOOKS, type ScreenState } from "./screen-state.ts";

const HOOK = { type: "command", command: HOOK_COMMAND };
const OWN_SETTINGS = {
  hooks: Object.fromEntries(
    [...COMMON_HOOKS, "PostToolUseFailure", "StopFailure"].map((name) => [name, [{ hooks: [HOOK] }]]),
  ),
  // While it runs, only the status line is told the cost.
  statusLine: HOOK,
};
// The agent's words and the user's have a mark of their own, or are indented.
const RETRY = /^[^\s●⏺❯] (.+) · retrying in .+ · attempt (\d+)\/\d+\s*$/i;
const STATUS_OF: Record<string, number> = { authentication_failed: 401, rate_limit: 429 };

function reader(state: ScreenState): ScreenReader {
  const { account } = state;
  /** Each block of a reply is a row, which repeats the reply's usage. */
  const replies = new Map<string, Usage>();
  let resetsAt: number | undefined;

  let highestCost = 0;
  let lastAttempt = 0;
  /** Unlike the phase, it is not undone by a row that is read late. */
  let hasStopped = false;

  /** The status line and the transcript both tell it, and either may lag. */
  function costs(total = 0): void {
    if (total <= highestCost || !account.conversation) return;
    highestCost = total;
    account.spent(account.growth({ ...NO_USAGE, cost_usd: total }));
  }

  function reply(row: Json): void {
    const texts = row.list("message.content").map((block) => block.text("text"));
    if (row.at("isApiErrorMessage").value === true) {
      const seconds = row.number("apiErrorParams.rate_limit_info.resetsAt");
      resetsAt = seconds && seconds * 1000;
      // The hook that tells of the error has no exact time.
      if (typeof account.outcome === "object")
        account.outcome = troubleIn(texts.join(" "), row.number("apiErrorStatus"), resetsAt);
      return;
    }
    for (const text of texts) state.says(text);
    const usage = tokensOf(row.at("message.usage"));
    const before = replies.get(row.text("message.id")) ?? NO_USAGE;
    const more = beyond(usage, before);
    replies.set(row.text("message.id"), addUsage(before, more));
    account.spent(more);
  }

  /** Only the screen tells that it tries a request again, which it would do for minutes. */
  function screen(lines: readonly string[]): void {
    const [, why = "", count] = lines.map((line) => RETRY.exec(line)).findLast(Boolean) ?? [];
    const attempt = Number(count ?? 0);
    if (attempt === lastAttempt || state.phase !== "working") return;
    lastAttempt = attempt;
    if (attempt === 0) return;
    account.emit({ kind: "retry", why });
    const status = Number.parseInt(why, 10);
    // Its first retry may come with a renewed token.
    if ((status === 401 && attempt > 1) || (status === 429 && attempt >= MOST_TRIES_AT_A_LIMIT))
      account.giveUp(troubleIn(why, status));
  }

  function message(row: Json): void {
    const blocks = row.list("message.content");
    for (const block of blocks) state.calls.delete(block.text("tool_use_id"));
    const text = row.text("message.content") || (blocks[0]?.text("text") ?? "");
    if (text.startsWith("[Request interrupted by user")) state.enter("interrupted");
    else if (text.startsWith("Stop hook feedback") && state.phase === "stopping") state.enter("working");
  }

  return {
    screen,
    hook(event) {
      const name = event.text("hook_event_name");
      costs(event.number("cost.total_cost_usd"));
      if (event.text("agent_id")) return;
      if (name === "StopFailure") {
        const error = event.text("error");
        account.outcome = troubleIn(event.text("last_assistant_message") || error, STATUS_OF[error], resetsAt);
        state.enter("over");
      }
      // Their results begin a further turn. A command in the background may be a server, which never ends.
      if (name === "Stop" && event.list("background_tasks").some((task) => /agent|workflow/.test(task.text("type"))))
        state.enter("working");
      if (name) hasStopped = state.phase === "stopping";
    },
    row(row) {
      const [type, subtype] = [row.text("type"), row.text("subtype")];
      if (type === "assistant") reply(row);
      else if (type === "user") message(row);
      else if (type === "cost-state") costs(row.number("totalCostUSD"));
      else if (subtype === "turn_duration" && hasStopped) state.enter("over");
    },
  };
}

export const claudeScreen: ScreenAdapter = {
  withHooks: (args, { folder, cwd }) => withSettings(args, OWN_SETTINGS, folder, cwd),
  reader,
};
