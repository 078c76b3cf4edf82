// Codex's own screen.

import { createHash } from "node:crypto";
import { troubleIn } from "../adapters/trouble.ts";
import { HOOK_COMMAND, type ScreenAdapter } from "./screen-adapter.ts";
import { COMMON_HOOKS } from "./screen-state.ts";

const TIMEOUT_SECONDS = 60;

/**
 * Codex runs a hook only once it has been reviewed, which it records as this hash. Its flag that waives the review
 * would waive it for a repository's hooks too. A Codex that hashes in another way asks the person.
 */
function approvalOf(name: string): string {
  const event_name = name.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const hooks = [{ async: false, command: HOOK_COMMAND, timeout: TIMEOUT_SECONDS, type: "command" }];
  const hash = createHash("sha256").update(JSON.stringify({ event_name, hooks })).digest("hex");
  return `"/<session-flags>/config.toml:${event_name}:0:0"={trusted_hash="sha256:${hash}"}`;
}

export const codexScreen: ScreenAdapter = {
  withHooks(args) {
    const hook = `[{hooks=[{type="command",command=${JSON.stringify(HOOK_COMMAND)},timeout=${TIMEOUT_SECONDS}}]}]`;
    const settings = [
      ...COMMON_HOOKS.map((name) => `hooks.${name}=${hook}`),
      `hooks.state={${COMMON_HOOKS.map(approvalOf).join(",")}}`,
    ];
    // They go after `resume ID`, with the other options.
    const at = args.indexOf("--no-daemon");
    return [...args.slice(0, at), ...settings.flatMap((setting) => ["-c", setting]), ...args.slice(at)];
  },
  reader(state) {
    const { account } = state;
    let turn = "";
    return {
      hook(event) {
        if (event.text("hook_event_name") === "UserPromptSubmit" && !event.text("agent_id"))
          turn = event.text("turn_id");
      },
      row(row) {
        if (row.text("type") !== "event_msg") return;
        const event = row.at("payload");
        const type = event.text("type");
        if (type === "token_count") {
          const total = event.at("info.total_token_usage");
          account.spent(
            account.growth({ input_tokens: total.sum("input_tokens"), output_tokens: total.sum("output_tokens") }),
          );
        } else if (type === "item_completed" && event.text("item.type") === "AgentMessage") {
          for (const part of event.list("item.content")) state.says(part.text("text"));
        } else if (event.text("turn_id") !== turn) return;
        else if (type === "item_completed") state.calls.delete(event.text("item.id"));
        else if (type === "turn_aborted") state.enter("interrupted");
        else if (type === "task_complete") {
          // No hook tells of an error.
          if (event.text("error.message")) account.outcome = troubleIn(event.text("error.message"));
          state.enter("over");
        }
      },
    };
  },
};
